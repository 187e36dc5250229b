"""A small U-Net (Ronneberger et al. 2015) that runs on chosen cells of a picture alone.

A cell is CELL by CELL pixels, and has a code: a vector that enters at the bottom of the U. Pixels
lie in Z-order within their cell, so that halving or doubling the resolution is a reshape.
"""

from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from foveate.compute.indirect import Filters, convolve_rows
from foveate.compute.memory import LINE
from foveate.compute.workers import Workers
from foveate.models.blocks import UNET_LEVELS

CELL = 2 ** (UNET_LEVELS + 1)
LAYERS = ("merge", "look", "split", "first", "second")  # that each level has


class UNet:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        names = [f"{name}.{level}" for name in LAYERS for level in range(UNET_LEVELS)]
        self._filters = {
            name: Filters.of(*_padded(name, weights[f"{name}.weight"], weights[f"{name}.bias"]))
            for name in (*names, "logits")
        }

    def logits(
        self, pixels: np.ndarray, codes: np.ndarray, chosen: np.ndarray, workers: Workers
    ) -> np.ndarray:
        """[cells, CELL, CELL], from [cells, CELL, CELL, inputs] and [cells, width] codes.

        `chosen` marks those cells on their grid. Every layer sees zeros in the others.
        """

        def layer(name: str, x: np.ndarray, *table: np.ndarray, **more: object) -> np.ndarray:
            filters = self._filters[name]
            x = x.reshape(-1, filters.panels.shape[1] // (9 if table else 1))
            return convolve_rows(x, filters, workers, *table, **more)  # type: ignore[arg-type]

        rectified, order = partial(layer, rectified=True), _z_order(CELL)
        tables = [neighbours(chosen, CELL >> (level + 1)) for level in range(UNET_LEVELS)]
        by_row = pixels.reshape(len(pixels), CELL * CELL, -1)
        skips, x = [by_row.take(order.ravel().argsort(), 1)], codes
        for level, table in enumerate(tables):
            skips.append(rectified(f"look.{level}", rectified(f"merge.{level}", skips[-1]), table))
        for level in reversed(range(UNET_LEVELS)):
            x = layer(f"split.{level}", x, residual=skips.pop())
            inner = rectified(f"first.{level}", x, tables[level])
            x = rectified(f"second.{level}", inner, tables[level], residual=x)
        return layer("logits", x)[:, :4].reshape(len(pixels), -1).take(order, 1)


def by_cell(picture: np.ndarray) -> np.ndarray:
    """A view of whole cells as [rows, columns, CELL, CELL, ...]."""
    rows, columns = (side // CELL for side in picture.shape[:2])
    return picture.reshape(rows, CELL, columns, CELL, *picture.shape[2:]).swapaxes(1, 2)


def neighbours(chosen: np.ndarray, side: int) -> np.ndarray:
    """The table of a 3x3 convolution, for chosen cells of `side` by `side` pixels."""
    numbers = np.full(np.add(chosen.shape, 2), -1, np.int32)
    numbers[1:-1, 1:-1][chosen] = np.arange(np.count_nonzero(chosen))
    around = _windows(numbers)[chosen].reshape(-1, 9)
    cell, pixel = np.divmod(_taps(side), side * side)
    return ((side * side * around).take(cell, 1) + pixel).reshape(-1, 9)


def _windows(plane: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(plane, (3, 3))


@cache
def _z_order(side: int) -> np.ndarray:
    """The rank of each pixel of a square."""
    if side == 1:
        return np.zeros((1, 1), np.int32)
    half = _z_order(side // 2)
    return np.block([[half, half + half.size], [half + 2 * half.size, half + 3 * half.size]])


@cache
def _taps(side: int) -> np.ndarray:
    """For each pixel of a cell in turn, the ranks of its nine among the nine cells around."""
    order = _z_order(side)
    ranks = np.block([[order + (3 * y + x) * order.size for x in range(3)] for y in range(3)])
    own = _windows(ranks)[side - 1 : 2 * side - 1, side - 1 : 2 * side - 1]
    return own.reshape(-1, 9)[order.ravel().argsort()]


def _padded(name: str, weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With idle channels up to whole vectors, in each of the four pixels that some layers join."""
    outer, inner = 4 if name.startswith("split") else 1, 4 if name.startswith("merge") else 1
    outputs, inputs = len(bias) // outer, weight.shape[1] // inner
    given = name in ("merge.0", f"split.{UNET_LEVELS - 1}")  # the pixels and codes come as they are
    spare = (0, -outputs % LINE), (0, 0 if given else -inputs % LINE)
    grouped = weight.reshape(outer, outputs, inner, inputs, -1)
    grouped = np.pad(grouped, ((0, 0), spare[0], (0, 0), spare[1], (0, 0)))
    bias = np.pad(bias.reshape(outer, outputs), ((0, 0), spare[0])).ravel()
    return grouped.reshape(len(bias), -1, *weight.shape[2:]), bias
