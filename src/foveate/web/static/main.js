// The page: whenever a picture, a setting or a stroke changes, `refresh` shows the outcome.

import { call } from "./api.js";
import { Brush } from "./brush.js";
import { byId, complain } from "./dom.js";
import { steer } from "./gestures.js";
import { sheetOf } from "./layers.js";
import { save } from "./saving.js";
import { Settings } from "./settings.js";
import { Tray } from "./tray.js";
import { Viewer } from "./viewer.js";

const LINGERING = 600; // milliseconds

const choices = await (await call("GET", "choices")).json();
const [views, tools] = [byId("views").elements.view, byId("tools").elements.tool];
const viewer = new Viewer();
const settings = new Settings(choices.subjects, refresh);
const tray = new Tray(choices.bounds, refresh);
const brush = new Brush(viewer.camera, (stroke) => restroke([...tray.current.strokes, stroke], []));

let shown = {}; // the picture, and its latest sheet of each layer
let asking = null;
let complaint = null;

async function refresh() {
  const picture = tray.current;
  if (views.value === "subject" && !settings.values.subject) views.value = "result";
  showButtons(picture);
  asking?.abort();
  viewer.wait();
  if (!picture) return;
  if (picture !== shown.picture) {
    shown = { picture };
    if (choices.finder_is_here) setTimeout(() => lookAhead(picture), LINGERING);
  }
  const layer = views.value;
  const { signal } = (asking = new AbortController());
  let recipe, outline;
  try {
    recipe = picture.recipe(await settings.complete(signal));
    outline = await (await picture.call("POST", "outline", recipe, signal)).json();
  } catch (error) {
    if (signal.aborted) return;
    showOutline(picture, null);
    showOver(picture, null, picture);
    return fail(error);
  }
  complaint?.remove();
  showOutline(picture, outline);
  viewer.stage.dataset.view = layer;
  brush.strokes = layer === "subject" ? picture.strokes : null;
  if (layer === "result" || !settings.backdrop) {
    showOver(settings.backdrop ?? picture, sheetFor(layer, recipe, outline), outline);
  } else {
    showOver(picture, sheetFor(layer, picture.recipe(settings.values)), picture);
  }
}

/** Show a sheet over the original of `before`. The size of `result` is what 100% means. */
function showOver(before, sheet, result) {
  if (before !== shown.before) {
    Object.assign(shown, { before, original: sheetOf(before, "original") });
    viewer.camera.chosen = null;
  }
  viewer.camera.result = result;
  viewer.show(shown.original, sheet);
}

/** A sheet is kept while nothing that it depends on changes. */
function sheetFor(layer, recipe, outline) {
  // The `look` is what can be told from afar, and `fine` the rest.
  const { scale, effort, sharpness, denoise, deblock, strip, ...bold } = recipe.settings;
  const look = JSON.stringify([layer === "subject" ? bold.subject : bold, recipe.strokes]);
  const fine = layer === "subject" ? "" : String([scale, effort, sharpness, denoise, deblock]);
  const last = shown[layer];
  if (last?.look !== look || last.fine !== fine || last.sheet.failure) {
    const similar = layer === "result" && last?.look === look ? last.sheet : null;
    shown[layer] = { look, fine, sheet: sheetOf(shown.picture, layer, recipe, outline, similar) };
  }
  return shown[layer].sheet;
}

/** Find the subject of a picture that the user lingers on, so that it is there when asked for. */
function lookAhead(picture) {
  if (picture !== tray.current) return;
  const wish = { layer: "subject", draft: true, size: [1, 1] };
  picture.call("POST", "view", wish).catch(() => {});
}

function fail(error) {
  complaint?.remove();
  complaint = complain(shown.picture.name)(error);
}

function showButtons(picture) {
  document.body.classList.toggle("empty", !picture);
  byId("name").textContent = byId("name").title = picture?.name ?? "No picture yet";
  byId("save").disabled = !picture;
  byId("save-all").hidden = tray.pictures.length < 2;
  byId("save-all").textContent = `All ${tray.pictures.length} as a zip`;
  byId("undo").disabled = !picture?.strokes.length;
  byId("redo").disabled = !picture?.undone.length;
}

function showOutline(picture, outline) {
  const size = ({ width, height }) => `${width} × ${height}`;
  byId("sizes").textContent =
    size(picture) + (outline ? ` → ${size(outline)} ${outline.format}` : "");
  // Each option is a box of its own, so that lines break between them.
  const parts = outline?.command.split(/(?<= )(?=--)/) ?? [];
  const box = (textContent) => Object.assign(document.createElement("span"), { textContent });
  byId("command").replaceChildren(...parts.map(box));
  byId("notes").textContent = outline?.notes.map((note) => `Note: ${note}.`).join(" ") ?? "";
  byId("copy").textContent = "Copy";
  byId("save").disabled = !outline;
}

function restroke(strokes, undone) {
  Object.assign(tray.current, { strokes, undone });
  brush.strokes = strokes;
  refresh();
}

function undo() {
  const { strokes, undone } = tray.current;
  if (strokes.length) restroke(strokes.slice(0, -1), [...undone, strokes.at(-1)]);
}

function redo() {
  const { strokes, undone } = tray.current;
  if (undone.length) restroke([...strokes, undone.at(-1)], undone.slice(0, -1));
}

byId("first-use").hidden = choices.finder_is_here;
steer(viewer, brush);
viewer.ondraw = () => brush.draw();
viewer.onfailure = fail;
byId("views").onchange = () => {
  if (views.value === "subject") settings.needSubject();
  refresh();
};
byId("tools").onchange = () => (brush.tool = tools.value);
byId("undo").onclick = undo;
byId("redo").onclick = redo;
byId("save").onclick = () => save([tray.current], settings);
byId("save-all").onclick = () => save(tray.all(), settings);
byId("save-mask").onclick = () => save([tray.current], settings, true);
byId("copy").onclick = async () => {
  getSelection().selectAllChildren(byId("command"));
  await navigator.clipboard?.writeText(byId("command").textContent);
  byId("copy").textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
};
document.onkeydown = (event) => {
  if (!brush.strokes || !tray.current || event.target.matches("select, [type=number]")) return;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key === "z") (event.shiftKey ? redo : undo)();
  } else {
    brush.tool = tools.value = { k: "keep", r: "remove", m: "move" }[key] ?? tools.value;
    brush.draw();
  }
};
document.body.dataset.ready = "";
