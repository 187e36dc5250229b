from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import twin
from hypothesis import given
from hypothesis import strategies as st
from samples import difference, photo, random_model

import foveate
from foveate.compute import integers
from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import converted
from foveate.models import bundled_model
from foveate.models.file import model_digest
from foveate.upscalers.lista.depth import block_depth
from foveate.upscalers.lista.solver import restore, sparse_codes

CLEAN = Degradation()


def solve(picture, model, tolerance=0.0, degradation=CLEAN, threads=1, area=None, weight=None):
    area = area or Size(*picture.shape[1::-1]).times(model.scale).rectangle
    return restore(
        picture,
        model,
        area,
        tolerance=tolerance,
        degradation=degradation,
        weight=weight,
        dtype=picture.dtype,
        workers=Workers(threads),
    )


def in_floats(*arguments):
    with patch.object(integers, "PAYS", False):
        return solve(*arguments)


def in_integers(*arguments):
    """On any processor, whether they pay there or not."""
    with patch.object(integers, "PAYS", True):
        return solve(*arguments)


def with_every_array(model):
    normal, shape = np.random.default_rng(1).normal, (model.steps, model.atoms)
    return replace(
        model,
        response=normal(0, 0.1, model.response.shape),
        intake=normal(0.5, 0.2, shape),
        feedback=normal(0, 0.2, shape),
        compute_budget=[1.7],
    )


@pytest.mark.parametrize("which", [(2,), (3,), (4,), (2, "fast")], ids=str)
@pytest.mark.parametrize("size", [(1, 1), (1, 7), (9, 1), (2, 3), (4, 4), (5, 8), (67, 54)])
def test_bundled_models_match_the_twin_up_to_the_borders(which, size):
    picture, model = photo(*size), bundled_model(*which)
    expected = twin.upscale(picture / 255, model, 0.5) * 255
    assert difference(in_floats(picture, model, 0.5), expected).max() < 0.6  # 0.5 is rounding
    assert difference(in_integers(picture, model, 0.5), expected).max() < 1


@given(
    scale=st.integers(2, 5),
    atoms=st.sampled_from([16, 32, 48, 64, 80, 112]),
    steps=st.sampled_from([0, 1, 2, 5, 19]),
    size=st.tuples(st.integers(1, 60), st.integers(1, 30)),
    tolerance=st.sampled_from([0, 0.5, 2]),
    degradation=st.builds(
        Degradation, st.floats(0, 100), st.floats(0, 15), st.tuples(st.floats(-1, 1), st.just(0))
    ),
)
def test_any_shape_of_model_matches_the_twin(scale, atoms, steps, size, tolerance, degradation):
    picture, model = photo(*size), with_every_array(random_model(scale, atoms, steps))
    expected = twin.upscale(picture / 255, model, tolerance, degradation.vector) * 255
    assert difference(in_floats(picture, model, tolerance, degradation), expected).max() < 0.6
    assert difference(in_integers(picture, model, tolerance, degradation), expected).max() < 1


def test_optional_arrays_survive_the_file(tmp_path):
    plain, full = random_model(), with_every_array(random_model())
    for name, model in (("plain", plain), ("full", full)):
        foveate.save_model(model, tmp_path / name)
        loaded = foveate.load_model(tmp_path / name)
        assert np.array_equal(solve(photo(), loaded, 1), solve(photo(), model, 1))
    assert model_digest(replace(plain, compute_budget=[2])) != model_digest(plain)


@pytest.mark.parametrize(
    "arrays",
    [{"compute_budget": [0]}, {"intake": np.ones((2, 16))}, {"feedback": np.full((3, 16), np.nan)}],
)
def test_optional_arrays_are_checked(arrays):
    with pytest.raises(foveate.ModelError, match=next(iter(arrays)).replace("_", " ")):
        replace(random_model(), **arrays)


@pytest.mark.parametrize("scale", [2, 4])
def test_integer_products_stay_within_a_grey_level_of_floats(scale):
    """Edges at full contrast have blocks on both sides of the largest peak."""
    picture = photo(64, 48).copy()
    picture[20:, 24:] = np.random.default_rng(0).choice(np.uint8([0, 255]), (28, 40, 1))
    results = [way(picture, bundled_model(scale)) for way in (in_floats, in_integers)]
    assert difference(*results).max() == 1
    assert difference(*results).mean() < 0.03


def test_the_largest_spectra_and_filters_cannot_overflow_integers():
    """Every atom answers alike, with the signs that Winograd's transform amplifies most."""
    model = random_model(2, 112, 0)
    encoder, decoder = np.zeros_like(model.encoder), np.full_like(model.decoder, 2e-5)
    encoder[:, 0, 1, 1] = 40
    model = replace(model, encoder=encoder, decoder=decoder, thresholds=0 * model.thresholds)
    for period in [1, 1, 0, 0], [1, 0, 0, 1], [1, 0, 1, 1]:
        stripes = np.tile(period, 6)
        picture = np.uint8(255 * (stripes[:, None] == stripes)[..., None].repeat(3, 2))
        expected = twin.upscale(picture / 255, model) * 255
        assert difference(in_integers(picture, model), expected).max() < 0.6


def test_noise_at_full_contrast_matches_the_twin():
    picture = np.random.default_rng(0).choice(np.uint8([0, 255]), (40, 44, 3))
    expected = twin.upscale(picture / 255, bundled_model(4)) * 255
    assert difference(in_floats(picture, bundled_model(4)), expected).max() < 0.7
    assert difference(in_integers(picture, bundled_model(4)), expected).max() < 1


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1)])
def test_deep_samples_match_the_twin_to_a_fraction_of_a_grey_level(dtype, white):
    picture = converted(photo(), dtype)
    result = solve(picture, bundled_model(2))
    assert result.dtype == dtype
    assert (
        difference(result / white, twin.upscale(picture / white, bundled_model(2))).max()
        < 0.05 / 255
    )


def test_grey_is_the_luma_of_the_same_picture_in_colour():
    grey = photo()[..., 1:2] / np.float32(255)
    expected = twin.upscale(grey.repeat(3, 2), bundled_model(3), 0.5) @ twin.YCBCR[0]
    assert difference(solve(grey, bundled_model(3), 0.5)[..., 0], expected).max() < 0.2 / 255


@given(size=st.tuples(st.integers(1, 90), st.integers(1, 300)), tolerance=st.floats(0.1, 3))
def test_depth_matches_the_twin(size, tolerance):
    picture = photo(*size)
    luma = np.pad(picture @ twin.YCBCR[0], ((0, -size[1] % 4), (0, -size[0] % 4)), "edge")
    degradation = Degradation(5)
    expected = twin.block_depth(luma, 16, tolerance, degradation.jpeg)
    assert np.array_equal(
        block_depth(picture, random_model(steps=16), tolerance, degradation, Workers(2)), expected
    )


@pytest.mark.parametrize("size", [(420, 90), (60, 330)])
def test_threads_change_no_bit_even_when_the_ring_of_codes_wraps(size):
    picture, model = converted(photo(*size), np.float32), with_every_array(random_model(2, 16, 16))
    alone = solve(picture, model, 0.5)
    assert difference(alone, twin.upscale(picture, model, 0.5)).max() < 0.1 / 255
    for threads in (2, 3, 7, 16):
        assert np.array_equal(solve(picture, model, 0.5, threads=threads), alone)


def test_weight_mixes_bicubic_with_the_restored_picture():
    picture = photo() / np.float32(510) + np.float32(0.25)  # nothing is clipped
    weight = np.random.default_rng(0).integers(1, 256, picture.shape[:2], np.uint8)
    share = weight.repeat(2, 0).repeat(2, 1)[..., None] / 255
    expected = share * twin.upscale(picture, bundled_model(2)) + (1 - share) * twin.pillow_resize(
        picture, (96, 80)
    )
    assert difference(solve(picture, bundled_model(2), weight=weight), expected).max() < 0.05 / 255


def test_an_area_is_that_part_of_the_whole():
    picture, area = converted(photo(150, 130), np.float32), Rectangle(201, 7, 230, 8)
    assert np.array_equal(
        solve(picture, bundled_model(3), area=area), solve(picture, bundled_model(3))[area.slices]
    )


def test_the_codes_synthesise_the_result():
    picture, model = photo(64, 24) / np.float32(510) + np.float32(0.25), bundled_model(2)
    codes, result = sparse_codes(picture, model, 0.5, CLEAN)
    detail = twin.correlate(codes, model.decoder).reshape(24, 64, 3, 2, 2).transpose(0, 3, 1, 4, 2)
    expected = (
        twin.pillow_resize(picture, (128, 48))
        + detail.reshape(48, 128, 3) @ np.linalg.inv(twin.YCBCR).T
    )
    assert difference(result, expected).max() < 0.05 / 255
