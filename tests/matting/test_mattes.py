import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from backbone import needs_backbone
from PIL import Image, ImageDraw
from samples import difference, disc, photo

import foveate
from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.planes import FAR, distance_to, outline, packed
from foveate.image.resampling import blurred, resize
from foveate.io.masks.levels import UNKNOWN
from foveate.matting import mattes
from foveate.matting._foreground import add_detail
from foveate.matting.automatic._hair import measure_lines
from foveate.matting.automatic.solve import matted_mask
from foveate.matting.automatic.trimap import automatic_trimap
from foveate.matting.closed_form import closed_form
from foveate.matting.foreground import Colours, estimate_foreground, relaxed
from foveate.matting.refiner import Features

SIDE, RADIUS = 480, 150
BROWN, GREEN = np.array([150, 95, 55]), np.array([30, 200, 60])


def over(colour, alpha, behind):
    return behind + np.atleast_3d(alpha) * (colour - np.asarray(behind, float))


@pytest.fixture(scope="module")
def truth():
    """A disc with a hard lower edge, and strands a pixel wide on its upper half."""
    random, image = np.random.default_rng(0), Image.new("L", (3 * SIDE, 3 * SIDE))
    for angle in random.uniform(-np.pi, 0, 120):
        root = RADIUS * np.exp(1j * angle) + SIDE / 2 * (1 + 1j)
        tip = root + random.uniform(6, 18) * np.exp(1j * (angle + random.normal(0, 0.3)))
        ImageDraw.Draw(image).line([(3 * z.real, 3 * z.imag) for z in (root, tip)], 255, 3)
    return np.maximum(np.array(image.reduce(3)) / 255, disc(SIDE, SIDE, RADIUS, softness=1))


@pytest.fixture(scope="module")
def picture(truth):
    grain = np.random.default_rng(1).normal(0, 1, (SIDE, SIDE, 3))
    return np.rint(over(BROWN, truth, GREEN) + grain).astype(np.uint8)


def coarse_disc(side):
    return disc(side, side, RADIUS * side / SIDE, softness=side / 50).astype(np.float32)


def refined(picture, side=SIDE // 2):
    small = converted(resize(picture, Size(side, side)), np.uint8)
    return mattes.refined(Layer.of(picture), small, coarse_disc(side), Workers())


def band_around(alpha, reach=6):
    known = np.rint(alpha * 255).astype(np.uint8)
    return np.where(distance_to(outline(known)) < reach, np.uint8(UNKNOWN), known)


def layer(plane):
    return Layer.of(plane[..., None])


MAKERS = {
    "probability": lambda picture, truth: refined(picture),
    "probability at full size": lambda picture, truth: refined(picture, SIDE),
    "trimap": lambda picture, truth: mattes.from_trimap(
        Layer.of(picture), layer(band_around(truth)), Workers()
    ),
    "alpha": lambda picture, truth: mattes.Matte(
        Layer.of(picture), layer(converted(truth, np.uint8)), Workers()
    ),
}


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("behind", [(255, 255, 255), (0, 0, 255)])
def test_strands_over_green_leave_no_fringe_and_no_rim(picture, truth, maker, behind):
    matte = MAKERS[maker](picture, truth)
    alpha, colour = matte.alpha.whole()[..., 0] / 255, matte.colour.whole()
    strands, expected = (truth > 0.1) & (truth < 0.9), over(BROWN, truth, behind)
    assert difference(over(colour, alpha, behind), expected)[strands].mean() < 6
    assert difference(over(picture, alpha, behind), expected)[strands].mean() > 10
    # Straight: a half-covered pixel has the whole of the subject's colour.
    assert difference(colour[strands].mean(0), BROWN).max() < 6


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [1, 3])
def test_the_solid_subject_keeps_its_samples(picture, dtype, channels):
    source = converted(picture, dtype)[..., :channels]
    small = resize(picture[..., :channels], Size(160, 160)).repeat(3 // channels, 2)
    matte = mattes.refined(Layer.of(source), small, coarse_disc(160), Workers())
    solid, colour = matte.alpha.whole()[..., 0] == 255, matte.colour.whole()
    assert (colour.dtype, colour.shape) == (source.dtype, source.shape)
    assert solid[disc(SIDE, SIDE, RADIUS - 3) > 0].mean() > 0.99
    assert np.array_equal(colour[solid], source[solid])


def test_a_hard_edge_is_as_sharp_as_the_full_size_picture(picture, truth):
    matte, lower = refined(picture, SIDE // 4), np.s_[SIDE // 2 + 30 :]
    small = packed(resize(picture, SIDE // 4))
    enlarged = resize(matted_mask(small, coarse_disc(SIDE // 4), Workers()), Size(SIDE, SIDE))
    error = difference(matte.alpha.whole()[..., 0] / 255, truth)[lower]
    assert error.sum() < difference(enlarged, truth)[lower].sum() / 4
    assert error.max() < 0.2


def test_any_rectangles_on_any_threads_give_the_same_pixels(picture):
    whole, cut = refined(picture), refined(picture)
    corners = np.sort(np.random.default_rng(2).integers(0, SIDE, (24, 2, 2)), axis=1)
    areas = [Rectangle(*map(int, [*first, *last + 1])) for first, last in corners]
    for expected, part in [(whole.colour.whole(), cut.colour), (whole.alpha.whole(), cut.alpha)]:
        with ThreadPoolExecutor(3) as pool:
            pieces = list(pool.map(part.render, areas, [Workers(2)] * len(areas)))
        for area, piece in zip(areas, pieces, strict=True):
            assert np.array_equal(piece, expected[area.slices])


def test_a_trimap_too_large_to_solve_at_once_keeps_its_accuracy(picture, truth, monkeypatch):
    trimap = band_around(truth)
    exact = difference(closed_form(picture, trimap, Workers()), truth).sum()
    monkeypatch.setattr(mattes, "WHOLE_UNKNOWN", 4000)
    alpha = mattes.from_trimap(Layer.of(picture), layer(trimap), Workers()).alpha.whole()[..., 0]
    assert np.array_equal(alpha[trimap != UNKNOWN], trimap[trimap != UNKNOWN])
    assert difference(alpha / 255, truth).sum() < 1.5 * exact


def test_thin_scribbles_survive_on_a_large_picture(picture, truth, monkeypatch):
    trimap = np.full(truth.shape, UNKNOWN, np.uint8)
    trimap[241, 150:330], trimap[11, 20:460] = 255, 0
    monkeypatch.setattr(mattes, "WHOLE_UNKNOWN", 9000)
    alpha = mattes.from_trimap(Layer.of(picture), layer(trimap), Workers()).alpha.whole()[..., 0]
    assert difference(alpha / 255, truth).mean() < 0.03


@pytest.mark.slow
def test_an_8k_picture_with_a_wide_band_is_matted_in_bounded_memory():
    size, tile = Size(7680, 4320), photo(512, 512) // 4

    def ramp(area, width):
        x = np.arange(area.left, area.right, dtype=np.float32)
        return np.tile(((x - 3840) / width + 0.5).clip(0, 1), (area.size.height, 1))[..., None]

    def pixels(area, _):
        texture = tile[np.arange(area.top, area.bottom) % 512][:, np.arange(*area[::2]) % 512]
        return texture + (ramp(area, 40) * np.float32([180, 20, 90])).astype(np.uint8)

    source = Layer(size, 3, tile.dtype, pixels)
    trimap = Layer(size, 1, tile.dtype, lambda area, _: converted(ramp(area, 2000), np.uint8))
    tracemalloc.start()
    matte = mattes.from_trimap(source, trimap, Workers())
    for strip in size.rectangle.strips(256):
        matte.colour.render(strip, Workers())
        assert difference(matte.alpha.render(strip, Workers()) / 255, ramp(strip, 40)).mean() < 0.01
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500e6


def test_the_band_is_wide_at_hair_and_narrow_at_a_hard_edge(picture, truth):
    unknown = automatic_trimap(picture, coarse_disc(SIDE)) == UNKNOWN
    assert unknown[(truth > 0.1) & (truth < 0.9)].mean() > 0.97
    assert unknown[: SIDE // 2].sum() > 1.5 * unknown[SIDE // 2 :].sum()


@pytest.mark.parametrize("subject", [np.s_[:0], np.s_[:], np.s_[:, 90:92], np.s_[50:52, 50:52]])
@pytest.mark.parametrize("flat", [False, True])
def test_a_subject_that_is_empty_whole_or_thin_gives_the_coarse_mask(subject, flat):
    picture = np.full((150, 200, 3), 128, np.uint8) if flat else photo(200, 150)
    probability = np.zeros((150, 200), np.float32)
    probability[subject] = 1
    matte = mattes.refined(Layer.of(picture), picture, probability, Workers())
    assert np.array_equal(matte.alpha.whole()[..., 0] > 127, probability > 0.5)
    assert matte.colour.whole().shape == picture.shape


@pytest.mark.parametrize(("width", "height"), [(1, 1), (2, 1), (1, 700), (700, 2)])
def test_tiny_pictures_have_mattes(width, height):
    source = photo(width, height)
    small = source[::2, ::2]
    probability = np.ones(small.shape[:2], np.float32)
    probability[len(small) // 2 + 1 :] = 0
    matte = mattes.refined(Layer.of(source), small, probability, Workers())
    assert matte.alpha.whole()[0, 0] == 255
    assert np.array_equal(matte.colour.whole()[0, 0], source[0, 0])


def test_hesitation_does_not_make_the_subject_translucent(picture, truth):
    probability = coarse_disc(SIDE)
    probability[220:280, 200:260], probability[420:470, 10:60] = 0.55, 0.45
    alpha = mattes.refined(Layer.of(picture), picture, probability, Workers()).coarse
    assert alpha[220:280, 200:260].min() == 1
    assert alpha[420:470, 10:60].max() == 0


def test_background_between_strands_is_removed_though_the_mask_takes_it_in(picture, truth):
    probability = disc(SIDE, SIDE, RADIUS + 6, softness=4).astype(np.float32)
    alpha = mattes.refined(Layer.of(picture), picture, probability, Workers()).coarse
    gaps = ((truth == 0) & (probability == 1))[: SIDE // 2 - 20]
    assert alpha[: SIDE // 2 - 20][gaps].mean() < 0.15


def test_lines_are_the_heights_of_ridges():
    random = np.random.default_rng(6)
    picture, slopes = random.random((12, 16, 3), np.float32), np.ones((3, 4, 3), np.float32)
    lines, level = np.zeros((3, 4), np.float32), picture.sum(2)
    measure_lines(picture, slopes, np.ones((3, 4), bool), 4, lines)
    sides = [np.maximum(np.roll(level, 2, axis), np.roll(level, -2, axis)) for axis in (0, 1)]
    heights = np.pad((level - np.minimum(*sides)).clip(0)[2:-2, 2:-2], 2)
    assert difference(lines, heights.reshape(3, 4, 4, 4).mean((1, 3))).max() < 1e-5


def test_detail_of_the_picture_becomes_detail_of_alpha():
    random = np.random.default_rng(7)
    picture, blurry, front, back = random.random((4, 6, 7, 3), np.float32)
    alpha, unknown, apart = random.random((6, 7), np.float32), picture[..., 0] > 0.3, front - back
    detail = ((picture - blurry) * apart).sum(2) / (apart**2 + 1e-3).sum(2)
    expected = (alpha + unknown * detail).clip(0, 1)
    add_detail(picture, blurry, front, back, unknown, alpha)
    assert difference(alpha, expected).max() < 1e-5


@pytest.mark.parametrize("probability", [0.6 * coarse_disc(SIDE), np.full((SIDE, SIDE), 0.6, "f4")])
def test_a_subject_that_is_barely_found_is_opaque(picture, probability):
    alpha = mattes.refined(Layer.of(picture), picture, probability, Workers()).alpha.whole()
    assert alpha[disc(SIDE, SIDE, RADIUS - 25) > 0].min() == 255


def test_an_outline_that_is_off_moves_to_the_edge(picture, truth):
    probability, lower = np.roll(coarse_disc(SIDE), 4, axis=1), np.s_[SIDE // 2 + 30 :]
    alpha = mattes.refined(Layer.of(picture), picture, probability, Workers()).coarse
    assert difference(alpha, truth)[lower].sum() < difference(probability, truth)[lower].sum() / 10


def test_a_small_subject_in_the_colours_of_its_background_is_kept():
    picture = np.random.default_rng(5).integers(100, 110, (200, 200, 3), np.uint8)
    probability = 0.95 * disc(200, 200, 14, softness=4).astype(np.float32)
    alpha = mattes.refined(Layer.of(picture), picture, probability, Workers()).coarse
    assert 0.7 < alpha.sum() / probability.sum() < 1.3


def test_a_thin_part_of_a_large_subject_is_kept():
    picture = np.full((200, 200, 3), 128, np.uint8)
    probability = (disc(200, 200, 40) > 0.5).astype(np.float32)
    probability[100, 100:190] = 1
    alpha = mattes.refined(Layer.of(picture), picture, probability, Workers()).coarse
    assert alpha[100, 150:190].min() == 1


def test_colours_come_from_the_source_and_not_from_its_copy(picture, truth):
    small = resize(picture[..., ::-1], Size(240, 240))
    colour = mattes.refined(Layer.of(picture), small, coarse_disc(240), Workers()).colour.whole()
    assert difference(colour[(truth > 0.1) & (truth < 0.9)].mean(0), BROWN).max() < 6


def learnt(picture, probability, side=SIDE):
    """By the bundled refiner, as after a stroke, which needs no descriptors."""
    features = Features(np.zeros((28, 28, 128), np.float32), Size(side, side).rectangle).blank()
    small = resize(picture, Size(side, side))
    matte = mattes.refined(Layer.of(picture), small, probability, Workers(), features)
    return matte.alpha


@pytest.mark.parametrize("side", [SIDE, SIDE // 2])
def test_the_refiner_finds_the_edge_of_a_blurry_mask(picture, truth, side):
    alpha = learnt(picture, coarse_disc(side), side).whole()[..., 0] / 255
    assert difference(alpha, truth).sum() < difference(coarse_disc(SIDE), truth).sum() / 2
    assert alpha[disc(SIDE, SIDE, RADIUS - 10) > 0].min() == 1
    assert alpha[disc(SIDE, SIDE, RADIUS + 30) == 0].max() == 0


@needs_backbone
def test_the_head_and_the_refiner_keep_strands_and_clear_the_gaps(picture, truth):
    alpha, outside = foveate.find_subject(picture), disc(SIDE, SIDE, RADIUS + 3) == 0
    assert alpha[outside & (truth > 0.5)].mean() > 0.3
    assert alpha[outside & (truth == 0) & (distance_to(truth > 0) < 4)].mean() < 0.15


def test_the_refiner_makes_neither_haze_nor_islands_of_hesitation(picture):
    probability = coarse_disc(SIDE) * np.float32(1 + 1e-7)  # resampling can leave that excess
    probability[200:280, 190:270], probability[420:470, 10:60] = 0.7, 0.45
    alpha = learnt(picture, blurred(probability, 3)).whole()[..., 0]
    assert alpha[200:280, 190:270].min() == 255
    assert alpha[410:, :70].max() == 0


@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 700, 3), (SIDE, SIDE, 1)])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_the_refiner_takes_any_source_and_gives_the_same_pixels_for_any_rectangle(shape, dtype):
    source = converted(photo(shape[1], shape[0]), dtype)[..., : shape[2]]
    small = converted(resize(source, 200), np.uint8).repeat(3 // shape[2], 2)
    probability = np.ones(small.shape[:2], np.float32)
    probability[:, small.shape[1] // 2 + 1 :] = 0
    features = Features(np.zeros((8, 8, 128), np.float32), Size.of(small).rectangle).blank()
    whole, cut = (
        mattes.refined(Layer.of(source), small, probability, Workers(n), features).alpha
        for n in (1, 2)
    )
    area = Rectangle(shape[1] // 3, shape[0] // 3, shape[1], shape[0])
    assert np.array_equal(cut.render(area, Workers(2)), whole.whole()[area.slices])
    assert whole.whole()[0, 0] > 127


def test_distances_are_close_to_euclids():
    mask = np.random.default_rng(3).random((30, 41)) < 0.01
    offsets = np.moveaxis(np.indices(mask.shape), 0, 2)[:, :, None] - np.argwhere(mask)
    exact, distance = np.linalg.norm(offsets, axis=3).min(2), distance_to(mask)
    assert (distance >= exact - 1e-4).all()
    assert (distance <= 1.083 * exact).all()
    assert (distance_to(mask & False) == FAR).all()


def test_relaxed_colours_satisfy_the_normal_equations():
    random = np.random.default_rng(4)
    alpha = random.random((9, 11), np.float32)
    picture = blurred(random.uniform(0.3, 0.7, (9, 11, 3)).astype(np.float32), 1)
    colours = Colours(picture, picture)
    for _ in range(60):
        colours = relaxed(picture, alpha, colours)
    a = alpha[..., None]

    def neighbours(array):
        padded = np.pad(array, ((1, 1), (1, 1), (0, 0)), "edge")
        return np.stack([padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]])

    error, weights = over(colours.front, alpha, colours.back) - picture, abs(neighbours(a) - a)
    for share, part in zip((a, 1 - a), colours, strict=True):
        gradient = share * error + ((weights + 1e-5) * (part - neighbours(part))).sum(0)
        assert abs(gradient).max() < 1e-5
    assert abs(error).max() > 1e-3


@pytest.mark.slow
def test_foreground_colours_are_as_good_as_pymattings(truth):
    from pymatting import estimate_foreground_ml

    front = photo(SIDE, SIDE) / 255
    picture = over(front, truth, front[::-1, ::-1, ::-1]).astype(np.float32)
    ours, theirs = (
        (difference(estimate, front) * truth[..., None]).sum()
        for estimate in (
            estimate_foreground(picture, truth.astype(np.float32)).front,
            estimate_foreground_ml(picture, truth),
        )
    )
    assert ours < 1.1 * theirs


def test_a_trimap_opens_a_gap_that_has_the_colour_of_background_farther_off():
    truth = disc(160, 160, 60) * (1 - disc(160, 160, 12))
    grain = np.random.default_rng(0).normal(0, 3, (160, 160, 3))
    picture = (over(BROWN, truth, GREEN) + grain).astype(np.uint8)
    trimap = np.where(disc(160, 160, 20) > 0, np.uint8(UNKNOWN), band_around(truth))
    alpha = mattes.from_trimap(Layer.of(picture), layer(trimap), Workers()).alpha.whole()[..., 0]
    gap = disc(160, 160, 10) == 1
    assert alpha[gap].mean() < 8
    assert closed_form(picture, trimap, Workers())[gap].mean() > 0.3  # the Laplacian alone cannot
