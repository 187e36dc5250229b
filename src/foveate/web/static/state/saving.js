// Saving at full size: its progress, cancelling it, and the report of how it ended.

import { download } from "../dom.js";
import { call, pause, send, unless } from "./api.js";
import { naming, needing } from "./picture.js";

const POLLING = 150; // milliseconds
const GRACE = 10; // seconds that a save goes on without its page, which may only be reloading

export class Saver {
  job = null; // its `id` once the server has it, its `count` of pictures, `state` and `share`
  report = null; // of the last one: `kind`, `text`, and lines of `details`
  #request = null;

  constructor(onchange) {
    this.onchange = onchange;
    addEventListener("pagehide", () => {
      if (!this.job?.id) return;
      this.job.wasLeft = true;
      send("PUT", `saves/${this.job.id}/expiry`, { seconds: GRACE });
    });
    addEventListener("pageshow", () => {
      if (this.job?.id) send("PUT", `saves/${this.job.id}/expiry`, { seconds: null });
    });
  }

  /** `chosen` is the pictures, or a promise of them. */
  start(chosen, { settings, onto }, mask = false) {
    if (this.job) return;
    this.#follow({ state: "waiting", share: 0 }, async (signal) => {
      const pictures = await unless(signal, Promise.resolve(chosen));
      const edits = pictures.map((picture) => picture.corrections(settings));
      const request = () => {
        const items = pictures.map(({ id }, index) => ({ id, ...edits[index] }));
        return call("POST", "saves", naming(onto, { settings, mask, pictures: items }), signal);
      };
      const { body } = await unless(signal, needing([...pictures, onto], request));
      return { ...body, count: pictures.length };
    });
  }

  /** Take up the job that was running when the page was left. */
  resume(job) {
    job.wasLeft = true;
    this.#follow(job, async (signal) => {
      if (!job.id) throw new Error("the page was left before it began. Save again.");
      await call("PUT", `saves/${job.id}/expiry`, { seconds: null }, signal);
      return job;
    });
  }

  cancel() {
    this.#request.abort();
  }

  /** `begin` gives the job once the server has it. */
  async #follow(job, begin) {
    const { signal } = (this.#request = new AbortController());
    Object.assign(this, { job, report: null });
    this.onchange();
    try {
      this.job = await begin(signal);
      while (["waiting", "running"].includes(this.job.state)) {
        this.onchange();
        await pause(POLLING);
        const { body } = await call("GET", `saves/${this.job.id}`, undefined, signal);
        Object.assign(this.job, body);
      }
      this.report = reportOf(this.job);
      if (this.job.state === "done") download(`api/saves/${this.job.id}/file`);
    } catch (error) {
      const lost = `${this.job.wasLeft ? "the page was left for too long, or " : ""}the server stopped`;
      const why = error.status === 404 ? `the save was lost because ${lost}. Save again.` : null;
      this.report = signal.aborted
        ? { kind: "note", text: "Cancelled. Nothing was saved." }
        : { kind: "error", text: `Nothing was saved: ${why ?? error.message}` };
      if (this.job.id) send("DELETE", `saves/${this.job.id}`);
    }
    this.job = null;
    this.onchange();
  }
}

function reportOf({ state, name, count, errors, notes }) {
  const details = [...errors, ...notes];
  if (state !== "done") return { kind: "error", text: "Nothing was saved.", details };
  if (errors.length) {
    const text = `Saved only ${count - errors.length} of ${count} pictures, as ${name}.`;
    return { kind: "error", text, details };
  }
  const text = count > 1 ? `Saved ${count} pictures as ${name}.` : `Saved ${name}.`;
  return { kind: "good", text, details };
}
