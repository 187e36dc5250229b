"""Selectivity: each 4x4 block runs as many steps as its detail calls for."""

from typing import NamedTuple

import numpy as np

from foveate.compute.workers import Workers
from foveate.models import UnrolledModel
from foveate.upscaling._depth import sum_detail, trace_work
from foveate.upscaling._rows import as_bytes

BLOCK = 4
CELL_ROWS_PER_TASK = 64


def block_detail(picture: np.ndarray, workers: Workers) -> np.ndarray:
    """The RMS of luma minus its 3x3 mean, in grey levels, over the 8x8 pixels around each block."""
    rows, columns = (-(-side // BLOCK) for side in picture.shape[:2])
    cells, source = np.zeros((rows + 1, columns + 1)), as_bytes(picture)

    def fill(first: int) -> None:
        scratch = np.zeros((5, 3 * (BLOCK * columns + 2)), np.float32)
        sum_detail(source, first, cells[first : first + CELL_ROWS_PER_TASK], scratch)

    workers.each(fill, range(0, rows + 1, CELL_ROWS_PER_TASK))
    pairs = cells[1:] + cells[:-1]
    return np.sqrt((pairs[:, 1:] + pairs[:, :-1]) / (_window(rows)[:, None] * _window(columns)))


def _window(blocks: int) -> np.ndarray:
    """How many of the 8 pixels around each block lie inside the picture."""
    inside = np.full(blocks, 8)
    inside[0] -= 2
    inside[-1] -= 2
    return inside


def block_depth(
    picture: np.ndarray, model: UnrolledModel, tolerance: float, jpeg: float, workers: Workers
) -> np.ndarray:
    """appetite (detail + JPEG strength) / tolerance, rounded down; at most every step."""
    energy = (block_detail(picture, workers) + (jpeg + 1e-3)) * float(model.appetite[0])
    return np.minimum(energy / max(tolerance, 1e-9), model.steps).astype(np.int32)


class Selection(NamedTuple):
    weight: np.ndarray  # of the restored detail at each pixel, 0..255, padded to whole blocks
    selected: np.ndarray  # the blocks that have any weight
    depth: np.ndarray  # 0 for the others


def select_blocks(
    picture: np.ndarray,
    model: UnrolledModel,
    tolerance: float,
    jpeg: float,
    weight: np.ndarray | None,
    workers: Workers,
) -> Selection:
    depth = block_depth(picture, model, tolerance, jpeg, workers)
    rows, columns = depth.shape
    padded = np.zeros((BLOCK * rows, BLOCK * columns), np.uint8)
    padded[: picture.shape[0], : picture.shape[1]] = 255 if weight is None else weight
    selected = np.bitwise_or.reduce(padded.view(np.uint32).reshape(rows, BLOCK, columns), 1) > 0
    return Selection(padded, selected, depth * selected)


def needed_work(depth: np.ndarray, wanted: np.ndarray, steps: int) -> np.ndarray:
    """The steps that bear on the wanted blocks, with a border of one block; -1 for none at all."""
    work, demand = np.full((2, depth.shape[0] + 2, depth.shape[1] + 2), -1, np.int32)
    trace_work(depth, wanted, steps, work, demand)
    return work
