"""Recognising pixel art and QR codes, whose square pixels are meant."""

import numpy as np

from foveate.compute.workers import ONE_THREAD
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted

WINDOW = 1024  # the side of the middle part that is looked at
MOST_SIDE, MOST_COLOURS = 400, 64  # of art that is drawn a pixel at a time
LEAST_STEP = 55  # grey levels, on average, where the colour changes; blended pixels count against


def is_pixel_art(layer: Layer, crops: np.ndarray) -> bool:
    """Few colours with hard edges, in a small picture or on a grid of larger squares.

    `crops` are some of its pixels, which settle it quickly for most pictures.
    """
    sample = converted(crops[::8, ::2, ::2], np.uint8)
    if len(np.unique(_keys(sample))) > 256:
        return False
    left, top = (max(side - WINDOW, 0) // 2 for side in layer.size)
    middle = Size(WINDOW, WINDOW).rectangle.moved(left, top).grown(0, layer.size)
    pixels = converted(layer.render(middle, ONE_THREAD), np.uint8)
    if layer.has_alpha:
        pixels = pixels * (pixels[..., -1:] > 0)
    keys = _keys(pixels)
    across, down = keys[:, 1:] != keys[:, :-1], keys[1:] != keys[:-1]
    gaps = np.concatenate(
        [np.diff(np.flatnonzero(edges)) for edges in (across.any(0), down.any(1))]
    )
    on_a_grid = len(gaps) >= 8 and np.gcd.reduce(gaps) > 1
    if not (on_a_grid or max(layer.size) <= MOST_SIDE) or not (across.any() or down.any()):
        return False
    if on_a_grid or len(np.unique(keys)) > min(MOST_COLOURS, keys.size // 8):
        return bool(on_a_grid)
    steps = [np.diff(each.astype(np.int16), axis=1) for each in (pixels, pixels.swapaxes(0, 1))]
    changes = np.count_nonzero(across) + np.count_nonzero(down)
    contrast = sum(np.abs(step).max(2).sum() for step in steps) / changes
    blended = (
        sum(np.count_nonzero(_is_blend(step[:, :-1], step[:, 1:])) for step in steps) / changes
    )
    return bool(contrast * (1 - 2 * blended) >= LEAST_STEP)


def _keys(pixels: np.ndarray) -> np.ndarray:
    """One number for each colour."""
    return pixels @ 256 ** np.arange(pixels.shape[-1], dtype=np.uint32)


def _is_blend(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Whether a pixel lies on the line between its neighbours' colours, given the two steps."""
    dot, first, second = (
        np.einsum("yxc,yxc->yx", a, b, dtype=np.float32)
        for a, b in ((before, after), (before, before), (after, after))
    )
    return dot > 0.995 * np.sqrt(first * second)
