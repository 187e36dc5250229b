// The server's HTTP interface, which /openapi.json describes.

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** A `body` is a file or anything that JSON can hold. When told to wait, it waits. */
export async function call(method, path, body, signal) {
  const json = body !== undefined && !(body instanceof Blob);
  const request = {
    method,
    signal,
    body: json ? JSON.stringify(body) : body,
    headers: { "Content-Type": json ? "application/json" : "application/octet-stream" },
  };
  for (;;) {
    const response = await fetch(`api/${path}`, request).catch((error) => {
      throw signal?.aborted
        ? error
        : new Refusal(0, "No answer. Is “foveate serve” still running?");
    });
    if (response.ok) return response;
    if (response.status !== 503) {
      const { detail } = await response.json().catch(() => ({}));
      throw new Refusal(response.status, detail ?? `the server failed (${response.status})`);
    }
    await pause(1000 * Number(response.headers.get("Retry-After") ?? 1));
  }
}

/** One of the user's files, with the strokes that correct its subject. */
export class Picture {
  strokes = [];
  undone = [];

  constructor(file) {
    this.file = file;
  }

  async upload() {
    // Otherwise the failure to send it would pass for a server that has stopped.
    await this.file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Error("cannot be read; it is a folder, or has been moved or changed");
      });
    const query = new URLSearchParams({ name: this.file.name });
    Object.assign(this, await (await call("POST", `pictures?${query}`, this.file)).json());
  }

  /** The server forgets pictures when it is full or restarted; the file is then sent again. */
  async call(method, action, body, signal) {
    const id = this.id;
    try {
      return await call(method, `pictures/${id}/${action}`, body, signal);
    } catch (error) {
      if (error.status !== 404) throw error;
      if (this.id === id) {
        await (this.renewal ??= this.upload().finally(() => (this.renewal = null)));
      }
      return call(method, `pictures/${this.id}/${action}`, body, signal);
    }
  }

  /** Its strokes are kept, but not sent, while no subject is asked for. */
  recipe(settings) {
    return { settings, strokes: settings.subject ? this.strokes : [] };
  }

  forget() {
    fetch(`api/pictures/${this.id}`, { method: "DELETE", keepalive: true }).catch(() => {});
  }
}
