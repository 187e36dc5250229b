import numpy as np
import twin
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import difference
from scipy.ndimage import gaussian_filter

from foveate.compute.workers import Workers
from foveate.image import resampling
from foveate.image.blending import attach, blend

sizes = st.tuples(st.integers(1, 70), st.integers(1, 220))
channels = st.integers(1, 4)
dtypes = st.sampled_from([np.uint8, np.uint16])


def noise(size, channels, seed=0):
    return (
        np.random.default_rng(seed)
        .uniform(0.3, 0.7, (size[1], size[0], channels))
        .astype(np.float32)
    )


@given(sizes, sizes, channels, st.sampled_from(["BILINEAR", "BICUBIC", "LANCZOS"]))
def test_resampling_matches_pillow(source, target, channels, name):
    picture, shape = noise(source, channels), getattr(resampling, name)
    across, down = (resampling.taps(shape, a, b, 0, b) for a, b in zip(source, target, strict=True))
    expected = twin.pillow_resize(picture, target, Image.Resampling[name])
    assert difference(resampling.resample(picture, across, down, Workers(2)), expected).max() < 1e-5


def test_blur_matches_scipy_away_from_the_border():
    picture = noise((40, 40), 3)
    expected = gaussian_filter(picture, (2, 2, 0), radius=5)
    assert difference(resampling.blurred(picture, 2), expected)[6:-6, 6:-6].max() < 1e-5


@given(sizes, channels, st.booleans())
def test_blending_matches_numpy(size, channels, flat):
    front, alpha, back = (
        noise(size, channels),
        noise(size, 1, 1),
        noise((1, 1) if flat else size, channels, 2),
    )
    assert (
        difference(blend(front, alpha, back, Workers(2)), alpha * front + (1 - alpha) * back).max()
        < 1e-5
    )


@given(sizes, st.sampled_from([1, 3]), dtypes)
def test_attaching_alpha_clears_the_colour_under_transparency(size, channels, dtype):
    colour = (noise(size, channels) * np.iinfo(dtype).max).astype(dtype)
    alpha = (noise(size, 1, 1) > 0.5) * dtype(np.iinfo(dtype).max // 2 + 1)
    assert np.array_equal(
        attach(colour, alpha, Workers(2)), np.dstack([colour * (alpha > 0), alpha])
    )
