"""A matrix product in which a row depends on its own row alone, which BLAS does not promise."""

import numpy as np

from foveate.compute.jit import inlined, kernel
from foveate.compute.lanes import WIDTH, Lanes, Pointer, address, fma, load, shifted, splat, store

TILE_ROWS = 6


@inlined
def _added(scalar: float, a: Lanes, b: Lanes, sums: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    return fma(scalar, a, sums[0]), fma(scalar, b, sums[1])


@inlined
def _put(out: Pointer, offset: int, sums: tuple[Lanes, Lanes]) -> None:
    store(out, offset, sums[0])
    store(out, offset + WIDTH, sums[1])


@kernel
def multiply(left: np.ndarray, right: np.ndarray, columns: int, out: np.ndarray) -> None:
    """out = left @ right, for the first `columns`, a multiple of two vectors.

    `left` may have more columns than `right` has rows; they are not read.
    """
    last, factors = len(left) - 1, address(left)
    pitch, step, out_pitch = left.shape[1], right.shape[1], out.shape[1]
    zero = splat(np.float32(0))
    for column in range(0, columns, 2 * WIDTH):
        panel, target = shifted(address(right), column), shifted(address(out), column)
        for r0 in range(0, len(left), TILE_ROWS):
            # Past the end, the last row is computed again.
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
            s0 = s1 = s2 = s3 = s4 = s5 = (zero, zero)
            for k in range(len(right)):
                a, b = load(panel, k * step), load(panel, k * step + WIDTH)
                s0 = _added(factors[r0 * pitch + k], a, b, s0)
                s1 = _added(factors[r1 * pitch + k], a, b, s1)
                s2 = _added(factors[r2 * pitch + k], a, b, s2)
                s3 = _added(factors[r3 * pitch + k], a, b, s3)
                s4 = _added(factors[r4 * pitch + k], a, b, s4)
                s5 = _added(factors[r5 * pitch + k], a, b, s5)
            _put(target, r0 * out_pitch, s0)
            _put(target, r1 * out_pitch, s1)
            _put(target, r2 * out_pitch, s2)
            _put(target, r3 * out_pitch, s3)
            _put(target, r4 * out_pitch, s4)
            _put(target, r5 * out_pitch, s5)
