from dataclasses import replace

import numpy as np
import pytest
import twin
from hypothesis import given
from hypothesis import strategies as st
from samples import UNESTIMATED, difference, photo, random_exit_predictor, random_model

import foveate
from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer
from foveate.models import bundled_model
from foveate.models.file import model_digest, read_arrays
from foveate.upscalers.lista.depth import block_depth
from foveate.upscalers.lista.solver import sparse_codes
from foveate.upscalers.lista.upscaler import ListaUpscaler

CLEAN = Degradation()
EXITS = (-1, 0, 1, 3)
MODEL = replace(random_model(), exit_predictor=random_exit_predictor(*EXITS))


def depth(picture, model=MODEL, tolerance=0.5, degradation=CLEAN):
    return block_depth(picture, model, tolerance, degradation, Workers(2))


@given(
    size=st.tuples(st.integers(1, 90), st.integers(1, 300)),
    channels=st.sampled_from([[1], [0, 1, 2]]),
    tolerance=st.floats(0.1, 3),
    degradation=st.builds(Degradation, st.floats(0, 100), st.floats(0, 15)),
)
def test_predicted_depth_matches_the_twin(size, channels, tolerance, degradation):
    picture = np.ascontiguousarray(photo(*size)[..., channels])
    luma = np.broadcast_to(picture, (*size[::-1], 3)) @ twin.YCBCR[0]
    luma = np.pad(luma, ((0, -size[1] % 4), (0, -size[0] % 4)), "edge")
    expected = twin.predicted_depth(luma, MODEL.exit_predictor, tolerance**0.5, degradation.vector)
    assert np.array_equal(depth(picture, MODEL, tolerance, degradation), expected)


def test_a_higher_price_never_buys_more_steps_and_no_price_buys_all():
    depths = np.stack([depth(photo(200, 160), tolerance=price) for price in (0, 0.2, 0.5, 2)])
    assert (depths[0] == 3).all()
    assert (np.diff(depths, axis=0) <= 0).all()
    assert np.unique(depths[2]).tolist() == list(EXITS)


def test_skipped_blocks_are_bicubic_and_the_rest_match_the_twin():
    picture = photo(200, 160) / np.float32(285) + np.float32(0.05)  # nothing is clipped
    result = foveate.upscale(picture, model=MODEL, **UNESTIMATED)
    skipped = (depth(picture) < 0).repeat(8, 0).repeat(8, 1)
    assert 0.05 < skipped.mean() < 0.95
    assert difference(result, twin.pillow_resize(picture, (400, 320)))[skipped].max() < 1e-5
    assert difference(result, twin.upscale(picture, MODEL, 0.5)).max() < 0.05 / 255


@given(left=st.integers(0, 170), top=st.integers(0, 130), side=st.integers(1, 30))
def test_any_rectangle_has_the_depths_and_the_bits_of_the_whole(left, top, side):
    source, upscaler = Layer.of(photo(100, 80) / np.float32(255)), ListaUpscaler(MODEL, 0.5)
    area = Rectangle(left, top, left + side, top + side)
    for layer, part in (
        (upscaler.enlarge(source, CLEAN), area),
        (upscaler.work_map(source, CLEAN, None).layer, area.cells(8)),
    ):
        assert np.array_equal(layer.render(part, Workers()), layer.whole()[part.slices])


def test_a_block_that_would_be_skipped_still_has_a_code_to_refit():
    picture = photo(200, 160) / np.float32(255)
    skipped = (depth(picture) < 0).repeat(4, 0).repeat(4, 1)
    b = twin.correlate((picture - 0.5) @ twin.YCBCR.T, MODEL.encoder, "edge")
    codes = sparse_codes(picture, MODEL, 0.5, Degradation())[0]
    assert difference(codes, np.maximum(b + MODEL.thresholds[0], 0))[skipped].max() < 1e-4


def test_only_a_model_with_exit_predictor_needs_format_version_2(tmp_path):
    for version, model in ("1", random_model()), ("2", MODEL):
        foveate.save_model(model, tmp_path / version)
        assert read_arrays(tmp_path / version, "unrolled")[1]["format_version"] == version
        assert model_digest(foveate.load_model(tmp_path / version)) == model_digest(model)
    assert model_digest(MODEL) != model_digest(random_model())


@pytest.mark.parametrize(
    "exits", [(3,), (0, 2), (0, 4), (-2, 3), (1, 1, 3), (0.5, 3), (np.nan, 3), ((0, 3),)], ids=str
)
def test_exits_that_a_kernel_could_not_follow_are_refused(exits):
    with pytest.raises(foveate.ModelError, match="exit"):
        replace(MODEL, exit_predictor=random_exit_predictor(*exits))


def test_the_bundled_exit_predictor_spends_steps_on_lettering_rather_than_on_grain():
    grain = np.random.default_rng(0).normal(128, 12, (64, 64, 1)).astype(np.uint8)
    y, x = np.mgrid[:64, :64]
    strokes = np.where((x + 2 * y) % 13 < 3, 30, 220).astype(np.uint8)[..., None]
    flat, model = np.full_like(grain, 90), bundled_model(4)
    assert (depth(flat, model) == -1).all()
    assert np.median(depth(grain, model)) <= 6
    assert np.median(depth(strokes, model)) == 16
