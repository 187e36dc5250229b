"""The loops behind `transformer`.

Tokens lie across the lanes, in panels: [panel, feature, PANEL tokens]. Sums over features or keys
then never cross lanes, and weights are read one at a time, just as they lie in their file.
"""

import numpy as np

from foveate.compute.functions import exponential, gelu, larger, quotient, root
from foveate.compute.jit import inlined, kernel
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
from foveate.compute.products import PANEL, TILE_ROWS, multiply_tile

EPSILON = 1e-6


@kernel
def apply_linear(weight: np.ndarray, bias: np.ndarray, tokens: np.ndarray, out: np.ndarray) -> None:
    """out = weight @ tokens + bias. The last tile overlaps the one before it."""
    (rows, depth), step = weight.shape, np.intp(PANEL)
    for start in range(0, rows, TILE_ROWS):
        row = min(start, rows - TILE_ROWS)
        matrix, offsets = shifted(address(weight), row * depth), shifted(address(bias), row)
        for panel in range(tokens.shape[0]):
            source = shifted(address(tokens), panel * depth * PANEL)
            target = shifted(address(out), (panel * rows + row) * PANEL)
            multiply_tile(matrix, depth, np.intp(1), depth, source, step, offsets, target, step)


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
    padded, one, step = keys.shape[1] * PANEL, np.intp(1), np.intp(PANEL)
    zeros = address(scratch)
    shares, scores = shifted(zeros, PANEL), shifted(zeros, 2 * PANEL)
    for head in range(0, depth, size):
        for panel in range(panels):
            at = (panel * depth + head) * PANEL
            query, target = shifted(address(queries), at), shifted(address(out), at)
            for start in range(0, count, TILE_ROWS):
                key = min(start, padded - TILE_ROWS)
                matrix = shifted(address(keys), head * padded + key)
                out_rows = shifted(scores, key * PANEL)
                multiply_tile(matrix, one, padded, size, query, step, zeros, out_rows, step)
            _exponentiate(scores, count, 1 / np.sqrt(size), shares)
            for start in range(0, size, TILE_ROWS):
                row = min(start, size - TILE_ROWS)
                matrix = shifted(address(values), (head + row) * padded)
                out_rows = shifted(target, row * PANEL)
                multiply_tile(matrix, padded, one, count, scores, step, zeros, out_rows, step)
            for lane in range(0, size * PANEL, WIDTH):
                store(target, lane, load(target, lane) * load(shares, lane % PANEL))
