"""Indirect convolution (Dukhan 2019), which costs nothing for the pixels that are left out.

Pixels are the rows of a matrix, and a table lists the rows under each pixel's filter.
"""

from typing import NamedTuple

import numpy as np

from foveate.compute.jit import kernel
from foveate.compute.lanes import WIDTH, address, load, relu, shifted, splat, store
from foveate.compute.memory import aligned
from foveate.compute.products import NO_BIAS, PANEL, TILE_ROWS, multiply_tile
from foveate.compute.workers import Workers

ROWS = 4 * TILE_ROWS  # pixels that are gathered at a time
ROWS_PER_TASK = 32 * ROWS
_NO_RESIDUAL = np.zeros((0, 0), np.float32)


class Filters(NamedTuple):
    panels: np.ndarray  # [panels, taps * inputs, PANEL outputs]
    bias: np.ndarray

    @staticmethod
    def of(weight: np.ndarray, bias: np.ndarray) -> "Filters":
        """From [outputs, inputs] or [outputs, inputs, 3, 3]. Outputs grow to whole vectors."""
        matrix = np.moveaxis(weight, 1, -1).reshape(len(bias), -1)
        matrix = np.pad(matrix, ((0, -len(bias) % PANEL), (0, 0)))
        panels = aligned(matrix.size).reshape(-1, matrix.shape[1], PANEL)
        panels[:] = matrix.reshape(-1, PANEL, matrix.shape[1]).swapaxes(1, 2)
        return Filters(panels, np.pad(bias, (0, -len(bias) % WIDTH)))


@kernel
def _convolve(
    source: np.ndarray,
    table: np.ndarray,
    filters: Filters,
    residual: np.ndarray,
    rectified: bool,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    (panels, depth, _), inputs, outputs = filters.panels.shape, source.shape[1], out.shape[1]
    sums, gathered = address(scratch), shifted(address(scratch), ROWS * PANEL)
    zeros, one, step = address(NO_BIAS), np.intp(1), np.intp(PANEL)
    whole = inputs // WIDTH * WIDTH
    for first in range(0, len(out), ROWS):
        count = min(ROWS, len(out) - first)
        for row in range(count):
            for tap in range(table.shape[1]):
                index, target = (
                    table[first + row, tap],
                    shifted(gathered, row * depth + tap * inputs),
                )
                pixel = shifted(address(source), index * inputs)
                for i in range(0, whole, WIDTH):
                    store(target, i, splat(0) if index < 0 else load(pixel, i))
                for i in range(whole, inputs):
                    target[i] = 0 if index < 0 else pixel[i]
        for panel in range(panels):
            weights = shifted(address(filters.panels), panel * depth * PANEL)
            for row in range(0, count, TILE_ROWS):
                pixels, target = shifted(gathered, row * depth), shifted(sums, row * PANEL)
                multiply_tile(pixels, depth, one, depth, weights, step, zeros, target, step)
            for lane in range(panel * PANEL, min((panel + 1) * PANEL, outputs), WIDTH):
                bias = load(address(filters.bias), lane)
                for row in range(count):
                    at = (first + row) * outputs + lane
                    total = load(sums, row * PANEL + lane % PANEL) + bias
                    if len(residual):
                        total = total + load(address(residual), at)
                    store(address(out), at, relu(total) if rectified else total)


def convolve_rows(
    source: np.ndarray,
    filters: Filters,
    workers: Workers,
    table: np.ndarray | None = None,
    *,
    residual: np.ndarray | None = None,
    rectified: bool = False,
) -> np.ndarray:
    """[pixels, inputs] to [pixels, outputs], plus a residual of that shape, and then the ReLU.

    `table` is int32 [pixels, taps], negative where a tap sees zeros. Without it, filters are 1x1.
    """
    table = np.arange(len(source), dtype=np.int32)[:, None] if table is None else table
    out = aligned(len(table) * len(filters.bias), zeroed=False).reshape(len(table), -1)
    added = _NO_RESIDUAL if residual is None else residual.reshape(out.shape)

    def task(start: int) -> None:
        rows = slice(start, start + size)
        scratch = aligned(ROWS * (PANEL + filters.panels.shape[1]))
        _convolve(source, table[rows], filters, added[rows], rectified, scratch, out[rows])

    size = max(-(-len(out) // workers.threads), ROWS_PER_TASK)
    workers.each(task, range(0, len(out), size))
    return out
