// One layer of one picture under one set of settings, fetched a patch at a time.
//
// A level is the width at which the whole picture is asked for. A view has the `visible`
// rectangle in shares of the picture, the `level` that suits the screen, and the `fit` level.

import { area, divided, nearest, overlap, scaled, snapped, without } from "./rectangles.js";

const KEPT_PIXELS = 40e6;
const LARGEST_PATCH = 2e6;
const LARGEST_OVERVIEW = 2000;
// The solver pays for a margin around each patch, so after a quick first one they are larger.
const LATER_PATCHES = 5;

export class Sheet {
  patches = [];
  overview = null;
  fetched = 0;

  /**
   * `source` has the layer's full `width` and `height`; `fetch(draft, size, area, signal)`, which
   * gives a bitmap; the `share` of the picture that one quick request can cover; and whether it
   * `hasDraft`. The patches of a `similar` sheet stand in until they are replaced.
   */
  constructor(source, similar) {
    this.source = source;
    if (similar?.overview) {
      this.overview = { ...similar.overview, exact: false };
      this.patches = similar.patches.map((patch) => ({ ...patch, exact: false }));
    }
  }

  get isBlank() {
    return !this.overview && !this.patches.length;
  }

  /** Fetch what the view lacks, from its middle outwards. `changed` hears of each arrival. */
  async fill(view, changed) {
    this.view = view;
    if (this.pending) {
      if (!area(overlap(this.pending.place, view.visible))) this.stop();
      return;
    }
    for (let next; this.view && !this.failure && (next = this.#next(this.view));) {
      const { level, pixels, whole } = next;
      const size = [level, this.#height(level)];
      const place = scaled(pixels, 1 / size[0], 1 / size[1]);
      const draft = Boolean(whole) && this.source.hasDraft;
      this.pending = { place, request: new AbortController() };
      try {
        const bitmap = await this.source.fetch(draft, size, pixels, this.pending.request.signal);
        this.#keep({ bitmap, level, place, exact: !draft }, whole);
      } catch (error) {
        if (error.name !== "AbortError") this.failure = error;
      }
      this.pending = null;
      changed(this);
    }
  }

  stop() {
    this.pending?.request.abort();
  }

  rest() {
    this.view = null;
    this.stop();
  }

  /** The share of the view that has its final pixels. */
  exactShare(view) {
    const { wanted, missing } = this.#lacking(view);
    return 1 - missing.reduce((sum, part) => sum + area(part), 0) / (area(wanted) || 1);
  }

  /** `frame` is where the whole picture lies on the canvas. */
  draw(context, frame, view) {
    const level = this.#level(view);
    // Later is on top: drafts, then coarse patches, then the fine ones that need least reducing.
    const rank = (patch) =>
      !patch.exact ? 0 : patch.level < level ? patch.level : 1e9 - patch.level;
    for (const { bitmap, place, exact } of this.#all.sort((a, b) => rank(a) - rank(b))) {
      if (!area(overlap(place, view.visible))) continue;
      const [left, top, right, bottom] = scaled(place, frame.width, frame.height).map(Math.round);
      const box = [frame.x + left, frame.y + top, right - left, bottom - top];
      context.imageSmoothingEnabled = !(view.showsPixels && exact);
      context.clearRect(...box);
      context.drawImage(bitmap, ...box);
    }
  }

  get #all() {
    return this.overview ? [this.overview, ...this.patches] : [...this.patches];
  }

  #level(view) {
    return Math.min(view.level, this.source.width);
  }

  #height(level) {
    return Math.max(Math.round((level * this.source.height) / this.source.width), 1);
  }

  #lacking(view) {
    const level = this.#level(view);
    const height = this.#height(level);
    const wanted = overlap(snapped(scaled(view.visible, level, height), 16), [0, 0, level, height]);
    let missing = [wanted].filter(area);
    for (const patch of this.#all.filter((patch) => patch.exact && patch.level >= level)) {
      const covered = scaled(patch.place, level, height).map(Math.round);
      missing = missing.flatMap((part) => without(part, covered));
    }
    return { level, height, wanted, missing };
  }

  #next(view) {
    if (!this.overview && (this.source.hasDraft || this.source.share >= 1)) {
      const { width, height } = this.source;
      const largest = Math.ceil(LARGEST_OVERVIEW * Math.min(width / height, 1));
      const level = Math.min(view.fit, width, largest);
      return { level, pixels: [0, 0, level, this.#height(level)], whole: true };
    }
    const { level, height, wanted, missing } = this.#lacking(view);
    if (!missing.length) {
      this.patches = this.patches.filter((patch) => patch.exact);
      return null;
    }
    const share = this.source.share * (this.fetched > this.source.hasDraft ? LATER_PATCHES : 1);
    const most = Math.min(share * level * height, LARGEST_PATCH);
    const parts = missing.flatMap((part) => divided(part, most));
    return {
      level,
      pixels: nearest(parts, (wanted[0] + wanted[2]) / 2, (wanted[1] + wanted[3]) / 2),
    };
  }

  #keep(patch, whole) {
    this.fetched++;
    if (whole) this.overview = patch;
    else this.patches.push(patch);
    const size = ({ bitmap }) => bitmap.width * bitmap.height;
    let excess = this.patches.reduce((sum, kept) => sum + size(kept), -KEPT_PIXELS);
    this.patches = this.patches.filter((kept) => {
      if (excess <= 0 || (this.view && area(overlap(kept.place, this.view.visible)))) return true;
      excess -= size(kept);
      return false;
    });
  }
}
