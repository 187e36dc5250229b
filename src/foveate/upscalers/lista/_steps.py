"""One stage of the unrolled solver on one tile of blocks.

Stage 0 encodes, stages 1..steps shrink, and the last decodes and adds the bicubic enlargement. A
block's slot in `codes` holds its even step's code, its odd step's code, and its correlation b.
The largest value of each code is kept too, since integer products are scaled by it.
A block that has stopped is simply read from the parity at which it stopped.
"""

from typing import NamedTuple

import numpy as np

from foveate.compute.functions import larger
from foveate.compute.jit import inlined
from foveate.compute.lanes import (
    WIDTH,
    Lanes,
    Pointer,
    address,
    fma,
    largest_lane,
    load,
    multiply_add,
    relu,
    shifted,
    splat,
    store,
)
from foveate.image._rows import add_down, filter_across, read_row, write_row
from foveate.upscalers.lista._products import multiply_integer_spectra, multiply_spectra
from foveate.upscalers.lista._winograd import (
    BLOCK_CHUNK,
    CHUNK,
    GROUP,
    Four,
    output_transform,
    output_transform_into,
    transform_codes,
    transform_pixels,
)

# Rounding to integers errs in proportion to a block's peak. Few blocks of a photograph pass the
# largest, and floats keep those within a grey level too.
LEAST_PEAK, LARGEST_PEAK = np.float32(1e-6), 24.0

Tile = tuple[int, int, int, int]  # left, top, right, bottom, in blocks
Gains = tuple[float, Lanes, Lanes, Lanes]  # of the products; threshold, intake, feedback


class Problem(NamedTuple):
    """What the threads share while they render one rectangle."""

    picture: np.ndarray  # as bytes
    weight: np.ndarray  # [4 rows, 4 columns] uint8: how much of the detail each pixel gets
    wanted: np.ndarray  # [rows, columns] bool: the blocks to decode
    work: np.ndarray  # [rows + 2, columns + 2] steps to run; -1 where the code is zero
    slots: np.ndarray  # [columns + 2] the part of `codes` at which each column starts
    codes: np.ndarray  # a block of zeros, then a ring of columns
    peaks: np.ndarray  # one for each part of each slot in `codes`
    filters: np.ndarray  # transformed: the encoder, each step's inhibition, the decoder
    quantised: np.ndarray  # all but the encoder, in integers; or empty, for floats alone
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
    group: np.ndarray  # [GROUP, 2] those that are being multiplied
    gains: np.ndarray  # [GROUP] what undoes the scale of each block's spectra
    pixels: np.ndarray  # the tile's input, with a margin
    detail: np.ndarray  # [tile's height, tile's width, decoder's outputs in whole chunks]
    row: np.ndarray


@inlined
def _part(problem: Problem, row: int, column: int, part: int) -> int:
    return problem.slots[column + 1] + 3 * row + part


@inlined
def _values(problem: Problem, part: int) -> Pointer:
    return shifted(address(problem.codes), part * 16 * problem.thresholds.shape[1])


@inlined
def _code(problem: Problem, row: int, column: int, step: int) -> tuple[Pointer, float]:
    """The block's code after `step`, or after its last step if it stopped earlier; and its peak."""
    last = min(problem.work[row + 1, column + 1], step)
    part = 0 if last < 0 else _part(problem, row, column, last & 1)
    return _values(problem, part), address(problem.peaks)[part]


@inlined
def _codes(problem: Problem, row: int, column: int, step: int) -> tuple[tuple[Pointer, ...], float]:
    left, a = _code(problem, row, column - 1, step)
    middle, b = _code(problem, row, column, step)
    right, c = _code(problem, row, column + 1, step)
    return (left, middle, right), max(a, b, c)


@inlined
def _output_chunks(problem: Problem) -> int:
    return (problem.scale * problem.scale * problem.picture.shape[2] + CHUNK - 1) // CHUNK


@inlined
def _select(problem: Problem, scratch: Scratch, tile: Tile, stage: int) -> int:
    """List the tile's blocks that take part in the stage."""
    left, top, right, bottom = tile
    decoding, count = stage == len(problem.thresholds), 0
    for row in range(top, bottom):
        for column in range(left, right):
            if (
                problem.wanted[row, column]
                if decoding
                else problem.work[row + 1, column + 1] >= stage
            ):
                scratch.blocks[count, 0], scratch.blocks[count, 1] = row, column
                count += 1
    return count


@inlined
def _start(problem: Problem, products: Pointer, row: int, column: int) -> None:
    """z = relu(b + t), and b is kept for the later steps."""
    part, peak = _part(problem, row, column, 0), splat(0)
    code, b = _values(problem, part), _values(problem, part + 2)
    for atom in range(0, problem.thresholds.shape[1], WIDTH):
        at = (atom >> 4) * BLOCK_CHUNK + (atom & 15)
        threshold = load(address(problem.thresholds), atom)
        output_transform_into(shifted(b, at), 4 * CHUNK, CHUNK, products, atom, np.float32(1))
        for pixel in range(at, at + BLOCK_CHUNK, CHUNK):
            z = relu(load(b, pixel) + threshold)
            store(code, pixel, z)
            peak = larger(peak, z)
    problem.peaks[part] = largest_lane(peak)


@inlined
def _shrink_pixel(product: Lanes, gains: Gains, b: Pointer, code: Pointer, at: int) -> Lanes:
    (gain, threshold, intake, feedback), before = gains, load(b, at)
    z = relu(fma(gain, product, multiply_add(intake, before, threshold)))
    store(code, at, z)
    store(b, at, multiply_add(splat(gain) * feedback, product, before))
    return z


@inlined
def _shrink_row(products: Four, gains: Gains, b: Pointer, code: Pointer, at: int) -> Lanes:
    """Gives the largest of the four codes."""
    first = _shrink_pixel(products[0], gains, b, code, at)
    second = _shrink_pixel(products[1], gains, b, code, at + CHUNK)
    third = _shrink_pixel(products[2], gains, b, code, at + 2 * CHUNK)
    fourth = _shrink_pixel(products[3], gains, b, code, at + 3 * CHUNK)
    return larger(larger(first, second), larger(third, fourth))


@inlined
def _shrink(
    problem: Problem, products: Pointer, gain: float, row: int, column: int, step: int
) -> None:
    """With u = S * z: z = relu(u + intake b + t), and b gains feedback u."""
    part, atoms = _part(problem, row, column, 0), problem.thresholds.shape[1]
    code, b, peak = _values(problem, part + (step & 1)), _values(problem, part + 2), splat(0)
    for atom in range(0, atoms, WIDTH):
        at, index = (atom >> 4) * BLOCK_CHUNK + (atom & 15), (step - 1) * atoms + atom
        gains = (
            gain,
            load(address(problem.thresholds), index + atoms),
            load(address(problem.intake), index),
            load(address(problem.feedback), index),
        )
        first, third = output_transform(products, atom, 0)
        peak = larger(peak, _shrink_row(first, gains, b, code, at))
        peak = larger(peak, _shrink_row(third, gains, b, code, at + 8 * CHUNK))
        second, fourth = output_transform(products, atom, 1)
        peak = larger(peak, _shrink_row(second, gains, b, code, at + 4 * CHUNK))
        peak = larger(peak, _shrink_row(fourth, gains, b, code, at + 12 * CHUNK))
    problem.peaks[part + (step & 1)] = largest_lane(peak)


@inlined
def _encode(problem: Problem, scratch: Scratch, tile: Tile, count: int) -> None:
    left, top, right, bottom = tile
    channels, chunks = problem.picture.shape[2], problem.thresholds.shape[1] // CHUNK
    pixels, spectra = address(scratch.pixels), address(scratch.spectra)
    pitch = (4 * (right - left) + 2) * channels
    for y in range(4 * (bottom - top) + 2):
        read_row(
            problem.picture,
            4 * top - 1 + y,
            4 * left - 1,
            4 * right + 1,
            shifted(pixels, y * pitch),
        )
    for i in range((4 * (bottom - top) + 2) * pitch):
        pixels[i] -= np.float32(127.5)
    for first in range(0, count, GROUP):
        group = min(GROUP, count - first)
        for i in range(group):
            row, column = scratch.blocks[first + i, 0], scratch.blocks[first + i, 1]
            corner = shifted(pixels, 4 * ((row - top) * pitch + (column - left) * channels))
            transform_pixels(corner, pitch, channels, shifted(spectra, i * CHUNK))
        multiply_spectra(spectra, group, address(problem.filters), channels, chunks)
        for i in range(group):
            row, column = scratch.blocks[first + i, 0], scratch.blocks[first + i, 1]
            _start(problem, shifted(spectra, i * CHUNK), row, column)


@inlined
def _transform(
    problem: Problem, scratch: Scratch, block: int, index: int, step: int, integer: bool
) -> bool:
    """Make a listed block the group's block `index`, unless it is too large for integers."""
    row, column = scratch.blocks[block, 0], scratch.blocks[block, 1]
    above, a = _codes(problem, row - 1, column, step)
    level, b = _codes(problem, row, column, step)
    below, c = _codes(problem, row + 1, column, step)
    around, peak = (above, level, below), np.maximum(np.float32(max(a, b, c)), LEAST_PEAK)
    chunks, spectra = problem.thresholds.shape[1] // CHUNK, address(scratch.spectra)
    if not integer:
        transform_codes(around, chunks, spectra, index, None)
    elif peak <= LARGEST_PEAK:
        transform_codes(around, chunks, spectra, index, np.float32(1) / peak)
    else:
        return False
    scratch.group[index, 0], scratch.group[index, 1] = row, column
    scratch.gains[index] = peak if integer else np.float32(1)
    return True


@inlined
def _finish(
    problem: Problem, scratch: Scratch, tile: Tile, count: int, stage: int, integer: bool
) -> None:
    """Multiply the group's spectra, and shrink or decode them."""
    left, top, right, _ = tile
    atoms, decoding = problem.thresholds.shape[1], stage == len(problem.thresholds)
    spectra, outputs = (
        address(scratch.spectra),
        _output_chunks(problem) * CHUNK if decoding else atoms,
    )
    if integer:
        filters = shifted(address(problem.quantised), 36 * atoms * (stage - 1) * (atoms // 2 + 1))
        multiply_integer_spectra(spectra, count, filters, atoms, outputs // CHUNK)
    else:
        before = problem.picture.shape[2] + (stage - 1) * atoms
        filters = shifted(address(problem.filters), 36 * atoms * before)
        multiply_spectra(spectra, count, filters, atoms, outputs // CHUNK)
    pitch = 4 * (right - left) * outputs
    for i in range(count):
        row, column, gain = scratch.group[i, 0], scratch.group[i, 1], scratch.gains[i]
        products = shifted(spectra, i * CHUNK)
        if decoding:
            at = 4 * ((row - top) * pitch + (column - left) * outputs)
            for output in range(0, outputs, WIDTH):
                corner = shifted(address(scratch.detail), at + output)
                output_transform_into(corner, pitch, outputs, products, output, gain)
        else:
            _shrink(problem, products, gain, row, column, stage)


@inlined
def _convolve(problem: Problem, scratch: Scratch, tile: Tile, count: int, stage: int) -> None:
    """A shrinkage step, or the decoder: both convolve the codes. Integers take what they can."""
    integer, blocks = len(problem.quantised) > 0, scratch.blocks
    while count:
        members = left_over = 0
        for block in range(count):
            if _transform(problem, scratch, block, members, stage - 1, integer):
                members += 1
            else:
                blocks[left_over, 0], blocks[left_over, 1] = blocks[block, 0], blocks[block, 1]
                left_over += 1
            if members == GROUP or (members and block == count - 1):
                _finish(problem, scratch, tile, members, stage, integer)
                members = 0
        integer, count = False, left_over


@inlined
def _compose(problem: Problem, scratch: Scratch, tile: Tile) -> None:
    """out = bicubic(picture) + weight * detail, where the tile and `out` overlap."""
    scale, channels = problem.scale, problem.picture.shape[2]
    x0, y0, x1, y1 = 4 * tile[0], 4 * tile[1], 4 * tile[2], 4 * tile[3]
    left, right = (
        max(x0 * scale - problem.left, 0),
        min(x1 * scale - problem.left, problem.out.shape[1]),
    )
    top, bottom = (
        max(y0 * scale - problem.top, 0),
        min(y1 * scale - problem.top, problem.out.shape[0]),
    )
    if left >= right or top >= bottom:
        return
    row, widened = address(scratch.row), address(scratch.pixels)
    pitch = (right - left) * channels + CHUNK
    first_x, weights_x = problem.first_x[left:right], problem.weights_x[left:right]
    for y in range(problem.first_y[top], problem.first_y[bottom - 1] + 4):
        read_row(problem.picture, y, x0 - 2, x1 + 2, row)
        filter_across(
            row, x0 - 2, channels, first_x, weights_x, shifted(widened, (y - y0 + 2) * pitch)
        )
    outputs, run = _output_chunks(problem) * CHUNK, scale * channels
    inside = shifted(row, (left + problem.left - x0 * scale) * channels)
    for out_y in range(top, bottom):
        y = (out_y + problem.top) // scale
        phase = out_y + problem.top - y * scale
        detail = shifted(address(scratch.detail), (y - y0) * (x1 - x0) * outputs + phase * run)
        weight = shifted(address(problem.weight), y * problem.weight.shape[1] + x0)
        for x in range(x1 - x0):
            share = np.float32(weight[x]) * np.float32(1 / 255)
            for i in range(0, run, WIDTH):
                store(row, x * run + i, fma(share, load(detail, x * outputs + i), splat(0)))
        rows = shifted(widened, (problem.first_y[out_y] - y0 + 2) * pitch)
        add_down(rows, pitch, problem.weights_y[out_y], (right - left) * channels, inside)
        write_row(problem.out, out_y, left, right, inside, np.bool_(True))


@inlined
def run_stage(problem: Problem, scratch: Scratch, tile: Tile, stage: int) -> None:
    count = _select(problem, scratch, tile, stage)
    if count and stage == 0:
        _encode(problem, scratch, tile, count)
    elif count:
        _convolve(problem, scratch, tile, count, stage)
    if stage == len(problem.thresholds):
        _compose(problem, scratch, tile)
