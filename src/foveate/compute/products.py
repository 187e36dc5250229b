"""The matrix product of the lasso and the transformer.

A row of the result depends on its own row alone, to the bit, which BLAS does not promise.
"""

from typing import Any

import numpy as np

from foveate.compute.jit import kernel, routine
from foveate.compute.lanes import WIDTH, Pointer, address, fma, load, shifted, splat, store_each

PANEL = 2 * WIDTH  # the columns of a tile
TILE_ROWS = 6  # twelve sums and three operands fill sixteen registers
NO_BIAS = np.zeros(TILE_ROWS, np.float32)

Stride = Any  # never a literal number, for which numba would compile the product again


@routine
def multiply_tile(
    left: Pointer,
    down: Stride,
    along: Stride,
    depth: int,
    right: Pointer,
    step: Stride,
    bias: Pointer,
    out: Pointer,
    pitch: Stride,
) -> None:
    """out[j pitch] = bias[j] + sum over k of left[j down + k along] * right[k step].

    That is for TILE_ROWS values of j. A row of `right` or `out` has PANEL values.
    """
    a0 = a1 = splat(bias[0])
    b0 = b1 = splat(bias[1])
    c0 = c1 = splat(bias[2])
    d0 = d1 = splat(bias[3])
    e0 = e1 = splat(bias[4])
    f0 = f1 = splat(bias[5])
    for k in range(depth):
        low, high = load(right, k * step), load(right, k * step + WIDTH)
        w = shifted(left, k * along)
        a0, a1 = fma(w[0], low, a0), fma(w[0], high, a1)
        b0, b1 = fma(w[down], low, b0), fma(w[down], high, b1)
        c0, c1 = fma(w[2 * down], low, c0), fma(w[2 * down], high, c1)
        d0, d1 = fma(w[3 * down], low, d0), fma(w[3 * down], high, d1)
        e0, e1 = fma(w[4 * down], low, e0), fma(w[4 * down], high, e1)
        f0, f1 = fma(w[5 * down], low, f0), fma(w[5 * down], high, f1)
    store_each(out, pitch, (a0, b0, c0, d0, e0, f0))
    store_each(shifted(out, WIDTH), pitch, (a1, b1, c1, d1, e1, f1))


@kernel
def multiply(left: np.ndarray, right: np.ndarray, columns: int, out: np.ndarray) -> None:
    """out = left @ right, for the first `columns`, a multiple of PANEL.

    `left` may have more columns than `right` has rows; they are not read.
    """
    # The last tile overlaps the one before. With too few rows, each is a tile of six copies.
    rows = TILE_ROWS if len(left) >= TILE_ROWS else 1
    down, pitch = left.shape[1] * (rows > 1), out.shape[1] * (rows > 1)
    depth, step, bias = len(right), right.shape[1], address(NO_BIAS)
    for column in range(0, columns, PANEL):
        panel = shifted(address(right), column)
        for start in range(0, len(left), rows):
            row = min(start, len(left) - rows)
            factors, target = address(left[row]), shifted(address(out[row]), column)
            multiply_tile(factors, down, np.intp(1), depth, panel, step, bias, target, pitch)
