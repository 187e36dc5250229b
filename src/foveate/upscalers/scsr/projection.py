"""Back-projection: changing an enlargement so that it reduces to the input again.

A round adds U(y - Dx) to the enlargement x, where D and U are bicubic reduction and enlargement.
The rounds converge to x + U (DU)^-1 (y - Dx). DU is separable and its inverse dies away within a
few pixels, so that limit is reached in one step, by an interpolation filter of its own.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer
from foveate.image.resampling import BICUBIC, Filter, resized

RADIUS = 5
REACH = RADIUS + 2  # in pixels of the input


def back_projected(estimate: Layer, luma: Layer) -> Layer:
    """Both are float32 in 0..1, and `estimate` is a whole number of times the size of `luma`."""
    scale = estimate.size.width // luma.size.width

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        near = area.cells(scale).grown(RADIUS, luma.size)
        known = held(estimate, area.cells(scale).grown(REACH, luma.size).times(scale), workers)
        reduced = resized(known, luma.size, BICUBIC).render(near, workers.silent)
        residual = luma.render(near, workers.silent) - reduced
        spread = resized(known_window(residual, near, luma.size), estimate.size, _inverse(scale))
        return known.render(area, workers) + spread.render(area, workers.silent)

    return replace(estimate, render=render)


def held(layer: Layer, window: Rectangle, workers: Workers) -> Layer:
    """The layer with one window of it rendered now. Nothing outside that may be asked for."""
    return known_window(layer.render(window, workers), window, layer.size)


def known_window(pixels: np.ndarray, window: Rectangle, size: Size) -> Layer:
    """A layer of which only one window is known."""
    return Layer(
        size, pixels.shape[2], pixels.dtype, lambda area, _: pixels[area.relative_to(window).slices]
    )


def _cubic(distance: np.ndarray) -> np.ndarray:
    return BICUBIC.weight(np.minimum(abs(distance), BICUBIC.radius))


@cache
def _inverse(scale: int) -> Filter:
    """U (DU)^-1 along one axis, far from its ends."""
    pixels = np.arange(-4 * RADIUS, 4 * RADIUS + 1)
    fine = pixels[0] - 0.5 + (np.arange(len(pixels) * scale) + 0.5) / scale
    up = _cubic(fine[:, None] - pixels)
    impulse = np.linalg.solve(up.T @ up / scale, pixels == 0)
    return Filter(RADIUS, lambda d: (_cubic(d[..., None] - pixels) * impulse).sum(-1))
