"""Direct convolution, for the small networks: the estimator, the exit predictor and the head.

Pictures are [y, x, channels]. Filters are [y, x, inputs, outputs], with outputs in whole vectors.
"""

import numpy as np

from foveate.compute.jit import kernel, routine
from foveate.compute.lanes import WIDTH, Pointer, address, fma, load, shifted, store_each
from foveate.compute.products import Stride
from foveate.compute.workers import Workers

RUN = 8  # pixels that are filtered together, so that their sums keep the multipliers busy
_WIDEST_VECTOR = 16


@routine
def convolve_row(
    corner: Pointer,
    pitch: int,
    stride: Stride,
    filters: np.ndarray,
    bias: Pointer,
    count: int,
    out: Pointer,
) -> None:
    """`count` pixels of a row, and on to the end of their last run. Rows are `pitch` apart."""
    height, width, inputs, outputs = filters.shape
    step, taps = stride * inputs, width * inputs
    for first in range(0, count, RUN):
        for lane in range(0, outputs, WIDTH):
            a = b = c = d = e = f = g = h = load(bias, lane)
            for y in range(height):
                for i in range(taps):
                    weight = load(address(filters), (y * taps + i) * outputs + lane)
                    v = shifted(corner, y * pitch + first * step + i)
                    a, b = fma(v[0], weight, a), fma(v[step], weight, b)
                    c, d = fma(v[2 * step], weight, c), fma(v[3 * step], weight, d)
                    e, f = fma(v[4 * step], weight, e), fma(v[5 * step], weight, f)
                    g, h = fma(v[6 * step], weight, g), fma(v[7 * step], weight, h)
            store_each(shifted(out, first * outputs + lane), outputs, (a, b, c, d, e, f, g, h))


@kernel
def _convolve(
    source: np.ndarray, filters: np.ndarray, bias: np.ndarray, stride: int, out: np.ndarray
) -> None:
    pitch = source.shape[2] * source.shape[3]
    for picture in range(len(out)):
        for y in range(out.shape[1]):
            corner, row = address(source[picture, y * stride]), address(out[picture, y])
            convolve_row(corner, pitch, stride, filters, address(bias), out.shape[2], row)


def convolve(
    pictures: np.ndarray,
    filters: np.ndarray,
    bias: np.ndarray,
    workers: Workers,
    *,
    stride: int = 1,
    padding: int = 0,
) -> np.ndarray:
    """Correlate [pictures, y, x, inputs], with `padding` zeros around each, and add the bias."""
    side, outputs = len(filters), len(bias)
    count, height, width, inputs = pictures.shape
    rows, columns = ((length + 2 * padding - side) // stride + 1 for length in (height, width))
    shape = count, height + 2 * padding, width + 2 * padding + stride * (-columns % RUN), inputs
    source = np.zeros(shape, np.float32)
    source[:, padding : padding + height, padding : padding + width] = pictures
    spare = -outputs % _WIDEST_VECTOR
    if spare:
        filters, bias = np.pad(filters, [(0, 0)] * 3 + [(0, spare)]), np.pad(bias, (0, spare))
    filters = np.ascontiguousarray(filters)
    out = np.empty((count, rows, columns + -columns % RUN, outputs + spare), np.float32)
    if workers.threads == 1 or count > 1:
        _convolve(source, filters, bias, stride, out)
    else:
        band = -(-rows // workers.threads)
        workers.each(
            lambda y: _convolve(
                source[:, y * stride :], filters, bias, stride, out[:, y : y + band]
            ),
            range(0, rows, band),
        )
    return out[:, :, :columns, :outputs]
