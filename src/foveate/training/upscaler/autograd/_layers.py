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
from foveate.training.upscaler.autograd._adjoint import (
    correlate,
    input_transform_back,
    output_transform_back,
)
from foveate.upscalers.lista._products import multiply_spectra
from foveate.upscalers.lista._winograd import (
    BLOCK_CHUNK,
    CHUNK,
    GROUP,
    Around,
    output_transform_into,
    transform_codes,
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
def convolve_blocks(
    codes: np.ndarray, around: np.ndarray, filters: np.ndarray, out: np.ndarray, scratch: np.ndarray
) -> None:
    atoms, outputs, spectra = codes.shape[1] // 16, out.shape[1] // 16, address(scratch)
    for first in range(0, len(around), GROUP):
        group = min(GROUP, len(around) - first)
        for i in range(group):
            nine = _around(codes, around[first + i])
            transform_codes(nine, atoms // CHUNK, spectra, i, None)
        multiply_spectra(spectra, group, address(filters), atoms, outputs // CHUNK)
        for i in range(group):
            for output in range(0, outputs, WIDTH):
                corner = shifted(_row(out, first + i), (output >> 4) * BLOCK_CHUNK + (output & 15))
                output_transform_into(
                    corner, 4 * CHUNK, CHUNK, shifted(spectra, i * CHUNK), output, np.float32(1)
                )


@kernel
def convolve_back(
    codes: np.ndarray,
    around: np.ndarray,
    transposed: np.ndarray,
    gradients: np.ndarray,
    owners: np.ndarray,
    code_gradients: np.ndarray,
    filter_gradients: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """From the gradients at `convolve_blocks`'s result, add those at its filters and at its codes.

    `owners` is to `code_gradients` what `around` is to `codes`. `scratch` has room for two spectra.
    """
    atoms, outputs = codes.shape[1] // 16, gradients.shape[1] // 16
    spectra, products = _row(scratch, 0), _row(scratch, 1)
    for first in range(0, len(around), GROUP):
        group = min(GROUP, len(around) - first)
        for i in range(group):
            nine = _around(codes, around[first + i])
            transform_codes(nine, atoms // CHUNK, spectra, i, None)
            output_transform_back(
                _row(gradients, first + i), outputs // CHUNK, shifted(products, i * CHUNK)
            )
        correlate(spectra, products, group, atoms, outputs // CHUNK, address(filter_gradients))
        multiply_spectra(products, group, address(transposed), outputs, atoms // CHUNK)
        for i in range(group):
            nine = _around(code_gradients, owners[first + i])
            input_transform_back(shifted(products, i * CHUNK), atoms // CHUNK, nine)


@kernel
def shrink(
    u: np.ndarray, blocks: np.ndarray, gains: np.ndarray, b: np.ndarray, z: np.ndarray
) -> None:
    """z = relu(u + intake b + t), and b gains feedback u.

    `blocks` is [blocks, 2]: each one's row in `b`, and in `gains`, which holds t, intake, feedback.
    """
    atoms = gains.shape[1] // 3
    for i in range(len(blocks)):
        inhibited, kept, code = _row(u, i), _row(b, blocks[i, 0]), _row(z, i)
        for atom in range(0, atoms, WIDTH):
            gain = shifted(_row(gains, blocks[i, 1]), atom)
            threshold, intake, feedback = load(gain, 0), load(gain, atoms), load(gain, 2 * atoms)
            first = (atom >> 4) * BLOCK_CHUNK + (atom & 15)
            for at in range(first, first + BLOCK_CHUNK, CHUNK):
                value, before = load(inhibited, at), load(kept, at)
                store(code, at, relu(value + multiply_add(intake, before, threshold)))
                store(kept, at, multiply_add(feedback, value, before))


@kernel
def shrink_back(
    u: np.ndarray,
    blocks: np.ndarray,
    gains: np.ndarray,
    b: np.ndarray,
    z: np.ndarray,
    gain_gradients: np.ndarray,
    b_gradients: np.ndarray,
    code_gradients: np.ndarray,
) -> None:
    """Undo `shrink`: b is restored, u becomes its own gradient, and the codes' are zeroed."""
    atoms = gains.shape[1] // 3
    for i in range(len(blocks)):
        inhibited, kept, code = _row(u, i), _row(b, blocks[i, 0]), _row(z, i)
        at_b, at_code = _row(b_gradients, blocks[i, 0]), _row(code_gradients, blocks[i, 0])
        for atom in range(0, atoms, WIDTH):
            gain = shifted(_row(gains, blocks[i, 1]), atom)
            sums = shifted(_row(gain_gradients, blocks[i, 1]), atom)
            intake, feedback = load(gain, atoms), load(gain, 2 * atoms)
            at_t, at_intake, at_feedback = load(sums, 0), load(sums, atoms), load(sums, 2 * atoms)
            first = (atom >> 4) * BLOCK_CHUNK + (atom & 15)
            for at in range(first, first + BLOCK_CHUNK, CHUNK):
                value, later = load(inhibited, at), load(at_b, at)
                before = load(kept, at) - feedback * value
                gradient = where_positive(load(code, at), load(at_code, at))
                at_t = at_t + gradient
                at_intake = multiply_add(gradient, before, at_intake)
                at_feedback = multiply_add(later, value, at_feedback)
                store(kept, at, before)
                store(inhibited, at, multiply_add(feedback, later, gradient))
                store(at_b, at, multiply_add(intake, gradient, later))
                store(at_code, at, splat(0))
            store(sums, 0, at_t)
            store(sums, atoms, at_intake)
            store(sums, 2 * atoms, at_feedback)
