// Drawing the strokes that say what to keep and what to remove.

import { byId } from "./dom.js";

const RADIUS = 9; // on the screen, so that zooming in makes a finer brush
const KEY_STEP = 16;
const MOST_POINTS = 1000;
const INKS = { keep: "#2fe0a0", remove: "#ff5470" };

export class Brush {
  tool = "keep";
  strokes = null; // the finished ones, when they are on show
  stroke = null;
  place = null;
  context = byId("ink").getContext("2d");

  constructor(camera, onstroke) {
    Object.assign(this, { camera, onstroke });
  }

  get isChosen() {
    return this.strokes !== null && this.tool !== "move";
  }

  press(place) {
    const radius = Math.min((RADIUS * devicePixelRatio) / this.camera.frame.width, 0.1);
    this.stroke = { keep: this.tool === "keep", radius, points: [] };
    this.move(place);
  }

  move(place) {
    this.place = place;
    if (this.stroke && place) {
      const { points, radius } = this.stroke;
      const [x, y] = this.camera.toShares(...place).map((share) => Number(share.toFixed(5)));
      const last = points.at(-1);
      const apart = !last || Math.hypot(x - last[0], y - last[1]) > radius / 2;
      const inside = Math.min(x, y) >= 0 && Math.max(x, y) <= 1;
      if (apart && inside && points.length < MOST_POINTS) points.push([x, y]);
    }
    if (this.strokes) this.draw();
  }

  lift() {
    const stroke = this.stroke;
    this.stroke = null;
    if (stroke?.points.length) this.onstroke(stroke);
  }

  abandon() {
    this.stroke = null;
  }

  /** By keyboard: move a step, `painting` or not. At the stage's edge the picture moves instead. */
  nudge(direction, painting) {
    const sides = [this.camera.screen.width, this.camera.screen.height];
    const from = this.place ?? sides.map((side) => side / 2);
    if (painting && !this.stroke) this.press(from);
    const wish = from.map((value, i) => value + direction[i] * KEY_STEP * devicePixelRatio);
    const to = wish.map((value, i) => Math.min(Math.max(value, 0), sides[i]));
    this.camera.pan(to[0] - wish[0], to[1] - wish[1]);
    this.move(to);
  }

  dab() {
    this.nudge([0, 0], true);
    this.lift();
  }

  draw() {
    const { context } = this;
    const { frame, screen } = this.camera;
    context.clearRect(0, 0, screen.width, screen.height);
    if (!this.strokes) return;
    context.lineCap = context.lineJoin = "round";
    const paint = (colour, width, opacity) => {
      Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
      context.stroke();
    };
    for (const stroke of this.stroke ? [...this.strokes, this.stroke] : this.strokes) {
      context.beginPath();
      for (const [x, y] of [...stroke.points.slice(0, 1), ...stroke.points]) {
        context.lineTo(frame.x + x * frame.width, frame.y + y * frame.height);
      }
      const colour = stroke.keep ? INKS.keep : INKS.remove;
      paint(colour, 2 * stroke.radius * frame.width, stroke === this.stroke ? 0.9 : 0.55);
    }
    if (this.place && this.isChosen) {
      context.beginPath();
      context.arc(...this.place, RADIUS * devicePixelRatio, 0, 2 * Math.PI);
      paint("#000", 4 * devicePixelRatio, 0.6);
      paint(INKS[this.tool], 2 * devicePixelRatio, 1);
    }
  }
}
