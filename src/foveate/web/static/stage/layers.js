// Where each sheet's pixels come from, and the colours in which grey ones are shown.

import { Sheet } from "./sheet.js";

// What the solver gets through in about a fifth of a second on two cores.
const QUICK_INPUT = 0.1e6;
const QUICK_RESULT = 1e6;
const QUICK_SCAN = 3e6; // the same, for matting and for judging detail

/** RGBA for each of 256 greys, from colours that are evenly spaced over them. */
const palette = (...stops) =>
  new Uint32Array(
    Uint8ClampedArray.from({ length: 1024 }, (_, index) => {
      const place = ((index >> 2) / 255) * (stops.length - 1);
      const [low, high] = [Math.floor, Math.ceil].map((round) => stops[round(place)][index % 4]);
      return low + (high - low) * (place % 1);
    }).buffer,
  );

const PALETTES = {
  subject: palette([36, 16, 84, 200], [36, 16, 84, 0]),
  // The legend in stage.css has the same colours.
  effort: palette(
    [12, 8, 48, 200],
    [106, 23, 110, 200],
    [204, 66, 72, 200],
    [250, 148, 8, 200],
    [252, 250, 160, 200],
  ),
};

const [OUTLINE] = palette([255, 255, 255, 220]);

function coloured(bitmap, layer) {
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  const greys = context.getImageData(0, 0, width, height).data;
  const image = new ImageData(width, height);
  const [pixels, colours] = [new Uint32Array(image.data.buffer), PALETTES[layer]];
  for (let y = 0, index = 0; y < height; y++) {
    for (let x = 0; x < width; x++, index++) {
      // Dimming alone does not show on a dark picture, so the subject is outlined too.
      const grey = greys[4 * index];
      const left = x ? greys[4 * (index - 1)] : grey;
      const above = y ? greys[4 * (index - width)] : grey;
      const onEdge = layer === "subject" && ((grey ^ left) | (grey ^ above)) > 127;
      pixels[index] = onEdge ? OUTLINE : colours[grey];
    }
  }
  return createImageBitmap(image);
}

/** `recipe` is the settings and strokes; `result` is the size that they give. */
export function sheetOf(picture, layer, recipe = {}, outline = null, similar = null) {
  const result = outline ?? picture;
  const blocks = { width: Math.ceil(picture.width / 4), height: Math.ceil(picture.height / 4) };
  const { width, height } = { result, effort: blocks }[layer] ?? picture;
  const scale = result.width / (recipe.onto ?? picture).width;
  const pixels = {
    result: Math.min(QUICK_INPUT * scale ** 2, QUICK_RESULT),
    subject: QUICK_SCAN,
    effort: QUICK_SCAN / 16,
  };
  const share = (pixels[layer] ?? Infinity) / (width * height);
  const source = {
    layer,
    width,
    height,
    share,
    findings: {}, // what the server has said of it so far
    hasDraft: layer === "subject" || (layer === "result" && share < 1),
    async fetch(draft, size, area, signal) {
      const asked = { ...recipe, layer, draft, size, area };
      const { headers, body } = await picture.ask("view", asked, signal);
      const bitmap = await createImageBitmap(body);
      Object.assign(source.findings, JSON.parse(headers.get("Foveate-Findings")));
      return PALETTES[layer] ? coloured(bitmap, layer) : bitmap;
    },
  };
  return new Sheet(source, similar);
}
