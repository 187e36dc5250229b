"""Layers whose pixels come from solving a problem on each square of a fixed grid."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer

SIDE = 192
KEPT_BYTES = 48 << 20


def tiled(
    size: Size,
    channels: int,
    dtype: np.dtype,
    margin: int,
    solve: Callable[[Rectangle], np.ndarray],
) -> Layer:
    """`solve` gives the pixels of a window: a square and the margin around it.

    The grid does not move with the rectangle that is asked for, so neither do the pixels.
    """

    @lru_cache(KEPT_BYTES // (SIDE**2 * channels * dtype.itemsize))
    def pixels(square: Rectangle) -> np.ndarray:
        window = square.grown(margin, size)
        return solve(window)[square.relative_to(window).slices].copy()

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        out = np.empty((area.size.height, area.size.width, channels), dtype)

        def fill(cell: Rectangle) -> None:
            square = cell.times(SIDE).grown(0, size)
            shared = square.relative_to(area).grown(0, area.size)
            part = area.relative_to(square).grown(0, square.size)
            out[shared.slices] = pixels(square)[part.slices]

        cells = area.cells(SIDE)
        for y in range(cells.top, cells.bottom):
            workers.report((y - cells.top) / cells.size.height)
            workers.each(
                fill, [Rectangle(x, y, x + 1, y + 1) for x in range(cells.left, cells.right)]
            )
        return out

    return Layer(size, channels, dtype, render)
