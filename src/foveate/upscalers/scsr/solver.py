"""The exact solver: a lasso for every patch of the luma, in the dictionary of its region.

    a = argmin 1/2 |features - a low|^2 + penalty |a|_1        patch ~ a high

The patches are averaged and back-projected. What that adds to the bicubic luma is added to each
channel of the bicubic picture.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.ndimage import maximum_filter

from foveate.compute.workers import Workers
from foveate.image.colour import luma_of
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, BILINEAR, nearest, resized
from foveate.models.dictionaries import DictionaryModel
from foveate.sparse.coding import Coder
from foveate.upscalers.protocol import Weights
from foveate.upscalers.scsr import projection
from foveate.upscalers.scsr.patches import Patches
from foveate.upscalers.scsr.projection import back_projected, held, known_window
from foveate.upscalers.scsr.regions import region_map

TILE = 1280  # pixels of the result
UNCODED = 255
# Contrasts, in grey levels. A flat patch is left to bicubic and back-projection. Of faint ones,
# every second is coded, and stands for its neighbours too, if they overlap enough.
FLAT, FAINT = 3.5, 10.0
UNHEEDED = 1e-3  # the weight of the others, so that every pixel has some


def restored(
    source: Layer,
    model: DictionaryModel,
    select: Weights | None = None,
    regions: np.ndarray | None = None,
) -> Layer:
    """A grey or RGB layer, enlarged by the model's scale.

    `select` gives, for a window of the source, the share of the detail that each pixel gets, as
    uint8; patches that touch none of it are not coded. `regions` is a `region_map` of this picture
    at any size, and is found now if the model needs one.
    """
    scale, size = model.scale, source.size.times(model.scale)
    if not model.has_regions:
        regions = np.zeros((1, 1), np.uint8)
    elif regions is None:
        regions = region_map(source, Workers())
    # A patch, its filters and bicubic's taps; or two patches' halves, and the weights' own reach.
    reach = projection.REACH + model.patching.patch + 4 + 2

    def restore(area: Rectangle, workers: Workers) -> np.ndarray:
        window = area.cells(scale).grown(reach, source.size)
        near = held(source, window, workers.silent)
        colour = near.mapped(lambda picture: converted(picture, np.float32))
        plain = resized(colour, size, BICUBIC).render(area, workers.silent)
        chosen, share = nearest(regions, source.size, window), None
        if select:
            weight = select(near.render(window, workers), window, source.size)
            chosen[maximum_filter(weight, model.patching.patch // 2 * 2 + 1) == 0] = UNCODED
            weights = known_window(weight[..., None] / np.float32(255), window, source.size)
            share = resized(weights, size, BILINEAR).render(area, workers.silent)
            if not share.any():
                return converted(plain, source.dtype)
        luma = held(near.mapped(luma_of), window, workers)

        def estimate(part: Rectangle, workers: Workers) -> np.ndarray:
            patches = Patches(luma, model.patching, part.cells(scale))
            return _synthesised(patches, patches.at_centres(chosen, window), model, workers)

        sharp = back_projected(replace(luma, size=size, render=estimate), luma)
        detail = sharp.render(area, workers) - luma_of(plain)
        plain += detail if share is None else detail * share
        return converted(plain.clip(0, 1, out=plain), source.dtype)

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        out, parts = np.empty((*area.size[::-1], source.channels), source.dtype), area.tiles(TILE)
        for index, part in enumerate(parts):
            listener = workers.part(index / len(parts), (index + 1) / len(parts))
            out[part.relative_to(area).slices] = restore(part, listener)
        return out

    return replace(source, size=size, render=render)


def _synthesised(
    patches: Patches, chosen: np.ndarray, model: DictionaryModel, workers: Workers
) -> np.ndarray:
    coders = _coders(model)
    faint = FAINT if model.patching.overlap >= 2 * model.patching.stride else FLAT

    def directions(rows: slice) -> tuple[np.ndarray, np.ndarray]:
        found = np.zeros((*chosen[rows].shape, model.high.shape[2]), np.float32)
        contrast, even = patches.contrasts(rows), patches.chequered(rows)
        thinned = (contrast >= FLAT) & (contrast < faint)
        coded = (contrast >= faint) | (thinned & even)
        for region, coder in enumerate(coders):
            y, x = np.nonzero((chosen[rows] == region) & coded)
            codes = coder.codes(patches.features((y + rows.start, x)), model.penalty, Workers())
            found[y, x] = codes @ model.high[region]
        return found, np.where(thinned, np.where(even, 2, UNHEEDED), 1).astype(np.float32)

    return patches.synthesised(directions, model.contrast, workers)


@lru_cache(maxsize=3)
def _coders(model: DictionaryModel) -> list[Coder]:
    return [Coder(atoms) for atoms in model.low]
