"""Corrections on a finished alpha, which is one uint8 channel. Matting cannot undo them there."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import label

from foveate.compute.workers import ONE_THREAD, Workers
from foveate.image.compositing import flat, over
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.planes import distance_to
from foveate.image.resampling import blurred, resize, resized
from foveate.image.tiles import tiled
from foveate.segmentation.scribbles.strokes import Stroke

# As shares of the longer side:
REMATTED = 0.015  # how far from a changed region the edge is matted again
FIRMED, EDGE = 0.08, 0.003  # how far a stroke clears matting's doubt, and how near to the outline


def painted(alpha: Layer, strokes: Sequence[Stroke]) -> Layer:
    """With the strokes drawn on it in their order."""

    def paint(area: Rectangle) -> np.ndarray:
        levels = alpha.render(area, ONE_THREAD).astype(np.float32)
        for stroke in strokes:
            levels += stroke.opacity(alpha.size, area)[..., None] * (255 * stroke.keep - levels)
        return np.rint(levels).astype(np.uint8)

    return tiled(alpha.size, 1, alpha.dtype, 0, paint)


def changed_zone(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Around where a probability changed, and as far out as that is the nearest of the subject."""
    changed, reach = abs(after - before) > 0.05, REMATTED * max(after.shape)
    zone = distance_to(changed) <= np.maximum(distance_to((after > 0.5) & ~changed), reach)
    return blurred(zone, reach / 6)


def patched(old: Layer, new: Layer, zone: np.ndarray) -> Layer:
    """`zone` is the new alpha's share, float32 of any size. Each is only solved where it shows."""
    share = resized(Layer.of(converted(zone, np.uint8)[..., None]), old.size)
    both = over(new, share, old.render)

    def choose(area: Rectangle) -> np.ndarray:
        levels = share.render(area, ONE_THREAD)
        shown = old if not levels.any() else new if levels.min() == 255 else both
        return shown.render(area, ONE_THREAD)

    return tiled(old.size, 1, old.dtype, 0, choose)


def firmed(
    alpha: Layer, probability: np.ndarray, strokes: Sequence[Stroke], workers: Workers
) -> Layer:
    """Without the see-through patches, or the haze, that the strokes touch.

    There the probability already agrees with the stroke, and it is matting that went wrong.
    """
    matted = resize(alpha, Size.of(probability), workers=workers)[..., 0]
    side = max(probability.shape)
    for keep in sorted({stroke.keep for stroke in strokes}):
        coverage = np.zeros(probability.shape, bool)
        for stroke in strokes:
            if stroke.keep == keep:
                coverage |= stroke.coverage(*probability.shape)
        sure = distance_to(abs(probability - keep) > 0.3) > EDGE * side + 1
        wrong = sure & (abs(matted - np.float32(255 * keep)) > 8)
        patches, _ = label(wrong & (distance_to(coverage) < FIRMED * side))
        touched = np.isin(patches, patches[coverage & wrong])
        zone = blurred(sure & (distance_to(touched) <= 3), 0.6)
        alpha = patched(alpha, flat(alpha.size, 255 * keep), zone)
    return alpha
