"""The early-exit predictor's network, on a band of blocks. `exits` has its equations."""

import numpy as np

from foveate.compute.convolution import convolve_row
from foveate.compute.jit import inlined, kernel
from foveate.compute.lanes import (
    WIDTH,
    Pointer,
    address,
    load,
    relu,
    splat,
    store,
)
from foveate.image._rows import read_luma
from foveate.models.exit_predictor import FEATURES

NEARBY = 8  # blocks each way
_NO_BIAS = np.zeros(FEATURES, np.float32)


@inlined
def _probe(
    picture: np.ndarray, row: int, columns: int, probes: np.ndarray, lines: np.ndarray, out: Pointer
) -> None:
    """(1 + the mean size of each probe's answer) ^ 1/4 - 1, in each block of a row."""
    pitch, answers = lines.shape[1], address(lines[6])
    for y in range(6):
        read_luma(picture, 4 * row - 1 + y, 4 * columns, answers, address(lines[y]))
    for i in range(columns * FEATURES):
        out[i] = 0
    for y in range(4):
        convolve_row(
            address(lines[y]), pitch, np.intp(1), probes, address(_NO_BIAS), 4 * columns, answers
        )
        for column in range(columns):
            for lane in range(0, FEATURES, WIDTH):
                total = load(out, column * FEATURES + lane)
                for x in range(4 * column, 4 * column + 4):
                    answer = load(answers, x * FEATURES + lane)
                    total = total + relu(answer) + relu(splat(0) - answer)
                store(out, column * FEATURES + lane, total)
    for i in range(columns * FEATURES):
        out[i] = np.sqrt(np.sqrt(out[i] * np.float32(1 / 16) + np.float32(1))) - np.float32(1)


@kernel
def predict_errors(
    picture: np.ndarray,
    first: int,
    network: tuple[np.ndarray, np.ndarray, np.ndarray],
    errors: np.ndarray,
    lines: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Fill `errors`, [rows, columns, exits], for the rows of blocks from `first` on.

    `lines` is scratch, [6 + FEATURES, width + 2 RUN]. `planes` is zeros, [layers + 1, rows +
    2 layers, columns + RUN + 2, FEATURES].
    """
    (probes, layers, biases), (count, columns, exits) = network, errors.shape
    rows, reach, pitch = (picture.shape[0] + 3) // 4, len(layers), planes.shape[2] * FEATURES
    for layer in range(reach + 1):
        for y in range(layer, count + 2 * reach - layer):
            row, out = first - reach + y, address(planes[layer, y, 1])
            if row < 0 or row >= rows:
                continue
            if layer == 0:
                _probe(picture, row, columns, probes, lines, out)
                continue
            corner, sums = address(planes[layer - 1, y - 1]), address(lines)
            filters, bias = layers[layer - 1], address(_NO_BIAS)
            convolve_row(corner, pitch, np.intp(1), filters, bias, columns, sums)
            for at in range(0, columns * FEATURES, WIDTH):
                value = load(sums, at) + load(address(biases[layer - 1]), at % FEATURES)
                store(out, at, relu(value) if layer < reach else value)
    for y in range(count):
        for x in range(columns):
            for i in range(exits):
                errors[y, x, i] = np.exp(planes[reach, y + reach, x + 1, i])


@kernel
def choose_exits(
    errors: np.ndarray,
    exits: np.ndarray,
    price: float,
    unseen: float,
    depth: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`sums` is scratch, [columns]. Running sums would round by where the picture was cut."""
    (rows, columns), last = depth.shape, len(exits) - 1
    for y in range(rows):
        top, bottom = max(y - NEARBY, 0), min(y + NEARBY + 1, rows)
        for x in range(columns):
            sums[x] = errors[top, x, last]
        for row in range(top + 1, bottom):
            for x in range(columns):
                sums[x] += errors[row, x, last]
        for x in range(columns):
            left, right, total = max(x - NEARBY, 0), min(x + NEARBY + 1, columns), 0.0
            for column in range(left, right):
                total += sums[column]
            step = price / 100 * (total / ((bottom - top) * (right - left)) + unseen)
            best, least = last, step * exits[last]
            for i in range(last):
                cost = errors[y, x, i] + step * exits[i]
                if cost < least:
                    best, least = i, cost
            depth[y, x] = np.int32(exits[best])
