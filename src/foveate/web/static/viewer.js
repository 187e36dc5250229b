// The stage: the original, and over it the result, the subject or the effort.

import { Camera } from "./camera.js";
import { byId } from "./dom.js";

const SETTLING = 70; // milliseconds without movement before pixels are asked for
const TOOLBAR = 56;
const colorSpace = matchMedia("(color-gamut: p3)").matches ? "display-p3" : "srgb";

export class Viewer {
  camera = new Camera();
  stage = byId("stage");
  under = null;
  over = null;
  ondraw = () => {};
  onfailure = () => {};

  constructor() {
    this.contexts = ["under", "over"].map((id) => byId(id).getContext("2d", { colorSpace }));
    new ResizeObserver(() => this.#resized()).observe(this.stage);
  }

  /** What is on show is out of date, and no more of it is wanted. */
  wait() {
    this.waiting = true;
    this.over?.rest();
    this.#report();
  }

  /** Show two sheets. The last upper one stays up until the new one has something to show. */
  show(under, over) {
    const alike = under === this.under && over?.source.layer === this.over?.source.layer;
    this.standIn = !alike ? null : this.over?.isBlank ? this.standIn : this.over;
    if (under !== this.under) this.under?.rest();
    Object.assign(this, { under, over, waiting: false });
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
    const room = this.stage.dataset.view === "subject" ? TOOLBAR : 0;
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
        if (sheet.failure && [this.over, this.under].includes(sheet)) this.onfailure(sheet.failure);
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
    if (!over || over.failure || under.failure) state = "failed";
    if (waiting) state = "waiting";
    this.stage.dataset.state = state;
    byId("state").textContent = {
      waiting: "Working…",
      draft: `Draft · ${Math.floor(share * 100)}% refined`,
      exact: "Exact",
      failed: "Cannot be shown",
    }[state];
  }
}
