import numpy as np
import pytest
from samples import difference
from scipy.signal import correlate

from foveate.compute.convolution import convolve
from foveate.compute.products import PANEL, multiply


@pytest.mark.parametrize("shape", [(1, 1, 5, 4), (1, 1, 3, 13), (3, 3, 2, 6), (3, 3, 7, 32)])
@pytest.mark.parametrize(("count", "height", "width"), [(1, 1, 1), (1, 9, 37), (3, 8, 8)])
@pytest.mark.parametrize("stride", [1, 2])
def test_convolution_matches_scipy(shape, count, height, width, stride):
    normal = np.random.default_rng(0).standard_normal
    filters, bias = normal(shape, "f4"), normal(shape[3], "f4")
    pictures, rim = normal((count, height, width, shape[2]), "f4"), shape[0] // 2
    padded = np.pad(pictures, ((0, 0), (rim, rim), (rim, rim), (0, 0)))
    planes = [correlate(padded, f[None], "valid") for f in np.moveaxis(filters, 3, 0)]
    expected = np.concatenate(planes, 3)[:, ::stride, ::stride] + bias
    found = convolve(padded, filters, bias, stride)
    assert difference(found, expected).max() < 1e-4


@pytest.mark.parametrize("rows", [1, 5, 6, 7, 20])
def test_the_product_matches_numpy_and_a_row_depends_on_itself_alone(rows):
    normal = np.random.default_rng(0).standard_normal
    left, right = normal((rows, 19), "f4"), normal((19, 2 * PANEL), "f4")
    out, alone = np.empty((rows, 2 * PANEL), "f4"), np.empty((1, 2 * PANEL), "f4")
    multiply(left, right, 2 * PANEL, out)
    multiply(left[-1:], right, 2 * PANEL, alone)
    assert difference(out, left @ right).max() < 1e-4
    assert np.array_equal(out[-1:], alone)
