"""3x3 convolution of 4x4 blocks by Winograd's F(4x4, 3x3) (Lavin and Gray 2016).

    Y = At [ sum over inputs of (G g Gt) * (Bt d B) ] A

The input transform applies Bt, `_products` takes the 36 matrix products, and the output
transform applies At. Channels come in chunks of 16, one cache line, so that every stride is a
constant whatever the atom count:

    block     [chunk, 16 pixels, 16]
    spectra   [chunk, 1 + 36 planes, GROUP blocks, 16]    products overwrite the plane before
    filters   [36 planes, output chunk, input, 16]

Spectra and filters may be 16-bit integers, of which a pair takes the place of a float. A block's
spectra are then scaled by the largest code around it, so that no picture can overflow them:

    spectra   [chunk, 38 halves of a plane + 36 halves, GROUP blocks, 8 pairs]
    filters   [36 planes, output chunk, pair of inputs + 1, 16]    the last line scales the sums
"""

from typing import Any

import numpy as np

from foveate.compute.integers import LARGEST, store_rounded
from foveate.compute.jit import inlined
from foveate.compute.lanes import WIDTH, Lanes, Pointer, fma, load, shifted, splat, store_each

CHUNK = 16
BLOCK_CHUNK = 16 * CHUNK
GROUP = 24  # blocks that are multiplied together; their spectra stay in the second-level cache
PLANE = (GROUP + 1) * CHUNK  # an odd number of cache lines, so that planes do not evict each other
SPECTRA_CHUNK = 37 * PLANE
INTEGERS = 19 * PLANE  # where they start; no product overwrites one that is yet to be multiplied

_G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
FILTER_TRANSFORM = np.kron(_G, _G)
_BT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
# What brings each plane within 16 bits, for any codes from 0 to 1.
_RANGES = np.maximum(*((sign * np.kron(_BT, _BT)).clip(0).sum(1) for sign in (1, -1)))
_PLANE_SCALES = ((LARGEST - 1) / _RANGES).astype(np.float32)
Around = tuple[tuple[Pointer, Pointer, Pointer], ...]
Four = tuple[Lanes, Lanes, Lanes, Lanes]
Six = tuple[Lanes, Lanes, Lanes, Lanes, Lanes, Lanes]


def transformed(filters: np.ndarray) -> np.ndarray:
    """[outputs, inputs, 3, 3] as the flat layout above, with the outputs padded to whole chunks."""
    outputs, inputs = filters.shape[:2]
    padded = np.zeros((-(-outputs // CHUNK) * CHUNK, inputs, 9))
    padded[:outputs] = filters.reshape(outputs, inputs, 9)
    by_tap = padded.reshape(-1, CHUNK, inputs, 9).transpose(3, 0, 2, 1).reshape(9, -1)
    return np.einsum("pt,tn->pn", FILTER_TRANSFORM, by_tap).astype(np.float32).ravel()


def quantised(filters: np.ndarray, inputs: int) -> np.ndarray:
    """Transformed filters as integers. An output's sum to under 2^16, so products fit 2^31."""
    planes = filters.reshape(36, -1, inputs, CHUNK)
    sums, peaks = abs(planes).sum(2, keepdims=True), abs(planes).max(2, keepdims=True)
    unit = np.maximum(sums / (2**16 - inputs), peaks / (LARGEST - 1)) + 1e-30
    pairs = np.rint(planes / unit).astype(np.int16).reshape(36, -1, inputs // 2, 2, CHUNK)
    lines = np.ascontiguousarray(pairs.swapaxes(3, 4)).view(np.int32)[..., 0]
    scales = (unit / _PLANE_SCALES[:, None, None, None]).astype(np.float32)
    return np.concatenate([lines, scales.view(np.int32)], 2).view(np.float32).ravel()


@inlined
def load_six(source: Pointer, at: int, step: int) -> Six:
    return (
        load(source, at),
        load(source, at + step),
        load(source, at + 2 * step),
        load(source, at + 3 * step),
        load(source, at + 4 * step),
        load(source, at + 5 * step),
    )


@inlined
def _input_1d(d: Six) -> Six:
    d0, d1, d2, d3, d4, d5 = d
    p, q, r, s = fma(-4, d2, d4), fma(-4, d1, d3), d4 - d2, d3 - d1
    return fma(4, d0 - d2, r), p + q, p - q, fma(2, s, r), fma(-2, s, r), fma(-4, s, d5 - d3)


@inlined
def _input_column(rows: tuple[Six, ...], x: int, spectra: Pointer, scale: float | None) -> None:
    a, b, c, d, e, f = rows
    column = _input_1d((a[x], b[x], c[x], d[x], e[x], f[x]))
    if scale is None:
        store_each(shifted(spectra, (1 + x) * PLANE), 6 * PLANE, column)
    else:
        for y in range(6):
            plane = 6 * y + x
            store_rounded(spectra, plane * (PLANE // 2), column[y], scale * _PLANE_SCALES[plane])


@inlined
def _input_line(three: tuple[Pointer, ...], at: int) -> Six:
    """A row of a block, between the nearest pixels of the blocks to its left and right."""
    left, middle, right = three
    return _input_1d(
        (
            load(left, at + 3 * CHUNK),
            load(middle, at),
            load(middle, at + CHUNK),
            load(middle, at + 2 * CHUNK),
            load(middle, at + 3 * CHUNK),
            load(right, at),
        )
    )


@inlined
def _input_columns(
    around: Around, at: int, columns: tuple[int, int], spectra: Pointer, scale: float | None
) -> None:
    """Two columns that share their sums: twelve live vectors fit the registers, and 36 do not."""
    above, level, below = around
    rows = (
        _input_line(above, at + 12 * CHUNK),
        _input_line(level, at),
        _input_line(level, at + 4 * CHUNK),
        _input_line(level, at + 8 * CHUNK),
        _input_line(level, at + 12 * CHUNK),
        _input_line(below, at),
    )
    _input_column(rows, columns[0], spectra, scale)
    _input_column(rows, columns[1], spectra, scale)


@inlined
def transform_codes(
    around: Around, chunks: int, spectra: Pointer, index: int, scale: float | None
) -> None:
    """Transform the block in the middle of three rows of three, as the group's block `index`.

    Given a `scale` that brings their codes within 0..1, the spectra are integers.
    """
    for chunk in range(chunks):
        for lane in range(0, CHUNK, WIDTH):
            at, place = chunk * BLOCK_CHUNK + lane, index * CHUNK + lane
            place = place if scale is None else INTEGERS + place // 2
            target = shifted(spectra, chunk * SPECTRA_CHUNK + place)
            _input_columns(around, at, (0, 5), target, scale)
            _input_columns(around, at, (1, 2), target, scale)
            _input_columns(around, at, (3, 4), target, scale)


@inlined
def transform_pixels(corner: Pointer, pitch: int, channels: int, spectra: Pointer) -> None:
    """Transform 6x6 interleaved pixels. Lanes past `channels` are never multiplied."""
    rows = (
        _input_1d(load_six(corner, 0, channels)),
        _input_1d(load_six(corner, pitch, channels)),
        _input_1d(load_six(corner, 2 * pitch, channels)),
        _input_1d(load_six(corner, 3 * pitch, channels)),
        _input_1d(load_six(corner, 4 * pitch, channels)),
        _input_1d(load_six(corner, 5 * pitch, channels)),
    )
    for x in range(6):
        _input_column(rows, x, spectra, None)


@inlined
def _output_1d(m: Six) -> Four:
    m0, m1, m2, m3, m4, m5 = m
    p, q, r, s = m1 + m2, m1 - m2, m3 + m4, m3 - m4
    return m0 + p + r, fma(2, s, q), fma(4, r, p), fma(8, s, q) + m5


@inlined
def output_transform(products: Pointer, channel: int, y: int) -> tuple[Four, Four]:
    """One vector of channels at the pixels of rows y and y + 2, which share their sums."""
    at = (channel >> 4) * SPECTRA_CHUNK + (channel & 15)
    a = _output_1d(load_six(products, at, 6 * PLANE))
    b = _output_1d(load_six(products, at + PLANE, 6 * PLANE))
    c = _output_1d(load_six(products, at + 2 * PLANE, 6 * PLANE))
    d = _output_1d(load_six(products, at + 3 * PLANE, 6 * PLANE))
    e = _output_1d(load_six(products, at + 4 * PLANE, 6 * PLANE))
    f = _output_1d(load_six(products, at + 5 * PLANE, 6 * PLANE))
    z = y + 2
    return _output_1d((a[y], b[y], c[y], d[y], e[y], f[y])), _output_1d(
        (a[z], b[z], c[z], d[z], e[z], f[z])
    )


@inlined
def _times(gain: Any, row: Four) -> Four:
    return splat(gain) * row[0], splat(gain) * row[1], splat(gain) * row[2], splat(gain) * row[3]


@inlined
def output_transform_into(
    corner: Pointer, pitch: int, step: int, products: Pointer, channel: int, gain: Any
) -> None:
    first, third = output_transform(products, channel, 0)
    store_each(corner, step, _times(gain, first))
    store_each(shifted(corner, 2 * pitch), step, _times(gain, third))
    second, fourth = output_transform(products, channel, 1)
    store_each(shifted(corner, pitch), step, _times(gain, second))
    store_each(shifted(corner, 3 * pitch), step, _times(gain, fourth))
