import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import difference
from scipy.ndimage import convolve

from foveate.compute.workers import Workers
from foveate.degradation.prefilter import prefiltered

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
