"""Unrolled convolutional sparse coding (LISTA, Gregor and LeCun 2010).

    b   = encoder * x                          correlation with the low-resolution dictionary
    z_0 = relu(b + t_0)
    u_k = S_k * z_(k-1)                        what the atoms make of each other's codes
    z_k = relu(u_k + intake_k b + t_k)         one shrinkage step; a 4x4 block stops at its depth
    b  += feedback_k u_k                       so b remembers what shrinkage forgets
    out = bicubic(x) + shuffle(decoder * z)    synthesis with the high-resolution dictionary

x is full-range YCbCr in -0.5..0.5, with its edge repeated up to whole blocks. Every filter is
3x3. Codes are zero outside the picture, and t_k = thresholds[k] + response[k] @ degradation.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from threading import Event

import numpy as np

from foveate.compute import integers
from foveate.compute.memory import LINE, aligned
from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image._rows import as_bytes
from foveate.image.colour import YCBCR
from foveate.image.geometry import Rectangle, Size
from foveate.image.resampling import BICUBIC, taps
from foveate.models import UnrolledModel
from foveate.upscalers.lista._steps import Problem, Scratch
from foveate.upscalers.lista._wavefront import WAITING, advance
from foveate.upscalers.lista._winograd import CHUNK, GROUP, SPECTRA_CHUNK, quantised, transformed
from foveate.upscalers.lista.depth import (
    BLOCK,
    Selection,
    block_depth,
    depth_reach,
    needed_work,
    select_blocks,
)

LONE_TILE, SHARED_TILE = 16, 12  # blocks each way; smaller tiles keep more threads busy
BLOCKS_PER_THREAD = 100  # with fewer, starting a thread costs more than it saves


def reach(model: UnrolledModel) -> int:
    """How many blocks away the input still bears on a block of the result, rounding included."""
    return model.steps + max(depth_reach(model), 2)


def restore(
    picture: np.ndarray,
    model: UnrolledModel,
    area: Rectangle,
    *,
    tolerance: float,
    degradation: Degradation,
    weight: np.ndarray | None,
    dtype: np.dtype,
    workers: Workers,
) -> np.ndarray:
    """The `area` of the enlarged picture: the same bits, whatever the area and the threads.

    `picture` is [height, width, 1 or 3] of uint8, uint16, or float32 in 0..1; the result is
    of `dtype`. `weight` is [height, width] uint8: the share of the restored detail that each pixel
    gets. Blocks where it is all zero are plain bicubic, and run no steps.
    """
    picture = np.ascontiguousarray(picture)
    selection = select_blocks(picture, model, tolerance, degradation, weight, workers)
    out = np.empty((area.size.height, area.size.width, picture.shape[2]), dtype)
    rows, columns = selection.depth.shape
    threads = min(workers.threads, 1 + rows * columns // BLOCKS_PER_THREAD)
    side = LONE_TILE if threads == 1 else SHARED_TILE
    open_sweeps = 1 + -(-(threads - 1) // _tiles(rows, side, model.steps))
    ring = min(open_sweeps * side + model.steps + 2, columns)
    _run(
        _problem(picture, model, degradation, selection, area, out, ring),
        side,
        open_sweeps,
        Workers(threads, workers.report),
    )
    return out


def sparse_codes(
    picture: np.ndarray, model: UnrolledModel, tolerance: float, degradation: Degradation
) -> tuple[np.ndarray, np.ndarray]:
    """The final z of a small picture of whole blocks, [height, width, atoms]; and its result.

    No block is skipped, since it would have no code.
    """
    depth = block_depth(picture, model, tolerance, degradation, Workers()).clip(0)
    selection = Selection(np.full(picture.shape[:2], 255, np.uint8), depth >= 0, depth)
    (rows, columns), size = selection.depth.shape, Size(*picture.shape[1::-1]).times(model.scale)
    out = np.empty((size.height, size.width, picture.shape[2]), np.float32)
    problem = _problem(picture, model, degradation, selection, size.rectangle, out, ring=columns)
    _run(problem, LONE_TILE, 1, Workers())
    slots = problem.codes[BLOCK * BLOCK * model.atoms :].reshape(
        columns, rows, 3, -1, BLOCK, BLOCK, CHUNK
    )
    row, column = np.indices((rows, columns))
    codes = slots[column, row, selection.depth % 2].transpose(0, 3, 1, 4, 2, 5)
    return codes.reshape(*picture.shape[:2], model.atoms), out


def _tiles(blocks: int, side: int, steps: int) -> int:
    """Along one axis. Tiles slide back by a block a stage, so the last starts beyond the edge."""
    return -(-(blocks + steps + 1) // side)


def _problem(
    picture: np.ndarray,
    model: UnrolledModel,
    degradation: Degradation,
    selection: Selection,
    area: Rectangle,
    out: np.ndarray,
    ring: int,
) -> Problem:
    """`ring` columns of blocks keep their codes at a time."""
    (rows, columns), block = selection.depth.shape, BLOCK * BLOCK * model.atoms
    wanted, blocks = np.zeros_like(selection.selected), area.cells(BLOCK * model.scale).slices
    wanted[blocks] = selection.selected[blocks]
    codes = aligned(block + ring * rows * 3 * block, zeroed=False)
    codes[:block] = 0
    width, height = BLOCK * columns, BLOCK * rows
    integer = integers.PAYS and out.dtype == np.uint8  # deeper samples would show the rounding
    return Problem(
        as_bytes(picture),
        selection.weight,
        wanted,
        needed_work(selection.depth, wanted, model.steps),
        1 + np.arange(-1, columns + 1) % ring * (rows * 3),
        codes,
        np.zeros(len(codes) // block, np.float32),
        *_filters(model, picture.shape[2], integer),
        model.thresholds + (model.response * degradation.vector).sum(2),
        model.intake,
        model.feedback,
        model.scale,
        area.left,
        area.top,
        *taps(BICUBIC, width, width * model.scale, area.left, area.right),
        *taps(BICUBIC, height, height * model.scale, area.top, area.bottom),
        as_bytes(out),
    )


def _run(problem: Problem, side: int, open_sweeps: int, workers: Workers) -> None:
    (rows, columns), steps = problem.wanted.shape, len(problem.thresholds) - 1
    progress = np.zeros((_tiles(columns, side, steps), _tiles(rows, side, steps)), np.int64)
    stop = Event()

    def work(listener: Workers) -> None:
        try:
            scratch, done = _scratch(problem, side), 0
            while done < progress.size and not stop.is_set():
                outcome = advance(problem, scratch, progress, side, open_sweeps, done)
                if outcome == WAITING:
                    time.sleep(1e-5)
                else:
                    done = outcome
                    listener.report(done / progress.size)
        finally:
            stop.set()

    with ThreadPoolExecutor(workers.threads) as pool:
        try:
            others = [pool.submit(work, workers.silent) for _ in range(workers.threads - 1)]
            work(workers)
        finally:
            stop.set()
    for other in others:
        other.result()
    workers.report(1)  # the others may have done it all


def _scratch(problem: Problem, side: int) -> Scratch:
    channels, atoms = problem.picture.shape[2], problem.thresholds.shape[1]
    outputs = -(-(problem.scale**2) * channels // CHUNK) * CHUNK
    height = width = BLOCK * side
    pitch = (width + 4) * problem.scale * channels + LINE
    return Scratch(
        blocks=np.empty((side * side, 2), np.intp),
        spectra=aligned(max(atoms, outputs) // CHUNK * SPECTRA_CHUNK),
        group=np.empty((GROUP, 2), np.intp),
        gains=np.empty(GROUP, np.float32),
        pixels=aligned((height + 4) * pitch),
        detail=aligned(height * width * outputs),
        row=aligned(pitch),
    )


@lru_cache(maxsize=8)
def _filters(model: UnrolledModel, channels: int, integer: bool) -> tuple[np.ndarray, np.ndarray]:
    """The model's filters, with the colour conversions folded in: as floats, and integers."""
    to_ycbcr, from_ycbcr = (
        (YCBCR, np.linalg.inv(YCBCR)) if channels == 3 else (np.eye(3, 1), np.eye(1, 3))
    )
    encoder = np.einsum("aiyx,ic->acyx", model.encoder, to_ycbcr / 255)
    by_plane = model.decoder.reshape(3, -1, model.atoms, 3, 3)
    decoder = np.einsum("ci,ipayx->pcayx", from_ycbcr * 255, by_plane).reshape(
        -1, model.atoms, 3, 3
    )
    floats = [transformed(filters) for filters in (encoder, *model.inhibition, decoder)]
    pairs = [quantised(part, model.atoms) for part in floats[1:]] if integer else [floats[0][:0]]
    return _joined(floats), _joined(pairs)


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(parts, out=aligned(sum(map(len, parts)), zeroed=False))
