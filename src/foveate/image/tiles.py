"""Layers whose pixels come from solving a problem on each square of a fixed grid."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer

SIDE = 192
TILES_PER_REPORT = 64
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

        left, top, right, bottom = area.cells(SIDE)
        cells = [
            Rectangle(x, y, x + 1, y + 1) for y in range(top, bottom) for x in range(left, right)
        ]
        for done in range(0, len(cells), TILES_PER_REPORT):
            workers.report(done / len(cells))
            workers.each(fill, cells[done : done + TILES_PER_REPORT])
        return out

    return Layer(size, channels, dtype, render)
