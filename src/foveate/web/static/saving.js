// Saving at full size, with progress and cancelling.

import { call, pause } from "./api.js";
import { byId, complain, download, tell } from "./dom.js";

const POLLING = 150; // milliseconds

/** `chosen` is the pictures, or a promise of them. */
export async function save(chosen, panel, mask = false) {
  if (!byId("saving").hidden) return;
  const wish = new AbortController();
  const focused = document.activeElement;
  byId("cancel").onclick = () => wish.abort();
  showProgress({ state: "waiting", share: 0 });
  byId("cancel").focus();
  let job;
  try {
    const settings = await panel.complete(wish.signal);
    const pictures = await chosen;
    for (const picture of pictures) await picture.call("GET", "about", undefined, wish.signal);
    const items = pictures.map((picture) => ({
      id: picture.id,
      strokes: picture.recipe(settings).strokes,
    }));
    const order = { settings, mask, pictures: items };
    job = await (await call("POST", "saves", order, wish.signal)).json();
    while (job.state === "waiting" || job.state === "running") {
      showProgress(job);
      await pause(POLLING);
      job = await (await call("GET", `saves/${job.id}`, undefined, wish.signal)).json();
    }
    job.errors.forEach((error) => tell(error));
    job.notes.forEach((note) => tell(note, "note"));
    if (job.state === "done") download(`api/saves/${job.id}/file`);
  } catch (error) {
    complain()(error);
    if (job) call("DELETE", `saves/${job.id}`).catch(() => {});
  }
  const refocus = document.activeElement === byId("cancel");
  showProgress(null);
  if (refocus) focused.focus();
}

function showProgress(job) {
  byId("saving").hidden = !job;
  byId("saves").hidden = Boolean(job);
  if (!job) return;
  byId("progress").value = job.share;
  byId("progress-text").textContent =
    job.state === "waiting" ? "Waiting…" : `Saving… ${Math.floor(job.share * 100)}%`;
}
