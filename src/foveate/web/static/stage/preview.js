// What the stage shows of a picture under the settings, and what the server has said about it.

import { server } from "../state/api.js";
import { sheetOf } from "./layers.js";

const LINGERING = 600; // milliseconds
// The settings that cannot be told apart from afar, and those that change no pixel at all.
const FINE = "scale width height print_size dpi style model effort sharpness denoise deblock";
const UNSEEN = "strip";

export class Preview {
  picture = null;
  outline = null; // the name, size and command line of the result
  refusal = null; // why there is no outline
  #sheets = {}; // the latest of each layer
  #key = null;
  #request = null;

  constructor(viewer, onchange) {
    Object.assign(this, { viewer, onchange });
  }

  /** Why what is asked for is not on show. */
  get failure() {
    return this.refusal ?? this.viewer.failure;
  }

  get findings() {
    return this.viewer.findings;
  }

  /** Fetch everything again at the next `show`. */
  reset() {
    this.#sheets.original?.sheet.rest();
    [this.outline, this.#sheets, this.#key] = [null, {}, null];
  }

  /** `wish` has the `settings`, the picture to go `onto`, and what they still `lack`, if anything. */
  async show(picture, layer, wish) {
    const { settings, onto, lack } = wish;
    const corrections = picture?.corrections(settings);
    const key = JSON.stringify([picture?.key, layer, settings, corrections, onto?.key, lack]);
    if (key === this.#key) return;
    if (picture !== this.picture || server.isDown) this.reset();
    if (picture && picture !== this.picture) this.#lookAhead(picture);
    [this.#key, this.picture, this.refusal] = [key, picture, null];
    this.#request?.abort();
    this.viewer.wait();
    if (!picture) return;

    const { signal } = (this.#request = new AbortController());
    const recipe = { settings, onto, ...corrections };
    let [outline, refusal] = [null, null];
    try {
      if (!lack) outline = (await picture.ask("outline", recipe, signal)).body;
    } catch (error) {
      refusal = error;
    }
    if (signal.aborted) return;
    Object.assign(this, { outline, refusal });

    if (layer === "subject") {
      const alone = { settings: { subject: settings.subject }, ...corrections };
      const result = (!wish.isReframed && outline) || picture;
      this.#showOver(picture, this.#sheet(layer, alone), result, layer);
    } else if (outline) {
      const view = wish.isReframed ? "reframed" : layer;
      this.#showOver(onto ?? picture, this.#sheet(layer, recipe, outline), outline, view);
    } else this.#showOver(picture, null, picture, "original");
    this.onchange();
  }

  /** Show a sheet over the original of `before`. The size of `result` is what 100% means. */
  #showOver(before, sheet, result, view) {
    const last = this.#sheets.original;
    if (last?.before !== before || last.sheet.failure) {
      this.#sheets.original = { before, sheet: sheetOf(before, "original") };
    }
    this.viewer.show(this.#sheets.original.sheet, sheet, { before, result, view });
  }

  /** A sheet is kept while nothing that it depends on changes. */
  #sheet(layer, recipe, outline) {
    const { settings, onto, ...corrections } = recipe;
    const among = (names) => (entry) => names.split(" ").includes(entry[0]);
    const seen = Object.entries(settings).filter((entry) => !among(UNSEEN)(entry));
    const bold = seen.filter((entry) => !among(FINE)(entry));
    const look = JSON.stringify([bold, corrections, onto?.key]);
    const fine = JSON.stringify(seen.filter(among(FINE)));
    const last = this.#sheets[layer];
    if (last?.look !== look || last.fine !== fine || last.sheet.failure) {
      const similar = layer === "result" && last?.look === look ? last.sheet : null;
      const sheet = sheetOf(this.picture, layer, recipe, outline, similar);
      this.#sheets[layer] = { look, fine, sheet };
    }
    return this.#sheets[layer].sheet;
  }

  /** Find the subject of a picture that the user lingers on, so that it is there when asked for. */
  #lookAhead(picture) {
    setTimeout(() => {
      if (picture !== this.picture || !server.choices.finder_is_here) return;
      picture.ask("view", { layer: "subject", draft: true, size: [1, 1] }).catch(() => {});
    }, LINGERING);
  }
}
