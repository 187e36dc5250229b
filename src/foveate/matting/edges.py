"""Moving and softening the edge of a finished matte, which is one uint8 channel."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from foveate.compute.workers import ONE_THREAD
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer
from foveate.image.resampling import blurred
from foveate.image.tiles import tiled


def shrunk(alpha: Layer, pixels: float) -> Layer:
    """Eroded by a disc. A fraction of a pixel blends two radii. The picture's border is no edge."""
    radius, fraction = int(pixels), np.float32(pixels % 1)

    def erode(window: Rectangle) -> np.ndarray:
        levels = alpha.render(window, ONE_THREAD)
        if levels.min() == levels.max():
            return levels
        less = _eroded(levels, radius)
        more = _eroded(levels, radius + 1) if fraction else less
        return less - np.rint(fraction * (less - more)).astype(np.uint8)

    return tiled(alpha.size, 1, alpha.dtype, radius + 1, erode)


def feathered(alpha: Layer, pixels: float) -> Layer:
    """Blurred, so that a hard edge fades over about this many pixels on each side."""
    sigma = max(pixels / 2, 0.01)

    def blur(window: Rectangle) -> np.ndarray:
        levels = alpha.render(window, ONE_THREAD)
        return levels if levels.min() == levels.max() else blurred(levels, sigma)

    return tiled(alpha.size, 1, alpha.dtype, int(3 * sigma) + 1, blur)


def _eroded(levels: np.ndarray, radius: int) -> np.ndarray:
    """A disc is a stack of rows, and the minimum along a row costs the same at any length."""
    padded, result = np.pad(levels, ((radius, radius), (0, 0), (0, 0)), "edge"), levels.copy()
    for rise in range(radius + 1):
        half = int(((radius + 0.25) ** 2 - rise**2) ** 0.5)
        rows = minimum_filter1d(padded, 2 * half + 1, 1, mode="nearest")
        for top in radius - rise, radius + rise:
            np.minimum(result, rows[top : top + len(levels)], out=result)
    return result
