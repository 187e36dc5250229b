// The words and buttons around the settings: sizes, the style, the command, and saving.

import { byId, element, setText } from "../dom.js";
import { server } from "../state/api.js";

const STYLES = {
  auto: "Picks one of the others for each picture.",
  faithful: "The least error. For clean photos and text.",
  crisp: "Restores worn photos. It may invent detail.",
  drawing: "For cartoons, logos and line art.",
  pixel: "Repeats pixels. For pixel art and QR codes.",
  model: "The model given to the server.",
};

export function showPicture(album, { outline, findings }, style) {
  const { current, backdrop } = album;
  const size = ({ width, height }) => `${width} × ${height}`;
  const result = outline ? ` → ${size(outline)} ${outline.format}` : "";
  document.body.classList.toggle("empty", !current);
  setText("name", (byId("name").title = current?.name ?? "No picture yet"));
  setText("sizes", current ? size(current) + result : "The settings apply to every picture.");
  setText("onto-name", backdrop?.name ?? "");
  setText("style-hint", styleHint(style, findings));
  byId("first-use").hidden = server.choices.finder_is_here;
  byId("undo").disabled = !current?.edits.length;
  byId("redo").disabled = !current?.undone.length;
  showCommand(outline);
}

function styleHint(asked, { style, resampled }) {
  if (resampled) return "No style: at this size it is only resampled.";
  if (asked !== "auto" || !style) return STYLES[asked];
  return `Auto chose ${style[0].toUpperCase()}${style.slice(1)} for this picture.`;
}

function showCommand(outline) {
  const command = outline?.command ?? "";
  byId("line").hidden = !outline;
  const needs = `It needs ${outline?.mask}: press Save mask in the Subject view.`;
  setText("command-hint", outline?.mask ? needs : "");
  if (command === byId("command").textContent) return;
  // Each option is a box of its own, so that lines break between them.
  const parts = command.split(/(?<= )(?=--)/);
  byId("command").replaceChildren(...parts.map((textContent) => element("span", { textContent })));
  setText("copy", "Copy");
}

export async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    setText("copy", "Copied");
  } catch {
    setText("copy", "Press Ctrl+C");
  }
}

/** While a save runs, its button stays where it is and keeps the focus, but does nothing. */
export function showSaving(album, preview, job, { lack }, view) {
  const { current, pictures, arrivals } = album;
  byId("save").disabled = !current || Boolean(lack || preview.refusal);
  byId("save-all").disabled = Boolean(lack);
  byId("save-all").hidden = pictures.length < 2;
  byId("save-mask").hidden = !current || view !== "subject";
  setText("save-all", arrivals.length ? "All as a zip" : `All ${pictures.length} as a zip`);
  for (const button of byId("saves").children) button.ariaDisabled = String(Boolean(job));
  if (!job && document.activeElement === byId("cancel")) byId("save").focus();
  byId("saving").hidden = !job;
  if (!job) return;
  byId("progress").value = job.share;
  const isRunning = job.state === "running" && !server.isDown;
  setText("progress-text", isRunning ? `Saving… ${Math.floor(job.share * 100)}%` : "Waiting…");
}
