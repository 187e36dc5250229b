// Which part of the picture is on the screen. Lengths are in the screen's own pixels.

import { overlap } from "./rectangles.js";

const GREATEST_ZOOM = 64;
const PIXELS_FROM = 4; // the zoom from which pixels are drawn as squares

export class Camera {
  screen = { width: 1, height: 1 };
  result = { width: 1, height: 1 };
  centre = [0.5, 0.5]; // in shares of the picture
  margin = 0; // above and below, so that no part of the picture has to stay under a toolbar
  chosen = null; // the picture's width on the screen, or null to fit

  get fit() {
    const { screen, result } = this;
    const height = screen.height - 2 * this.margin;
    const zoom = Math.min(screen.width / result.width, height / result.height);
    return Math.max(Math.floor(result.width * Math.min(zoom, devicePixelRatio)), 1);
  }

  /** Screen pixels to one of the result's. */
  get zoom() {
    return this.frame.width / this.result.width;
  }

  /** Where the whole picture lies. It starts on a whole pixel, so that 100% is exact. */
  get frame() {
    const width = this.chosen ?? this.fit;
    const height = Math.max(Math.round((width * this.result.height) / this.result.width), 1);
    const start = (room, length, centre) =>
      Math.round(
        length <= room
          ? (room - length) / 2
          : Math.min(Math.max(room / 2 - centre * length, room - length), 0),
      );
    const x = start(this.screen.width, width, this.centre[0]);
    const y = this.margin + start(this.screen.height - 2 * this.margin, height, this.centre[1]);
    return { x, y, width, height };
  }

  get view() {
    const { fit, zoom, result, screen } = this;
    const corners = [...this.toShares(0, 0), ...this.toShares(screen.width, screen.height)];
    // Between fit and 100% the levels are halvings, so that a small zoom needs nothing new.
    const halved = Math.ceil(result.width * Math.min(2 ** Math.ceil(Math.log2(zoom)), 1));
    return {
      visible: overlap(corners, [0, 0, 1, 1]),
      level: this.chosen ? halved : fit,
      fit,
      showsPixels: zoom >= PIXELS_FROM,
    };
  }

  toShares(x, y) {
    const frame = this.frame;
    return [(x - frame.x) / frame.width, (y - frame.y) / frame.height];
  }

  pan(across, down) {
    this.centre = this.toShares(this.screen.width / 2 - across, this.screen.height / 2 - down);
  }

  /** The point (x, y) of the screen stays where it is. A `zoom` of 0 fits the picture. */
  zoomTo(zoom, x = this.screen.width / 2, y = this.screen.height / 2) {
    const [u, v] = this.toShares(x, y);
    const width = Math.round(Math.min(zoom, GREATEST_ZOOM) * this.result.width);
    this.chosen = width > this.fit || zoom === 1 ? width : null;
    const frame = this.frame;
    this.centre = [
      u + (this.screen.width / 2 - x) / frame.width,
      v + (this.screen.height / 2 - y) / frame.height,
    ];
  }

  /** To the next power of two, inwards (1) or outwards (-1). */
  step(direction) {
    const power = Math.log2(this.zoom) + direction * 0.1;
    this.zoomTo(2 ** (direction > 0 ? Math.ceil(power) : Math.floor(power)));
  }
}
