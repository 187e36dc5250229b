// Drawing the strokes that say what to keep and what to remove, and the box to look within.

import { byId } from "../dom.js";
import { server } from "../state/api.js";
import { overlap, scaled, snapped } from "./rectangles.js";

const RADIUS = 9; // on the screen, so that zooming in makes a finer brush
const SMALLEST_BOX = 8; // on the screen; anything less is a click, which clears the box
const KEY_STEP = 16;
const INKS = { keep: "#2fe0a0", remove: "#ff5470", box: "#fff" };
const TOOL_KEYS = { k: "keep", r: "remove", b: "box", m: "move" };

const isInside = (point) => point.every((share) => share >= 0 && share <= 1);

/** Where the line from a point in the picture to one outside it crosses the edge. */
function crossing(inside, outside) {
  const reach = (from, to) => (to < 0 ? from / (from - to) : to > 1 ? (1 - from) / (to - from) : 1);
  const along = Math.min(...inside.map((from, i) => reach(from, outside[i])));
  return inside.map((from, i) => from + along * (outside[i] - from));
}

export class Brush {
  picture = null; // while it can be painted on
  edit = null; // the one that is being painted
  place = null;
  context = byId("ink").getContext("2d");
  fields = byId("tools").elements;
  #first = null; // the edit's first and latest points, which may be off the picture
  #last = null;

  constructor(camera, onedit) {
    Object.assign(this, { camera, onedit });
  }

  get tool() {
    return this.fields.tool.value;
  }

  set tool(name) {
    this.fields.tool.value = name;
  }

  get isChosen() {
    return this.picture !== null && this.tool !== "move";
  }

  /** Tells whether the key stands for a tool. */
  chooseBy(key) {
    if (!this.picture || !TOOL_KEYS[key]) return false;
    this.tool = TOOL_KEYS[key];
    this.draw();
    return true;
  }

  show(picture) {
    if (picture !== this.picture) this.abandon();
    this.picture = picture;
    byId("stage").classList.toggle("paintable", picture !== null);
    this.draw();
  }

  press(place) {
    this.edit = this.tool === "box" ? { box: null } : { strokes: [] };
    [this.#first, this.#last] = [this.camera.toShares(...place), null];
    this.move(place);
  }

  move(place) {
    this.place = place;
    if (this.edit && place) {
      const point = this.camera.toShares(...place);
      if (this.edit.strokes) this.#paint(point);
      else this.edit.box = this.#boxTo(point);
    }
    if (this.picture) this.draw();
  }

  lift() {
    const edit = this.edit;
    this.abandon();
    if (edit && (edit.strokes?.length ?? edit.box ?? this.picture.box)) this.onedit(edit);
  }

  abandon() {
    this.edit = null;
  }

  /** By keyboard: move a step, `painting` or not. At the stage's edge the picture moves instead. */
  nudge(direction, painting) {
    const sides = [this.camera.screen.width, this.camera.screen.height];
    const from = this.place ?? sides.map((side) => side / 2);
    if (painting && !this.edit) this.press(from);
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
    if (!this.picture) return;
    context.lineCap = context.lineJoin = "round";
    const paint = (colour, width, opacity) => {
      Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
      context.stroke();
    };
    const outline = (colour) => {
      paint("#000", 4 * devicePixelRatio, 0.6);
      paint(colour, 2 * devicePixelRatio, 1);
    };
    const wet = this.edit?.strokes ?? [];
    for (const stroke of [...this.picture.strokes, ...wet]) {
      context.beginPath();
      for (const [x, y] of [stroke.points[0], ...stroke.points]) {
        context.lineTo(frame.x + x * frame.width, frame.y + y * frame.height);
      }
      const colour = stroke.keep ? INKS.keep : INKS.remove;
      paint(colour, 2 * stroke.radius * frame.width, wet.includes(stroke) ? 0.9 : 0.55);
    }
    const box = this.edit && !this.edit.strokes ? this.edit.box : this.picture.box;
    if (box) {
      const { width, height } = this.picture;
      const [left, top, right, bottom] = scaled(box, frame.width / width, frame.height / height);
      context.beginPath();
      context.rect(frame.x + left, frame.y + top, right - left, bottom - top);
      outline(INKS.box);
    }
    if (this.place && this.isChosen) {
      context.beginPath();
      context.arc(...this.place, RADIUS * devicePixelRatio, 0, 2 * Math.PI);
      outline(INKS[this.tool]);
    }
  }

  #boxTo(point) {
    const corners = [Math.min, Math.max].flatMap((end) =>
      point.map((share, i) => end(share, this.#first[i])),
    );
    const shares = overlap(corners, [0, 0, 1, 1]);
    const { width, height } = this.camera.frame;
    const [left, top, right, bottom] = scaled(shares, width, height);
    if (Math.min(right - left, bottom - top) < SMALLEST_BOX * devicePixelRatio) return null;
    return snapped(scaled(shares, this.picture.width, this.picture.height), 1);
  }

  /** A stroke ends where the pointer leaves the picture, and another begins where it comes back. */
  #paint(point) {
    const last = this.#last;
    const wasInside = last !== null && isInside(last);
    this.#last = point;
    if (wasInside) this.#extend(isInside(point) ? point : crossing(last, point));
    else if (isInside(point)) {
      this.#begin(last ? crossing(point, last) : point);
      this.#extend(point);
    }
  }

  #begin(point) {
    if (this.picture.strokes.length + this.edit.strokes.length >= server.choices.most_strokes) {
      return this.lift();
    }
    const radius = Math.min((RADIUS * devicePixelRatio) / this.camera.frame.width, 0.1);
    const [keep, spread] = [this.tool === "keep", this.fields.spread.checked];
    this.edit.strokes.push({ keep, spread, radius, points: [rounded(point)] });
  }

  #extend(point) {
    if (!this.edit) return;
    const { points, radius } = this.edit.strokes.at(-1);
    const [x, y] = points.at(-1);
    if (Math.hypot(point[0] - x, point[1] - y) > radius / 2) points.push(rounded(point));
    if (points.length === server.choices.most_points) this.#begin(points.at(-1));
  }
}

const rounded = (point) => point.map((share) => Math.abs(Number(share.toFixed(5))));
