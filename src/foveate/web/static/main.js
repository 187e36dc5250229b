// The page. Whatever changes its state calls `update`, which shows all of it afresh and stores it.

import { byId } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { noticesFor } from "./panel/messages.js";
import { showNotices } from "./panel/notices.js";
import { Settings } from "./panel/settings.js";
import { copyCommand, showPicture, showSaving } from "./panel/summary.js";
import { Tray } from "./panel/tray.js";
import { Brush } from "./stage/brush.js";
import { steer } from "./stage/gestures.js";
import { middleOf, Placement } from "./stage/placement.js";
import { Preview } from "./stage/preview.js";
import { Viewer } from "./stage/viewer.js";
import { Album } from "./state/album.js";
import { reconnect, server } from "./state/api.js";
import { Saver } from "./state/saving.js";
import { Storage } from "./state/storage.js";

const storage = new Storage(render);
const [{ snapshot, files }] = await Promise.all([storage.load(), reconnect()]);

const views = byId("views").elements.view;
const album = new Album(update);
const saver = new Saver(update);
const settings = new Settings(update);
const tray = new Tray(album);
const viewer = new Viewer(render);
const preview = new Preview(viewer, render);
const brush = new Brush(viewer.camera, (edit) => {
  album.current.edit(edit);
  album.removals = [];
  update();
});
const placement = new Placement(viewer, (middle) => {
  settings.setPosition(middle, true);
  update();
});

const wished = () => settings.wish(album.backdrop);
let work = null; // what a report of saving is about

function update() {
  const wish = wished();
  const isImpossible = { subject: !wish.settings.subject, effort: wish.isReframed };
  if (isImpossible[views.value]) views.value = "result";
  byId("views").querySelector("[value=effort]").disabled = Boolean(wish.isReframed);

  const edits = album.all.map(({ key, edits }) => [key, edits.length]);
  const [before, now] = [work, JSON.stringify([wish.settings, edits])];
  if ((work = now) !== before && !saver.job) saver.report = null;

  storage.keep(
    { album: album.snapshot, settings: settings.snapshot, view: views.value, job: saver.job },
    new Map(album.all.map(({ key, file }) => [key, file])),
  );
  preview.show(album.current, views.value, wish);
  render();
}

function render() {
  if (!work) return; // the page is still being put together
  const [wish, view, { findings }] = [wished(), views.value, preview];
  if ("found" in findings) server.choices.finder_is_here = true;
  if (findings.place) settings.setPosition(middleOf(findings.place), false);
  if (findings.place || !wish.onto || preview.failure) placement.show(findings.place);
  brush.show(view === "subject" && album.current?.frames === 1 ? album.current : null);
  viewer.caption = server.isDown ? "No server" : findings.found === false ? "No subject" : null;
  tray.show();
  showPicture(album, preview, settings.fields.style.value);
  showSaving(album, preview, saver.job, wish, view);
  showNotices(noticesFor({ album, preview, saver, storage, wish, view }, actions));
}

const updating = (change) => () => {
  change();
  update();
};

const actions = {
  undo: updating(() => {
    if (album.removals.length) album.undoRemoval();
    else if (wished().settings.subject) album.current?.undo();
  }),
  redo: updating(() => wished().settings.subject && album.current?.redo()),
  retry: updating(() => preview.reset()),
  paint: updating(() => ([views.value, brush.tool] = ["subject", "keep"])),
  dismissRefusals: updating(() => (album.refusals = [])),
  dismissRemovals: updating(() => (album.removals = [])),
  dismissReport: updating(() => (saver.report = null)),
};

const zoomBy = steer(viewer, brush);
listenForKeys({ ...actions, press: (key) => album.current && (zoomBy(key) || brush.chooseBy(key)) });
viewer.ondraw = () => [brush, placement].forEach((part) => part.draw());
server.onchange = updating(() => {
  settings.offer(server.choices);
  preview.reset();
});
byId("views").onchange = updating(() => views.value === "subject" && settings.needSubject());
byId("undo").onclick = updating(() => album.current.undo());
byId("redo").onclick = actions.redo;
byId("copy").onclick = copyCommand;
byId("cancel").onclick = () => saver.cancel();

// A quick save is over before the second click of a double click, which must not start another.
const once = (save) => (event) => event.detail < 2 && save();
byId("save").onclick = once(() => saver.start([album.current], wished()));
byId("save-all").onclick = once(() => saver.start(album.settled(), wished()));
byId("save-mask").onclick = once(() => {
  const { subject } = wished().settings;
  saver.start([album.current], { settings: { subject } }, true);
});

addEventListener("beforeunload", (event) => {
  const isStarting = saver.job && !saver.job.id;
  if (album.pictures.length && (isStarting || !storage.isComplete)) event.preventDefault();
});
addEventListener("pagehide", () => album.all.forEach((picture) => picture.close()));

settings.offer(server.choices);
if (snapshot) {
  settings.restore(snapshot.settings);
  views.value = snapshot.view;
  album.restore(snapshot.album, files);
  if (snapshot.job) saver.resume(snapshot.job);
}
update();
document.body.dataset.ready = "";
