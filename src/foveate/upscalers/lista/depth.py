"""Selectivity: each 4x4 block runs as many steps as it calls for."""

from typing import NamedTuple

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image._rows import as_bytes
from foveate.models import UnrolledModel
from foveate.models.exit_predictor import SKIPPED
from foveate.upscalers.lista._depth import sum_detail, trace_work
from foveate.upscalers.lista.exits import REACH, predicted_depth

BLOCK = 4
FLAT = 1e-3  # the detail, in grey levels, that rounding alone can leave
PATTERN_RATIO, PATTERN_FLOOR = 0.05, 1.0  # a photograph's ratio is seldom under 1
CELL_ROWS_PER_TASK = 64


def block_detail(picture: np.ndarray, workers: Workers) -> np.ndarray:
    """The RMS of luma minus its 3x3 mean, in grey levels, over the 8x8 pixels around each block."""
    return _detail(_cell_sums(picture, workers)[0])


def _cell_sums(picture: np.ndarray, workers: Workers) -> np.ndarray:
    """The two sums of `sum_detail`, around each corner of each block."""
    rows, columns = (-(-side // BLOCK) for side in picture.shape[:2])
    cells, source = np.zeros((rows + 1, 2, columns + 1)), as_bytes(picture)

    def fill(first: int) -> None:
        scratch = np.zeros((6, 3 * (BLOCK * columns + 2)), np.float32)
        sum_detail(source, first, cells[first : first + CELL_ROWS_PER_TASK], scratch)

    workers.each(fill, range(0, rows + 1, CELL_ROWS_PER_TASK))
    return cells.swapaxes(0, 1)


def _over_corners(cells: np.ndarray) -> np.ndarray:
    pairs = cells[1:] + cells[:-1]
    return pairs[:, 1:] + pairs[:, :-1]


def _detail(squares: np.ndarray) -> np.ndarray:
    sums = _over_corners(squares)
    return np.sqrt(sums / (_window(len(sums))[:, None] * _window(sums.shape[1])))


def _window(blocks: int) -> np.ndarray:
    """How many of the 8 pixels around each block lie inside the picture."""
    inside = np.full(blocks, 8)
    inside[0] -= 2
    inside[-1] -= 2
    return inside


def depth_reach(model: UnrolledModel) -> int:
    """How many blocks away the input still bears on a block's depth."""
    return REACH if model.exit_predictor else 1


def block_depth(
    picture: np.ndarray,
    model: UnrolledModel,
    tolerance: float,
    degradation: Degradation,
    workers: Workers,
) -> np.ndarray:
    """As predicted, or else compute_budget (detail + JPEG strength) / tolerance, rounded down.

    A flat block is skipped, so that its colour stays exact. So is one in a pattern of single
    pixels: a reduction would have all but erased that, and so the models would amplify it.
    """
    squares, strides = _cell_sums(picture, workers)
    compute_budget, detail = float(model.compute_budget[0]), _detail(squares)
    skipped = (detail < FLAT) | _over_corners(strides + PATTERN_FLOOR < PATTERN_RATIO * squares)
    if model.exit_predictor:
        price = tolerance**0.5 / compute_budget  # depth falls faster with this than with detail
        depth = predicted_depth(picture, model.exit_predictor, price, degradation, workers)
    else:
        energy = (detail + (degradation.jpeg + 1e-3)) * compute_budget
        depth = np.minimum(energy / max(tolerance, 1e-9), model.steps).astype(np.int32)
    return np.where(skipped, np.int32(SKIPPED), depth)


class Selection(NamedTuple):
    weight: np.ndarray  # of the restored detail at each pixel, 0..255, padded to whole blocks
    selected: np.ndarray  # the blocks that have any weight
    depth: np.ndarray  # 0 for the others


def select_blocks(
    picture: np.ndarray,
    model: UnrolledModel,
    tolerance: float,
    degradation: Degradation,
    weight: np.ndarray | None,
    workers: Workers,
) -> Selection:
    depth = block_depth(picture, model, tolerance, degradation, workers)
    rows, columns = depth.shape
    padded = np.zeros((BLOCK * rows, BLOCK * columns), np.uint8)
    padded[: picture.shape[0], : picture.shape[1]] = 255 if weight is None else weight
    by_block = padded.view(np.uint32).reshape(rows, BLOCK, columns)
    by_block *= (depth != SKIPPED)[:, None]
    selected = np.bitwise_or.reduce(by_block, 1) > 0
    return Selection(padded, selected, depth * selected)


def needed_work(depth: np.ndarray, wanted: np.ndarray, steps: int) -> np.ndarray:
    """The steps that bear on the wanted blocks, with a border of one block; -1 for none at all."""
    work, demand = np.full((2, depth.shape[0] + 2, depth.shape[1] + 2), -1, np.int32)
    trace_work(depth, wanted, steps, work, demand)
    return work
