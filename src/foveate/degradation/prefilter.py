"""Making a picture as sharp as the models expect, which is as sharp as a bicubic reduction.

    y = x + a L(x) + b L(L(x)),    where L(x) = gaussian(x) - x

A positive `a` softens. `b` sets the middle frequencies apart from the highest, since a sharpening
halo, aliasing and a soft lens each affect them differently.
"""

from dataclasses import replace

import numpy as np

from foveate.compute.memory import LINE
from foveate.compute.workers import Workers
from foveate.degradation._prefilter import prefilter_rows
from foveate.image._rows import as_bytes
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer, converted

ROWS_PER_TASK = 256
REACH = 2  # pixels


def prefiltered(
    picture: np.ndarray, softening: tuple[float, float], weight: np.ndarray | None, workers: Workers
) -> np.ndarray:
    """Each pixel changes by its `weight`, 0..255. 8 bits become 16, so as not to round twice."""
    if not any(softening):
        return picture
    source, (height, width, channels) = as_bytes(np.ascontiguousarray(picture)), picture.shape
    out = np.empty(picture.shape, np.promote_types(picture.dtype, np.uint16))
    shares = np.empty((0, 0), np.uint8) if weight is None else np.ascontiguousarray(weight)
    a, b = map(float, softening)

    def fill(top: int) -> None:
        rows = np.zeros((8, (width + 4) * channels + 2 * LINE), np.float32)
        prefilter_rows(source, shares, a, b, top, as_bytes(out[top : top + ROWS_PER_TASK]), rows)

    workers.each(fill, range(0, height, ROWS_PER_TASK))
    return out


def prefiltered_layer(source: Layer, softening: tuple[float, float]) -> Layer:
    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        window = area.grown(REACH, source.size)
        picture = prefiltered(source.render(window, workers.silent), softening, None, workers)
        return converted(picture[area.relative_to(window).slices], source.dtype)

    return replace(source, render=render)
