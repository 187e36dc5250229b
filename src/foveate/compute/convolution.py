"""Direct convolution, for the small networks: the estimator and the exit predictor.

Pictures are [y, x, channels]. Filters are [y, x, inputs, outputs], with outputs in whole vectors.
"""

import numpy as np

from foveate.compute.jit import kernel, routine
from foveate.compute.lanes import WIDTH, Pointer, address, fma, load, shifted, store_each
from foveate.compute.memory import LINE
from foveate.compute.products import Stride

RUN = 8  # pixels that are filtered together, so that their sums keep the multipliers busy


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
    pictures: np.ndarray, filters: np.ndarray, bias: np.ndarray, stride: int
) -> np.ndarray:
    """Correlate [pictures, y, x, inputs] wherever the filters fit, and add the bias."""
    side, outputs = len(filters), len(bias)
    count, height, width, inputs = pictures.shape
    rows, columns = ((length - side) // stride + 1 for length in (height, width))
    source = np.zeros((count, height, width + stride * (-columns % RUN), inputs), np.float32)
    source[:, :, :width] = pictures
    if spare := -outputs % LINE:
        filters, bias = np.pad(filters, [(0, 0)] * 3 + [(0, spare)]), np.pad(bias, (0, spare))
    out = np.empty((count, rows, columns + -columns % RUN, outputs + spare), np.float32)
    _convolve(source, np.ascontiguousarray(filters), bias, stride, out)
    return out[:, :, :columns, :outputs]
