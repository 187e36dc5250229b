"""The loops behind `transformer`, and the convolution that shares their matrix product.

Tokens lie across the lanes, in panels: [panel, feature, PANEL tokens]. Sums over features or keys
then never cross lanes, and weights are read one at a time, just as they lie in their file.
"""

from typing import Any

import numpy as np

from foveate.compute.jit import inlined, kernel, routine
from foveate.compute.lanes import (
    WIDTH,
    Pointer,
    address,
    fma,
    load,
    shifted,
    splat,
    store,
    store_each,
)
from foveate.subject._functions import exponential, gelu, larger, quotient, root

PANEL = 2 * WIDTH
ROWS = 6  # of a product at a time: twelve sums and three operands fill sixteen registers
EPSILON = 1e-6

Stride = Any  # never a literal 1, for which numba would compile the product again


@routine
def _tile(
    matrix: Pointer,
    down: Stride,
    along: Stride,
    depth: int,
    panel: Pointer,
    bias: Pointer,
    out: Pointer,
) -> None:
    """out[j] = bias[j] + sum over k of matrix[j * down + k * along] * panel[k], for ROWS rows."""
    a0 = a1 = splat(bias[0])
    b0 = b1 = splat(bias[1])
    c0 = c1 = splat(bias[2])
    d0 = d1 = splat(bias[3])
    e0 = e1 = splat(bias[4])
    f0 = f1 = splat(bias[5])
    for k in range(depth):
        left, right = load(panel, k * PANEL), load(panel, k * PANEL + WIDTH)
        w = shifted(matrix, k * along)
        a0, a1 = fma(w[0], left, a0), fma(w[0], right, a1)
        b0, b1 = fma(w[down], left, b0), fma(w[down], right, b1)
        c0, c1 = fma(w[2 * down], left, c0), fma(w[2 * down], right, c1)
        d0, d1 = fma(w[3 * down], left, d0), fma(w[3 * down], right, d1)
        e0, e1 = fma(w[4 * down], left, e0), fma(w[4 * down], right, e1)
        f0, f1 = fma(w[5 * down], left, f0), fma(w[5 * down], right, f1)
    store_each(out, WIDTH, (a0, a1, b0, b1, c0, c1, d0, d1, e0, e1, f0, f1))


@kernel
def multiply(weight: np.ndarray, bias: np.ndarray, tokens: np.ndarray, out: np.ndarray) -> None:
    """out = weight @ tokens + bias. The last tile overlaps the one before it."""
    rows, depth = weight.shape
    for start in range(0, rows, ROWS):
        row = min(start, rows - ROWS)
        matrix, offsets = shifted(address(weight), row * depth), shifted(address(bias), row)
        for panel in range(tokens.shape[0]):
            source = shifted(address(tokens), panel * depth * PANEL)
            target = shifted(address(out), (panel * rows + row) * PANEL)
            _tile(matrix, depth, np.intp(1), depth, source, offsets, target)


@kernel
def normalise(gain: np.ndarray, bias: np.ndarray, tokens: np.ndarray, out: np.ndarray) -> None:
    """Give each token's features zero mean and unit variance, and then a gain and a bias."""
    panels, depth, _ = tokens.shape
    for half in range(2 * panels):
        at = half // 2 * depth * PANEL + half % 2 * WIDTH
        source, target = shifted(address(tokens), at), shifted(address(out), at)
        total = squares = splat(0)
        for k in range(depth):
            total = total + load(source, k * PANEL)
        mean = splat(1 / depth) * total
        for k in range(depth):
            centred = load(source, k * PANEL) - mean
            squares = squares + centred * centred
        scale = quotient(splat(1), root(fma(1 / depth, squares, splat(EPSILON))))
        for k in range(depth):
            standard = (load(source, k * PANEL) - mean) * scale
            store(target, k * PANEL, fma(gain[k], standard, splat(bias[k])))


@kernel
def activate(tokens: np.ndarray) -> None:
    values = address(tokens)
    for at in range(0, tokens.size, WIDTH):
        store(values, at, gelu(load(values, at)))


@inlined
def _exponentiate(scores: Pointer, count: int, sharpness: float, shares: Pointer) -> None:
    """The numerators of a softmax over `count` rows, and in `shares` one over their sums."""
    top0, top1 = load(scores, 0), load(scores, WIDTH)
    for at in range(0, count * PANEL, PANEL):
        top0, top1 = larger(top0, load(scores, at)), larger(top1, load(scores, at + WIDTH))
    total0 = total1 = splat(0)
    for at in range(0, count * PANEL, PANEL):
        left = exponential(splat(sharpness) * (load(scores, at) - top0))
        right = exponential(splat(sharpness) * (load(scores, at + WIDTH) - top1))
        store_each(shifted(scores, at), WIDTH, (left, right))
        total0, total1 = total0 + left, total1 + right
    store_each(shares, WIDTH, (quotient(splat(1), total0), quotient(splat(1), total1)))


@kernel
def attend(
    queries: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    count: int,
    size: int,
    out: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """softmax(q . k / sqrt(size)) v over the first `count` tokens, in heads of `size` features.

    Keys and values are [feature, panel, PANEL]. `scratch` is [2 + all tokens, PANEL] zeros.
    """
    panels, depth, _ = queries.shape
    padded, one = keys.shape[1] * PANEL, np.intp(1)
    zeros = address(scratch)
    shares, scores = shifted(zeros, PANEL), shifted(zeros, 2 * PANEL)
    for head in range(0, depth, size):
        for panel in range(panels):
            at = (panel * depth + head) * PANEL
            query, target = shifted(address(queries), at), shifted(address(out), at)
            for start in range(0, count, ROWS):
                key = min(start, padded - ROWS)
                matrix = shifted(address(keys), head * padded + key)
                _tile(matrix, one, padded, size, query, zeros, shifted(scores, key * PANEL))
            _exponentiate(scores, count, 1 / np.sqrt(size), shares)
            for start in range(0, size, ROWS):
                row = min(start, size - ROWS)
                matrix = shifted(address(values), (head + row) * padded)
                _tile(matrix, padded, one, count, scores, zeros, shifted(target, row * PANEL))
            for lane in range(0, size * PANEL, WIDTH):
                store(target, lane, load(target, lane) * load(shares, lane % PANEL))


@kernel
def convolve(
    weight: np.ndarray,
    bias: np.ndarray,
    planes: np.ndarray,
    taps: np.ndarray,
    span: tuple[int, int],
    out: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """out[j, at] = bias[j] + sum over k of weight[j, k] * planes[taps[k] + at], for `at` in `span`.

    The span is whole panels. `scratch` is [ROWS + taps, PANEL].
    """
    rows, depth = weight.shape
    sums, source, target = address(scratch), address(planes), address(out)
    panel = shifted(sums, ROWS * PANEL)
    for at in range(span[0], span[1], PANEL):
        for k in range(depth):
            pair = load(source, taps[k] + at), load(source, taps[k] + at + WIDTH)
            store_each(shifted(panel, k * PANEL), WIDTH, pair)
        for start in range(0, rows, ROWS):
            row = min(start, rows - ROWS)
            matrix, offsets = shifted(address(weight), row * depth), shifted(address(bias), row)
            _tile(matrix, depth, np.intp(1), depth, panel, offsets, sums)
            for j in range(ROWS):
                pair = load(sums, j * PANEL), load(sums, j * PANEL + WIDTH)
                store_each(shifted(target, (row + j) * out.shape[1] + at), WIDTH, pair)
