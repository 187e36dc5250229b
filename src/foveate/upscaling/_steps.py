"""One stage of the unrolled solver on one tile of blocks.

Stage 0 encodes, stages 1..steps shrink, and the last decodes and adds the bicubic enlargement. A
block's slot in `codes` holds its even step's code, its odd step's code, and its correlation b.
A block that has stopped is simply read from the parity at which it stopped.
"""

from typing import NamedTuple

import numpy as np

from foveate.compute.jit import inlined
from foveate.compute.lanes import (
    WIDTH,
    Lanes,
    Pointer,
    address,
    fma,
    load,
    multiply_add,
    relu,
    shifted,
    splat,
    store,
)
from foveate.upscaling._rows import add_down, filter_across, read_row, write_row
from foveate.upscaling._winograd import (
    BLOCK_CHUNK,
    CHUNK,
    GROUP,
    Four,
    collect,
    collect_into,
    multiply,
    spread_codes,
    spread_pixels,
)

Tile = tuple[int, int, int, int]  # left, top, right, bottom, in blocks
Gains = tuple[Lanes, Lanes, Lanes]  # threshold, intake, feedback


class Job(NamedTuple):
    """What the threads share while they render one rectangle."""

    picture: np.ndarray  # as bytes
    weight: np.ndarray  # [4 rows, 4 columns] uint8: how much of the detail each pixel gets
    wanted: np.ndarray  # [rows, columns] bool: the blocks to decode
    work: np.ndarray  # [rows + 2, columns + 2] steps to run; -1 where the code is zero
    slots: np.ndarray  # [columns + 2] where each column of blocks starts in `codes`
    codes: np.ndarray  # a block of zeros, then a ring of columns
    filters: np.ndarray  # transformed: the encoder, each step's inhibition, the decoder
    thresholds: np.ndarray  # [steps + 1, atoms]
    intake: np.ndarray  # [steps, atoms]
    feedback: np.ndarray  # [steps, atoms]
    scale: int
    left: int  # of `out`, within the enlarged picture
    top: int
    first_x: np.ndarray  # the bicubic taps of `out`
    weights_x: np.ndarray
    first_y: np.ndarray
    weights_y: np.ndarray
    out: np.ndarray  # as bytes


class Scratch(NamedTuple):
    """One thread's own memory."""

    blocks: np.ndarray  # [tile's blocks, 2] row and column
    spectra: np.ndarray
    pixels: np.ndarray  # the tile's input, with a margin
    detail: np.ndarray  # [tile's height, tile's width, decoder's outputs in whole chunks]
    row: np.ndarray


@inlined
def _slot(job: Job, row: int, column: int, part: int) -> Pointer:
    size = 16 * job.thresholds.shape[1]
    return shifted(address(job.codes), job.slots[column + 1] + (3 * row + part) * size)


@inlined
def _code(job: Job, row: int, column: int, step: int) -> Pointer:
    """The block's code after `step`, or after its last step if it stopped earlier."""
    last = min(job.work[row + 1, column + 1], step)
    return address(job.codes) if last < 0 else _slot(job, row, column, last & 1)


@inlined
def _codes(job: Job, row: int, column: int, step: int) -> tuple[Pointer, Pointer, Pointer]:
    return (
        _code(job, row, column - 1, step),
        _code(job, row, column, step),
        _code(job, row, column + 1, step),
    )


@inlined
def _output_chunks(job: Job) -> int:
    return (job.scale * job.scale * job.picture.shape[2] + CHUNK - 1) // CHUNK


@inlined
def _select(job: Job, scratch: Scratch, tile: Tile, stage: int) -> int:
    """List the tile's blocks that take part in the stage."""
    left, top, right, bottom = tile
    decoding, count = stage == len(job.thresholds), 0
    for row in range(top, bottom):
        for column in range(left, right):
            if job.wanted[row, column] if decoding else job.work[row + 1, column + 1] >= stage:
                scratch.blocks[count, 0], scratch.blocks[count, 1] = row, column
                count += 1
    return count


@inlined
def _start(job: Job, products: Pointer, row: int, column: int) -> None:
    """z = relu(b + t), and b is kept for the later steps."""
    code, b = _slot(job, row, column, 0), _slot(job, row, column, 2)
    for atom in range(0, job.thresholds.shape[1], WIDTH):
        at, threshold = (atom >> 4) * BLOCK_CHUNK + (atom & 15), load(address(job.thresholds), atom)
        collect_into(shifted(b, at), 4 * CHUNK, CHUNK, products, atom)
        for pixel in range(at, at + BLOCK_CHUNK, CHUNK):
            store(code, pixel, relu(load(b, pixel) + threshold))


@inlined
def _shrink_pixel(u: Lanes, gains: Gains, b: Pointer, code: Pointer, at: int) -> None:
    (threshold, intake, feedback), before = gains, load(b, at)
    store(code, at, relu(u + multiply_add(intake, before, threshold)))
    store(b, at, multiply_add(feedback, u, before))


@inlined
def _shrink_row(u: Four, gains: Gains, b: Pointer, code: Pointer, at: int) -> None:
    _shrink_pixel(u[0], gains, b, code, at)
    _shrink_pixel(u[1], gains, b, code, at + CHUNK)
    _shrink_pixel(u[2], gains, b, code, at + 2 * CHUNK)
    _shrink_pixel(u[3], gains, b, code, at + 3 * CHUNK)


@inlined
def _shrink(job: Job, products: Pointer, row: int, column: int, step: int) -> None:
    """With u = S * z: z = relu(u + intake b + t), and b gains feedback u."""
    code, b = _slot(job, row, column, step & 1), _slot(job, row, column, 2)
    atoms = job.thresholds.shape[1]
    for atom in range(0, atoms, WIDTH):
        at, index = (atom >> 4) * BLOCK_CHUNK + (atom & 15), (step - 1) * atoms + atom
        gains = (
            load(address(job.thresholds), index + atoms),
            load(address(job.intake), index),
            load(address(job.feedback), index),
        )
        first, third = collect(products, atom, 0)
        _shrink_row(first, gains, b, code, at)
        _shrink_row(third, gains, b, code, at + 8 * CHUNK)
        second, fourth = collect(products, atom, 1)
        _shrink_row(second, gains, b, code, at + 4 * CHUNK)
        _shrink_row(fourth, gains, b, code, at + 12 * CHUNK)


@inlined
def _encode(job: Job, scratch: Scratch, tile: Tile, count: int) -> None:
    left, top, right, bottom = tile
    channels, chunks = job.picture.shape[2], job.thresholds.shape[1] // CHUNK
    pixels, spectra = address(scratch.pixels), address(scratch.spectra)
    pitch = (4 * (right - left) + 2) * channels
    for y in range(4 * (bottom - top) + 2):
        read_row(
            job.picture, 4 * top - 1 + y, 4 * left - 1, 4 * right + 1, shifted(pixels, y * pitch)
        )
    for i in range((4 * (bottom - top) + 2) * pitch):
        pixels[i] -= np.float32(127.5)
    for first in range(0, count, GROUP):
        group = min(GROUP, count - first)
        for i in range(group):
            row, column = scratch.blocks[first + i, 0], scratch.blocks[first + i, 1]
            corner = shifted(pixels, 4 * ((row - top) * pitch + (column - left) * channels))
            spread_pixels(corner, pitch, channels, shifted(spectra, i * CHUNK))
        multiply(spectra, group, address(job.filters), channels, chunks)
        for i in range(group):
            row, column = scratch.blocks[first + i, 0], scratch.blocks[first + i, 1]
            _start(job, shifted(spectra, i * CHUNK), row, column)


@inlined
def _convolve(job: Job, scratch: Scratch, tile: Tile, count: int, stage: int) -> None:
    """A shrinkage step, or the decoder: both convolve the codes."""
    left, top, right, _ = tile
    atoms, decoding = job.thresholds.shape[1], stage == len(job.thresholds)
    spectra = address(scratch.spectra)
    filters = shifted(
        address(job.filters), 36 * atoms * (job.picture.shape[2] + (stage - 1) * atoms)
    )
    outputs = _output_chunks(job) * CHUNK if decoding else atoms
    pitch = 4 * (right - left) * outputs
    for first in range(0, count, GROUP):
        group = min(GROUP, count - first)
        for i in range(group):
            row, column = scratch.blocks[first + i, 0], scratch.blocks[first + i, 1]
            around = (
                _codes(job, row - 1, column, stage - 1),
                _codes(job, row, column, stage - 1),
                _codes(job, row + 1, column, stage - 1),
            )
            spread_codes(around, atoms // CHUNK, shifted(spectra, i * CHUNK))
        multiply(spectra, group, filters, atoms, outputs // CHUNK)
        for i in range(group):
            row, column = scratch.blocks[first + i, 0], scratch.blocks[first + i, 1]
            products = shifted(spectra, i * CHUNK)
            if decoding:
                corner = shifted(
                    address(scratch.detail), 4 * ((row - top) * pitch + (column - left) * outputs)
                )
                for output in range(0, outputs, WIDTH):
                    collect_into(shifted(corner, output), pitch, outputs, products, output)
            else:
                _shrink(job, products, row, column, stage)


@inlined
def _compose(job: Job, scratch: Scratch, tile: Tile) -> None:
    """out = bicubic(picture) + weight * detail, where the tile and `out` overlap."""
    scale, channels = job.scale, job.picture.shape[2]
    x0, y0, x1, y1 = 4 * tile[0], 4 * tile[1], 4 * tile[2], 4 * tile[3]
    left, right = max(x0 * scale - job.left, 0), min(x1 * scale - job.left, job.out.shape[1])
    top, bottom = max(y0 * scale - job.top, 0), min(y1 * scale - job.top, job.out.shape[0])
    if left >= right or top >= bottom:
        return
    row, widened = address(scratch.row), address(scratch.pixels)
    pitch = (right - left) * channels + CHUNK
    first_x, weights_x = job.first_x[left:right], job.weights_x[left:right]
    for y in range(job.first_y[top], job.first_y[bottom - 1] + 4):
        read_row(job.picture, y, x0 - 2, x1 + 2, row)
        filter_across(
            row, x0 - 2, channels, first_x, weights_x, shifted(widened, (y - y0 + 2) * pitch)
        )
    outputs, run = _output_chunks(job) * CHUNK, scale * channels
    inside = shifted(row, (left + job.left - x0 * scale) * channels)
    for out_y in range(top, bottom):
        y = (out_y + job.top) // scale
        phase = out_y + job.top - y * scale
        detail = shifted(address(scratch.detail), (y - y0) * (x1 - x0) * outputs + phase * run)
        weight = shifted(address(job.weight), y * job.weight.shape[1] + x0)
        for x in range(x1 - x0):
            share = np.float32(weight[x]) * np.float32(1 / 255)
            for i in range(0, run, WIDTH):
                store(row, x * run + i, fma(share, load(detail, x * outputs + i), splat(0)))
        rows = shifted(widened, (job.first_y[out_y] - y0 + 2) * pitch)
        add_down(rows, pitch, job.weights_y[out_y], (right - left) * channels, inside)
        write_row(job.out, out_y, left, right, inside)


@inlined
def run_stage(job: Job, scratch: Scratch, tile: Tile, stage: int) -> None:
    count = _select(job, scratch, tile, stage)
    if count and stage == 0:
        _encode(job, scratch, tile, count)
    elif count:
        _convolve(job, scratch, tile, count, stage)
    if stage == len(job.thresholds):
        _compose(job, scratch, tile)
