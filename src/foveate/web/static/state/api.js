// The server's HTTP interface, which /openapi.json describes.

const PROBING = 500; // milliseconds between looks for a server that has stopped
const MOST_DROPS = 3; // of one request, by a server that answers others

export class Refusal extends Error {
  constructor(status, { detail = `the server failed (${status})`, no_subject = false }) {
    super(detail);
    Object.assign(this, { status, lacksSubject: no_subject });
  }
}

/** `onchange` hears when it stops answering, and when it is back. */
export const server = { choices: null, isDown: false, onchange: () => {} };

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** The promise, unless the signal comes first. */
export const unless = (signal, promise) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason));
    promise.then(resolve, reject);
  });

/**
 * Gives the answer's `headers` and `body`. A `body` is a file, or anything that JSON can hold.
 * It waits for a server that is busy or has stopped.
 */
export async function call(method, path, body, signal) {
  for (let drops = 0; drops < MOST_DROPS; ) {
    const answer = await exchange(method, path, body, { signal });
    signal?.throwIfAborted();
    if (answer?.ok) return answer;
    if (!answer) drops += !(await unless(signal, reconnect()));
    else if (answer.status !== 503) throw new Refusal(answer.status, answer.body);
    else await unless(signal, pause(1000 * Number(answer.headers.get("Retry-After") ?? 1)));
  }
  throw new Refusal(0, { detail: "the server closed the connection" });
}

/** A request that outlives the page, and whose answer does not matter. */
export const send = (method, path, body) => exchange(method, path, body, { keepalive: true });

let probing = null;

/** Waits until the server answers, and tells whether it had stopped. */
export const reconnect = () => (probing ??= probe().finally(() => (probing = null)));

async function probe() {
  for (;;) {
    const [answer, wasDown] = [await exchange("GET", "choices"), server.isDown];
    if (answer?.ok) server.choices = answer.body;
    server.isDown = !answer || answer.status === 503;
    if (server.isDown !== wasDown) server.onchange();
    if (!server.isDown) return wasDown;
    await pause(PROBING);
  }
}

/** Null if no whole answer came. */
async function exchange(method, path, body, options) {
  const json = body !== undefined && !(body instanceof Blob);
  try {
    const response = await fetch(`api/${path}`, {
      method,
      body: json ? JSON.stringify(body) : body,
      headers: { "Content-Type": json ? "application/json" : "application/octet-stream" },
      ...options,
    });
    const { ok, status, headers } = response;
    const isJson = status !== 204 && headers.get("Content-Type") === "application/json";
    return { ok, status, headers, body: await (isJson ? response.json() : response.blob()) };
  } catch {
    return null;
  }
}
