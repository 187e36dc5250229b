"""One stage of the unrolled solver on a list of blocks, forwards and backwards, for training.

Arrays of blocks are [blocks, channels * 16], each row in `_winograd`'s layout. `around` is
[blocks, 9]: the rows that hold each block's 3x3 neighbourhood.
"""

import numpy as np

from foveate.compute.jit import inlined, kernel
from foveate.compute.lanes import (
    WIDTH,
    Pointer,
    address,
    load,
    multiply_add,
    relu,
    shifted,
    splat,
    store,
    where_positive,
)
from foveate.upscaling._adjoint import correlate, uncollect, unspread
from foveate.upscaling._winograd import (
    BLOCK_CHUNK,
    CHUNK,
    GROUP,
    Around,
    collect_into,
    multiply,
    spread_codes,
)


@inlined
def _row(blocks: np.ndarray, index: int) -> Pointer:
    return shifted(address(blocks), index * blocks.shape[1])


@inlined
def _around(blocks: np.ndarray, nine: np.ndarray) -> Around:
    return (
        (_row(blocks, nine[0]), _row(blocks, nine[1]), _row(blocks, nine[2])),
        (_row(blocks, nine[3]), _row(blocks, nine[4]), _row(blocks, nine[5])),
        (_row(blocks, nine[6]), _row(blocks, nine[7]), _row(blocks, nine[8])),
    )


@kernel
def convolve(
    codes: np.ndarray, around: np.ndarray, filters: np.ndarray, out: np.ndarray, scratch: np.ndarray
) -> None:
    atoms, outputs, spectra = codes.shape[1] // 16, out.shape[1] // 16, address(scratch)
    for first in range(0, len(around), GROUP):
        group = min(GROUP, len(around) - first)
        for i in range(group):
            nine = _around(codes, around[first + i])
            spread_codes(nine, atoms // CHUNK, shifted(spectra, i * CHUNK))
        multiply(spectra, group, address(filters), atoms, outputs // CHUNK)
        for i in range(group):
            for output in range(0, outputs, WIDTH):
                corner = shifted(_row(out, first + i), (output >> 4) * BLOCK_CHUNK + (output & 15))
                collect_into(corner, 4 * CHUNK, CHUNK, shifted(spectra, i * CHUNK), output)


@kernel
def convolve_back(
    codes: np.ndarray,
    around: np.ndarray,
    transposed: np.ndarray,
    slopes: np.ndarray,
    owners: np.ndarray,
    code_slopes: np.ndarray,
    filter_slopes: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """From the slopes at `convolve`'s result, add those at its filters and at its codes.

    `owners` is to `code_slopes` what `around` is to `codes`. `scratch` has room for two spectra.
    """
    atoms, outputs = codes.shape[1] // 16, slopes.shape[1] // 16
    spectra, products = _row(scratch, 0), _row(scratch, 1)
    for first in range(0, len(around), GROUP):
        group = min(GROUP, len(around) - first)
        for i in range(group):
            nine = _around(codes, around[first + i])
            spread_codes(nine, atoms // CHUNK, shifted(spectra, i * CHUNK))
            uncollect(_row(slopes, first + i), outputs // CHUNK, shifted(products, i * CHUNK))
        correlate(spectra, products, group, atoms, outputs // CHUNK, address(filter_slopes))
        multiply(products, group, address(transposed), outputs, atoms // CHUNK)
        for i in range(group):
            nine = _around(code_slopes, owners[first + i])
            unspread(shifted(products, i * CHUNK), atoms // CHUNK, nine)


@kernel
def shrink(
    u: np.ndarray, blocks: np.ndarray, gains: np.ndarray, b: np.ndarray, z: np.ndarray
) -> None:
    """z = relu(u + intake b + t), and b gains feedback u.

    `blocks` is [blocks, 2]: each one's row in `b`, and in `gains`, which holds t, intake, feedback.
    """
    atoms = gains.shape[1] // 3
    for i in range(len(blocks)):
        heard, kept, code = _row(u, i), _row(b, blocks[i, 0]), _row(z, i)
        for atom in range(0, atoms, WIDTH):
            gain = shifted(_row(gains, blocks[i, 1]), atom)
            threshold, intake, feedback = load(gain, 0), load(gain, atoms), load(gain, 2 * atoms)
            first = (atom >> 4) * BLOCK_CHUNK + (atom & 15)
            for at in range(first, first + BLOCK_CHUNK, CHUNK):
                value, before = load(heard, at), load(kept, at)
                store(code, at, relu(value + multiply_add(intake, before, threshold)))
                store(kept, at, multiply_add(feedback, value, before))


@kernel
def shrink_back(
    u: np.ndarray,
    blocks: np.ndarray,
    gains: np.ndarray,
    b: np.ndarray,
    z: np.ndarray,
    gain_slopes: np.ndarray,
    b_slopes: np.ndarray,
    code_slopes: np.ndarray,
) -> None:
    """Undo `shrink`: b is as it was before, u becomes the slope at u, and the codes' are spent."""
    atoms = gains.shape[1] // 3
    for i in range(len(blocks)):
        heard, kept, code = _row(u, i), _row(b, blocks[i, 0]), _row(z, i)
        at_b, at_code = _row(b_slopes, blocks[i, 0]), _row(code_slopes, blocks[i, 0])
        for atom in range(0, atoms, WIDTH):
            gain = shifted(_row(gains, blocks[i, 1]), atom)
            sums = shifted(_row(gain_slopes, blocks[i, 1]), atom)
            intake, feedback = load(gain, atoms), load(gain, 2 * atoms)
            at_t, at_intake, at_feedback = load(sums, 0), load(sums, atoms), load(sums, 2 * atoms)
            first = (atom >> 4) * BLOCK_CHUNK + (atom & 15)
            for at in range(first, first + BLOCK_CHUNK, CHUNK):
                value, later = load(heard, at), load(at_b, at)
                before = load(kept, at) - feedback * value
                slope = where_positive(load(code, at), load(at_code, at))
                at_t = at_t + slope
                at_intake = multiply_add(slope, before, at_intake)
                at_feedback = multiply_add(later, value, at_feedback)
                store(kept, at, before)
                store(heard, at, multiply_add(feedback, later, slope))
                store(at_b, at, multiply_add(intake, slope, later))
                store(at_code, at, splat(0))
            store(sums, 0, at_t)
            store(sums, atoms, at_intake)
            store(sums, 2 * atoms, at_feedback)
