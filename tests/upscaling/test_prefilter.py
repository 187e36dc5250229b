import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import difference
from scipy.ndimage import convolve, correlate

from foveate.compute.workers import Workers
from foveate.upscaling._estimator import convolve as convolve_crops
from foveate.upscaling.prefilter import prefiltered

strength = st.floats(-1, 1).filter(lambda value: abs(value) > 0.01)


@given(
    st.integers(1, 40),
    st.integers(1, 600),
    st.sampled_from([1, 3]),
    strength,
    strength,
    st.booleans(),
)
def test_the_prefilter_matches_scipy(width, height, channels, a, b, weighted):
    random = np.random.default_rng(0)
    picture = random.integers(0, 256, (height, width, channels), np.uint8)
    weight = random.integers(200, 256, (height, width), np.uint8) if weighted else None
    excess = np.outer(*[[0.22, 0.56, 0.22]] * 2)[..., None] - np.pad(
        [[[1]]], ((1, 1), (1, 1), (0, 0))
    )
    once = convolve(np.pad(picture, ((2, 2), (2, 2), (0, 0)), "edge").astype(float), excess)
    change = (a * once + b * convolve(once, excess))[2:-2, 2:-2]
    expected = (picture + change * (weight[..., None] / 255 if weighted else 1)).clip(0, 255)
    assert difference(prefiltered(picture, (a, b), weight, Workers(2)) / 257, expected).max() < 0.01


@given(st.integers(9, 14), st.integers(1, 20), st.sampled_from([16, 32]), st.integers(1, 2))
def test_the_estimators_convolution_matches_scipy(side, inputs, outputs, stride):
    normal = np.random.default_rng(0).standard_normal
    source, filters, bias = (
        normal(shape, np.float32)
        for shape in ((2, side, side, inputs), (3, 3, inputs, outputs), outputs)
    )
    whole = [
        sum(correlate(source[..., i], filters[None, :, :, i, o]) for i in range(inputs))
        for o in range(outputs)
    ]
    expected = np.maximum(np.stack(whole, 3)[:, 1:-1:stride, 1:-1:stride] + bias, 0)
    convolve_crops(source, filters, bias, stride, out := np.empty(expected.shape, np.float32))
    assert difference(out, expected).max() < 1e-3
