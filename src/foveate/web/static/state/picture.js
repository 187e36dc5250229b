// One of the user's files, with the corrections of its subject.

import { call, send } from "./api.js";

export class Picture {
  isReady = false; // the server has it, and can decode it
  thumbnail = null;
  undone = [];
  #checking = null;

  /** An edit is what one gesture drew: a list of `strokes`, or a `box` in pixels (null for none). */
  constructor(file, key = `${Date.now()}-${Math.random().toString(36).slice(2)}`, edits = []) {
    Object.assign(this, { file, key, edits, name: file.name });
  }

  get strokes() {
    return this.edits.flatMap((edit) => edit.strokes ?? []);
  }

  get box() {
    return this.edits.findLast((edit) => "box" in edit)?.box ?? null;
  }

  /** Its edits are kept, but not sent, while no subject is asked for. */
  corrections(settings) {
    return settings.subject ? { strokes: this.strokes, box: this.box } : {};
  }

  edit(edit) {
    this.edits.push(edit);
    this.undone = [];
  }

  undo() {
    this.undone.push(...this.edits.splice(-1));
  }

  redo() {
    this.edits.push(...this.undone.splice(-1));
  }

  /**
   * A sound header does not make a sound picture, so it is decoded too: for its thumbnail, or if it
   * is `wanted` at once, for one pixel, after which the server has the rest to hand.
   */
  async open(wanted) {
    await this.#upload();
    const pixel = { layer: "original", size: [this.width, this.height], area: [0, 0, 1, 1] };
    await (wanted ? this.ask("view", pixel) : this.illustrate());
    this.isReady = true;
  }

  async illustrate() {
    const request = () => call("GET", `pictures/${this.id}/thumbnail`);
    this.thumbnail ??= URL.createObjectURL((await needing([this], request)).body);
  }

  /** `onto` is the picture, if any, that the settings put the subject on. */
  ask(action, { onto, ...body }, signal) {
    const request = () => call("POST", `pictures/${this.id}/${action}`, naming(onto, body), signal);
    return needing([this, onto], request);
  }

  /** The server forgets pictures when it is full or restarted; the file is then sent again. */
  ensure() {
    return (this.#checking ??= call("GET", `pictures/${this.id}/about`)
      .catch((error) => (error.status === 404 ? this.#upload() : Promise.reject(error)))
      .finally(() => (this.#checking = null)));
  }

  /** Take it off the server. It can be opened again. */
  close() {
    if (this.id) send("DELETE", `pictures/${this.id}`);
  }

  async #upload() {
    // Otherwise the failure to send it would pass for a server that has stopped.
    await this.file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Error("cannot be read; it is a folder, or has been moved or changed");
      });
    const query = new URLSearchParams({ name: this.file.name });
    Object.assign(this, (await call("POST", `pictures?${query}`, this.file)).body);
  }

  /** An error's text, with this picture's name if the server has not given it. */
  blame({ message }) {
    return message.startsWith(`${this.name}: `) ? message : `${this.name}: ${message}`;
  }
}

/** A request's body, with the id that `onto` has now. */
export const naming = (onto, body) =>
  onto ? { ...body, settings: { ...body.settings, onto: onto.id } } : body;

/** Make a request that names these pictures, and again if the server had forgotten any. */
export async function needing(pictures, request, tries = 3) {
  try {
    return await request();
  } catch (error) {
    if (error.status !== 404 || tries === 1) throw error;
    for (const picture of pictures) await picture?.ensure();
    return needing(pictures, request, tries - 1);
  }
}
