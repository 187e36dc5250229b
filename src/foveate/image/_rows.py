"""Rows of pixels: reading and writing any sample type as floats in 0..255, and filtering them.

A picture reaches a kernel as its bytes, [height, width, channels, bytes per sample], so that one
compiled kernel serves uint8, uint16 and float32.
"""

import numpy as np

from foveate.compute.jit import inlined, kernel, routine
from foveate.compute.lanes import (
    WIDTH,
    Pointer,
    address,
    fma,
    load,
    recast,
    shifted,
    splat,
    store,
)
from foveate.image.colour import LUMA

F32 = np.float32
RED, GREEN, BLUE = LUMA


def as_bytes(picture: np.ndarray) -> np.ndarray:
    """The form in which kernels take a C-contiguous [height, width, channels] picture."""
    view = picture.view(np.uint8).reshape(*picture.shape, picture.itemsize)
    view.flags.writeable = False  # numba would compile writable and read-only arrays apart
    return view


@inlined
def _sample(picture: np.ndarray, y: int, x: int) -> Pointer:
    _, width, channels, size = picture.shape
    return shifted(address(picture), (y * width + x) * channels * size)


@routine
def read_row(picture: np.ndarray, y: int, left: int, right: int, row: Pointer) -> None:
    """Pixels left..right of row y, with the edge repeated beyond the picture."""
    height, width, channels, size = picture.shape
    first = min(max(left, 0), width - 1)
    count = (min(max(right, first + 1), width) - first) * channels
    source = _sample(picture, min(max(y, 0), height - 1), first)
    start = max(first - left, 0) * channels
    inside = shifted(row, start)
    if size == 1:
        for i in range(count):
            inside[i] = F32(source[i])
    elif size == 2:
        for i in range(count):
            inside[i] = F32(recast(source, np.uint16)[i]) / F32(257)
    else:
        for i in range(count):
            inside[i] = recast(source, np.float32)[i] * F32(255)
    for i in range(start - 1, -1, -1):
        row[i] = row[i + channels]
    for i in range(start + count, (right - left) * channels):
        row[i] = row[i - channels]


@routine
def read_luma(picture: np.ndarray, y: int, width: int, scratch: Pointer, luma: Pointer) -> None:
    """Pixels -1..width + 1 of row y. `scratch` has room for them in colour."""
    if picture.shape[2] == 1:
        read_row(picture, y, -1, width + 1, luma)
    else:
        read_row(picture, y, -1, width + 1, scratch)
        for x in range(width + 2):
            luma[x] = RED * scratch[3 * x] + GREEN * scratch[3 * x + 1] + BLUE * scratch[3 * x + 2]


@inlined
def _clamped(value: np.float32) -> np.float32:
    value = value if value > F32(0) else F32(0)
    return value if value < F32(255) else F32(255)


@routine
def write_row(
    picture: np.ndarray, y: int, left: int, right: int, row: Pointer, clamp: np.bool_
) -> None:
    """Round a row into pixels left..right of row y. Without `clamp`, floats keep any value."""
    target, size = _sample(picture, y, left), picture.shape[3]
    count = (right - left) * picture.shape[2]
    if size == 1:
        for i in range(count):
            target[i] = np.int32(_clamped(row[i]) + F32(0.5))
    elif size == 2:
        for i in range(count):
            recast(target, np.uint16)[i] = np.int32(_clamped(row[i]) * F32(257) + F32(0.5))
    else:
        for i in range(count):
            recast(target, np.float32)[i] = (_clamped(row[i]) if clamp else row[i]) / F32(255)


@routine
def filter_across(
    row: Pointer, left: int, channels: int, first: np.ndarray, weights: np.ndarray, out: Pointer
) -> None:
    """out[x] = sum over k of weights[x, k] * row[first[x] + k - left].

    A vector holds one pixel; its spare lanes are overwritten by the next pixel.
    """
    taps = weights.shape[1]
    for x in range(len(first)):
        source, weight = (
            shifted(row, (first[x] - left) * channels),
            shifted(address(weights), x * taps),
        )
        total = splat(0)
        for k in range(0, taps, 2):
            total = fma(weight[k], load(source, k * channels), total)
            total = fma(weight[k + 1], load(source, (k + 1) * channels), total)
        store(out, x * channels, total)


@routine
def add_down(rows: Pointer, pitch: int, weights: np.ndarray, count: int, out: Pointer) -> None:
    """out[i] += sum over k of weights[k] * rows[k * pitch + i], for i below `count`."""
    weight = address(weights)
    for i in range(0, count, WIDTH):
        total = load(out, i)
        for k in range(0, len(weights), 2):
            total = fma(weight[k], load(rows, k * pitch + i), total)
            total = fma(weight[k + 1], load(rows, (k + 1) * pitch + i), total)
        store(out, i, total)


@kernel
def resample_rows(
    picture: np.ndarray,
    across: tuple[np.ndarray, np.ndarray],
    down: tuple[np.ndarray, np.ndarray],
    out: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Separable filtering. `rows` is scratch: one for each source row, and one to read into."""
    (first_x, weights_x), (first_y, weights_y) = across, down
    width, channels = out.shape[1:3]
    left, right = first_x[0], first_x[-1] + weights_x.shape[1]
    top, bottom = first_y[0], first_y[-1] + weights_y.shape[1]
    pitch = width * channels + 16
    filtered = address(rows)
    row = shifted(filtered, (bottom - top) * pitch)
    for y in range(top, bottom):
        read_row(picture, y, left, right, row)
        filter_across(row, left, channels, first_x, weights_x, shifted(filtered, (y - top) * pitch))
    for y in range(len(first_y)):
        for i in range(pitch):
            row[i] = 0
        add_down(
            shifted(filtered, (first_y[y] - top) * pitch),
            pitch,
            weights_y[y],
            width * channels,
            row,
        )
        write_row(out, y, 0, width, row, np.bool_(False))
