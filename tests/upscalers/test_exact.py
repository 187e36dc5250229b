from dataclasses import replace

import numpy as np
import pytest
import twin
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import DATA, difference, needs_data, photo, psnr
from sklearn.linear_model import LassoLars

from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.evaluation.protocol import Pair, make_pair
from foveate.image.colour import luma_of
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer, converted
from foveate.models.dictionaries import DictionaryModel, Patching, Region, bundled_dictionaries
from foveate.sparse.coding import Coder
from foveate.sparse.learning import unit_rows
from foveate.training.dictionaries.learn import mean_psnr
from foveate.upscalers.scsr import patches, solver
from foveate.upscalers.scsr.patches import Patches
from foveate.upscalers.scsr.projection import back_projected
from foveate.upscalers.scsr.regions import region_map
from foveate.upscalers.scsr.solver import restored

PATCHINGS = [(2, 5, 4), (2, 7, 6), (2, 5, 2), (2, 3, 0), (3, 6, 4), (3, 4, 2), (4, 5, 4), (5, 8, 2)]


def random_dictionaries(patching, regions=3, atoms=24):
    normal = np.random.default_rng(0).normal
    low = unit_rows(normal(size=(regions * atoms, 4 * patching.patch**2)))
    high = normal(size=(regions, atoms, patching.side**2))
    return DictionaryModel(patching, low.reshape(regions, atoms, -1), high, penalty=0.05)


def pillow(plane, factor):
    size = tuple(round(side * factor) for side in plane.shape[::-1])
    return np.array(Image.fromarray(plane.astype("f4")).resize(size, Image.Resampling.BICUBIC))


def left_of(edge):
    def select(_, window, __):
        columns = np.arange(window.left, window.right) < edge
        return np.tile(columns * np.uint8(255), (window.size.height, 1))

    return select


def twenty_rounds(estimate, small):
    scale = len(estimate) // len(small)
    for _ in range(20):
        estimate = estimate + pillow(small - pillow(estimate, 1 / scale), scale)
    return estimate


def plain_scsr(grey, model, regions):
    """The paper's loop over patches, by Pillow and scikit-learn. Grey levels in and out."""
    patch, stride, side, scale = (
        model.patching.patch,
        model.patching.stride,
        model.patching.side,
        model.scale,
    )
    lead = model.patching.overlap // 2
    doubled = np.pad(pillow(grey, 2), 40, "edge").astype(float)
    large = np.pad(pillow(grey, scale), 20 * scale, "edge")
    filters = [[0, -1, 0, 1, 0], [1, 0, -2, 0, 1]]
    planes = [
        sum(tap * np.roll(doubled, 2 - i, axis) for i, tap in enumerate(taps))
        for taps in filters
        for axis in (1, 0)
    ]
    total, count = np.zeros(large.shape), np.zeros(large.shape)
    for y, x in np.ndindex(*(2 * length // stride for length in grey.shape)):
        top, left = 40 + y * stride - lead, 40 + x * stride - lead
        features = np.stack([p[top : top + patch, left : left + patch] for p in planes], 2).ravel()
        features /= max(np.linalg.norm(features), 1)
        region = regions[y * stride // 2, x * stride // 2]
        lars = LassoLars(model.penalty / len(features), fit_intercept=False)
        direction = lars.fit(model.low[region].T.astype(float), features).coef_ @ model.high[region]
        place = np.s_[top * scale // 2 :, left * scale // 2 :]
        plain = large[place][:side, :side]
        length = 1.2 * np.linalg.norm(plain - plain.mean()) / np.linalg.norm(direction)
        sharp = (direction * length).reshape(side, side) + plain.mean()
        weight = [2, 1e-3][(x + y) % 2] if 3.5 <= plain.std() < 10 else 1
        coded = plain.std() >= 3.5 and weight >= 1
        total[place][:side, :side] += weight * (sharp if coded else plain)
        count[place][:side, :side] += weight
    inner = np.s_[20 * scale : -20 * scale, 20 * scale : -20 * scale]
    return total[inner] / count[inner]


@pytest.mark.parametrize("scale", [2, 3])
def test_it_is_the_papers_loop_with_a_dictionary_for_each_region(scale):
    grey, model = luma_of(photo(8, 6)), bundled_dictionaries(scale)
    regions = np.random.default_rng(0).integers(3, size=(6, 8), dtype=np.uint8)
    averaged = plain_scsr(255 * grey[..., 0], model, regions).astype("f4")[..., None] / 255
    expected = back_projected(Layer.of(averaged), Layer.of(grey)).whole()
    result = restored(Layer.of(grey), model, regions=regions).whole()
    assert difference(result, expected.clip(0, 1)).max() < 0.05 / 255


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_back_projection_is_the_limit_of_its_rounds(scale):
    small = 0.25 + luma_of(photo()) / 2
    start = pillow(small[..., 0], scale)
    expected = twenty_rounds(start, small[..., 0])
    result = back_projected(Layer.of(start[..., None]), Layer.of(small)).whole()[..., 0]
    assert difference(start, expected).max() > 4 / 255
    assert (
        difference(result, expected)[3 * scale : -3 * scale, 3 * scale : -3 * scale].max()
        < 0.15 / 255
    )
    assert difference(result, expected).max() < 0.7 / 255


@given(
    st.sampled_from(PATCHINGS),
    st.tuples(st.integers(1, 60), st.integers(1, 9))
    | st.tuples(st.integers(1, 9), st.integers(1, 60)),
    st.booleans(),
    st.data(),
)
def test_any_rectangle_has_the_same_pixels(patching, size, selective, data):
    source = Layer.of(converted(photo(*size), np.float32))
    select = left_of(size[0] // 2) if selective else None
    layer = restored(source, random_dictionaries(Patching(*patching)), select)
    (left, right), (top, bottom) = (
        sorted(data.draw(st.sets(st.integers(0, side), min_size=2, max_size=2)))
        for side in layer.size
    )
    area = Rectangle(left, top, right, bottom)
    assert np.array_equal(layer.render(area, Workers()), layer.whole()[area.slices])


def test_tiles_and_threads_change_nothing_and_progress_rises(monkeypatch):
    layer, shares = restored(Layer.of(photo()), bundled_dictionaries(3)), []
    whole = layer.whole()
    monkeypatch.setattr(solver, "TILE", 100)
    monkeypatch.setattr(patches, "PATCHES_PER_TASK", 40)
    assert np.array_equal(layer.render(layer.size.rectangle, Workers(3, shares.append)), whole)
    assert shares == sorted(shares)
    assert shares[-1] > 0.75


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_the_bundled_dictionaries_beat_bicubic(scale):
    pairs = [Pair.of(photo(96, 72), Degrader(scale))]
    bicubic, ours = (mean_psnr(pairs, m, Workers()) for m in (None, bundled_dictionaries(scale)))
    assert ours > bicubic + 0.7


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_every_type_of_sample_and_grey_give_the_same_picture(dtype):
    grey, model = photo(16, 12)[..., 1:2], bundled_dictionaries(2)
    expected = restored(Layer.of(grey.repeat(3, 2)), model).whole()
    result = restored(Layer.of(converted(grey, dtype)), model).whole()
    assert result.dtype == dtype
    assert difference(converted(result, np.uint8), expected[..., :1]).max() <= 1


@pytest.mark.parametrize("level", [0, 1234, 65535])
@pytest.mark.parametrize("shape", [(1, 1, 3), (9, 1, 1), (12, 14, 3)])
def test_a_flat_picture_stays_flat(level, shape):
    result = restored(Layer.of(np.full(shape, level, np.uint16)), bundled_dictionaries(3)).whole()
    assert result.shape == (3 * shape[0], 3 * shape[1], shape[2])
    assert (result == level).all()


def test_only_selected_patches_are_coded_and_the_rest_is_bicubic(monkeypatch):
    picture, model, coded = photo(80, 12), bundled_dictionaries(2), []
    everything, codes = restored(Layer.of(picture), model).whole(), Coder.codes
    monkeypatch.setattr(Coder, "codes", lambda s, x, *a: coded.append(len(x)) or codes(s, x, *a))
    result = restored(Layer.of(picture), model, left_of(20)).whole()
    bicubic = twin.pillow_resize(picture, (160, 24)).clip(0, 255)
    assert sum(coded) <= 4 * 12 * 23
    assert psnr(result[:, :38], everything[:, :38]) > 55
    assert difference(result, bicubic)[:, 42:].max() < 0.6
    assert difference(everything, bicubic)[:, 42:].max() > 4


def test_edges_come_before_salient_regions_and_those_before_the_rest():
    picture = np.full((300, 1100, 3), 30, np.uint8)
    picture[130:170, 530:570] = 250, 200, 0  # across the cut between two tiles
    regions = region_map(Layer.of(picture), Workers(2))
    assert regions[150, 550] == Region.SALIENT
    assert (regions[130, 533:567] == Region.EDGE).all()
    assert (regions[:, :500] == Region.GENERAL).all()


def test_three_by_three_patches_lie_one_on_each_pixel():
    plane = np.zeros((7, 9, 1), np.float32)
    plane[2, 5] = 1
    grid = Patches(Layer.of(plane), Patching(3, 6, 4))
    assert grid.features().shape == (7, 9, 144)
    assert grid.bicubic[2, 5].argmax() == 40  # the middle of 9x9


def test_the_general_dictionary_alone_ignores_regions():
    model, source = bundled_dictionaries(2), Layer.of(photo(12, 10))
    thrice = replace(model, low=model.low[[0, 0, 0]], high=model.high[[0, 0, 0]])
    general = restored(source, model.general_only()).whole()
    assert np.array_equal(general, restored(source, thrice).whole())
    assert not np.array_equal(general, restored(source, model).whole())


@needs_data
@pytest.mark.slow
@pytest.mark.parametrize(("scale", "target"), [(2, 35.8), (3, 31.4)])
def test_set5(scale, target):
    pairs = [make_pair(p, Degrader(scale)) for p in (DATA / "upscaling" / "Set5").glob("*.png")]
    model = bundled_dictionaries(scale)
    general, regions = (mean_psnr(pairs, m, Workers(2)) for m in (model.general_only(), model))
    assert regions >= general >= target
