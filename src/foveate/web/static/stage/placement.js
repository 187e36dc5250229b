// The frame by which the subject is dragged into place on a second picture.

import { byId } from "../dom.js";

export class Placement {
  frame = byId("placement");
  #place = null; // left, top, right and bottom, in shares of the result
  #grip = null; // while it is dragged: from the pointer to its middle

  /** `onplace` is given the subject's new middle. */
  constructor(viewer, onplace) {
    const { frame } = this;
    this.camera = viewer.camera;
    const pointer = (event) => this.camera.toShares(...viewer.placeOf(event));
    let start;
    frame.onpointerdown = (event) => {
      frame.setPointerCapture(event.pointerId);
      start = this.#place;
      this.#grip = pointer(event).map((share, i) => middleOf(start)[i] - share);
    };
    frame.onpointermove = (event) => {
      if (!this.#grip) return;
      const to = pointer(event).map((share, i) => Math.min(Math.max(share + this.#grip[i], 0), 1));
      this.#place = start.map((edge, i) => edge + to[i % 2] - middleOf(start)[i % 2]);
      this.draw();
    };
    frame.onpointerup = frame.onpointercancel = (event) => {
      if (!this.#grip) return;
      this.#grip = null;
      if (event.type === "pointercancel") this.show(start);
      else if (this.#place !== start) onplace(middleOf(this.#place));
    };
  }

  show(place) {
    if (!this.#grip) this.#place = place;
    this.draw();
  }

  draw() {
    this.frame.hidden = !this.#place;
    if (!this.#place) return;
    const [left, top, right, bottom] = this.#place;
    const { x, y, width, height } = this.camera.frame;
    const css = (length) => `${length / devicePixelRatio}px`;
    Object.assign(this.frame.style, {
      left: css(x + left * width),
      top: css(y + top * height),
      width: css((right - left) * width),
      height: css((bottom - top) * height),
    });
  }
}

export const middleOf = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];
