// The stage: the original, and over it the result, the subject or the effort.

import { byId, setText } from "../dom.js";
import { Camera } from "./camera.js";

const SETTLING = 70; // milliseconds without movement before pixels are asked for
const colorSpace = matchMedia("(color-gamut: p3)").matches ? "display-p3" : "srgb";

export class Viewer {
  camera = new Camera();
  stage = byId("stage");
  under = null;
  over = null;
  ondraw = () => {};
  #caption = null;

  /** `onchange` hears when a sheet gains pixels, or fails. */
  constructor(onchange) {
    this.onchange = onchange;
    this.contexts = ["under", "over"].map((id) => byId(id).getContext("2d", { colorSpace }));
    new ResizeObserver(() => this.#resized()).observe(this.stage);
  }

  get failure() {
    return this.waiting ? null : (this.over?.failure ?? this.under?.failure);
  }

  get findings() {
    return (!this.waiting && this.over?.source.findings) || {};
  }

  /** What the badge says, if not how far the pixels can be trusted. */
  set caption(text) {
    if (text !== this.#caption) this.#drawSoon();
    this.#caption = text;
  }

  /** What is on show is out of date, and no more of it is wanted. */
  wait() {
    this.waiting = true;
    this.over?.rest();
    this.#report();
  }

  /**
   * Show two sheets, of which the lower is of the picture `before`, in the manner of a `view`. The
   * last upper one stays up until the new one has something to show.
   */
  show(under, over, { before, result, view }) {
    if (before !== this.before) this.camera.chosen = null;
    this.camera.result = result;
    this.stage.dataset.view = view;
    const alike = under === this.under && over?.source.layer === this.over?.source.layer;
    this.standIn = !alike ? null : this.over?.isBlank ? this.standIn : this.over;
    if (under !== this.under) this.under?.rest();
    Object.assign(this, { under, over, before, waiting: false });
    this.#resized();
    this.#fill();
  }

  /** Call after the camera has changed. */
  moved() {
    this.#drawSoon();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.#fill(), SETTLING);
  }

  /** An event's place, in the screen's pixels from the stage's corner. */
  placeOf({ clientX, clientY }) {
    const { left, top } = this.stage.getBoundingClientRect();
    return [(clientX - left) * devicePixelRatio, (clientY - top) * devicePixelRatio];
  }

  #resized() {
    const box = this.stage.getBoundingClientRect();
    const room = Math.max(byId("toolbar").getBoundingClientRect().bottom - box.top, 0);
    this.camera.margin = Math.round(room * devicePixelRatio);
    const [width, height] = [box.width, box.height].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (width !== this.camera.screen.width || height !== this.camera.screen.height) {
      this.camera.screen = { width, height };
      for (const canvas of this.stage.querySelectorAll("canvas")) {
        Object.assign(canvas, { width, height });
        canvas.style.width = `${width / devicePixelRatio}px`;
      }
    }
    this.moved();
  }

  #fill() {
    if (this.waiting) return;
    for (const sheet of [this.over, this.under]) {
      sheet?.fill(this.camera.view, () => {
        this.onchange();
        this.#drawSoon();
      });
    }
  }

  #drawSoon() {
    this.drawing ??= requestAnimationFrame(() => {
      this.drawing = null;
      this.#draw();
      this.#report();
    });
  }

  #draw() {
    if (!this.under) return;
    const { frame, view, screen, zoom } = this.camera;
    const over = this.over?.isBlank && !this.over.failure ? this.standIn : this.over;
    [this.under, over].forEach((sheet, index) => {
      const context = this.contexts[index];
      context.clearRect(0, 0, screen.width, screen.height);
      context.imageSmoothingQuality = "high";
      sheet?.draw(context, frame, view);
    });
    const [right, bottom] = [
      screen.width - frame.x - frame.width,
      screen.height - frame.y - frame.height,
    ];
    byId("paper").style.inset = [frame.y, right, bottom, frame.x]
      .map((gap) => `${Math.max(gap, 0) / devicePixelRatio + 1}px`)
      .join(" ");
    byId("zoom").textContent = `${Math.round(zoom * 100)}%`;
    this.ondraw();
  }

  /** Say how far the pixels that are drawn can be trusted. */
  #report() {
    const { over, under, camera, waiting } = this;
    const share = Math.min(...[over, under].map((sheet) => sheet?.exactShare(camera.view) ?? 0));
    let state = share === 1 ? "exact" : "draft";
    if (!over?.fetched) state = "waiting";
    if (!over) state = "original";
    if (this.failure) state = "failed";
    if (waiting) state = "waiting";
    this.stage.dataset.state = state;
    const words = {
      waiting: "Working…",
      draft: `Draft · ${Math.floor(share * 100)}% refined`,
      exact: "Exact",
      original: "The original",
      failed: "Cannot be shown",
    };
    setText("state", this.#caption ?? words[state]);
    byId("state").classList.toggle("amiss", state === "failed" || this.#caption !== null);
  }
}
