"""Canvases, shadows, edges and the lens blur."""

import numpy as np
import pytest
from samples import ball_on_grass, difference, disc, photo
from scipy.ndimage import gaussian_filter, grey_erosion

import foveate
from foveate import Effect

PICTURE, ALPHA = ball_on_grass()
PAPER = np.full((200, 300, 3), 200, np.uint8)


def block(left, top, right, bottom):
    mask = np.zeros((90, 120), np.uint8)
    mask[top:bottom, left:right] = 254
    return mask


def box_of(alpha):
    rows, columns = np.nonzero(alpha > 127)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize(
    ("source", "placed"),
    [
        ((10, 20, 50, 40), (20, 80, 220, 180)),
        ((70, 5, 80, 55), (98, 22, 142, 238)),
        ((0, 20, 40, 40), (0, 75, 218, 185)),  # cut off on the left
        ((40, 70, 80, 90), (20, 160, 220, 260)),  # at the bottom
        ((0, 30, 120, 50), (0, 110, 240, 150)),  # on both sides
        ((0, 0, 120, 90), (0, 0, 240, 260)),
    ],
)
def test_a_canvas_centres_the_subject_but_keeps_a_cut_side_against_its_edge(source, placed):
    result = foveate.cutout(PICTURE, mask=block(*source), canvas=(240, 260), crop=0.1)
    assert result.shape == (260, 240, 4)
    assert box_of(result[..., 3]) == pytest.approx(placed, abs=1)
    for edge, at in zip(box_of(result[..., 3]), placed, strict=True):
        assert edge == at or at not in (0, 240, 260)


def test_a_cut_out_that_was_cropped_to_fit_still_gets_a_margin():
    tight = foveate.cutout(PICTURE, mask=ALPHA, crop=0)
    result = foveate.cutout(tight, mask=tight, canvas="232x232")
    assert box_of(result[..., 3]) == pytest.approx((16, 16, 216, 216), abs=5)


@pytest.mark.parametrize("shadow", ["contact", "drop"])
def test_a_shadow_is_black_and_leaves_the_subject_alone(shadow):
    plain, shaded, on_white = (
        foveate.cutout(PICTURE, mask=ALPHA, canvas=(200, 200), **more)
        for more in ({}, {"shadow": shadow}, {"shadow": shadow, "background": "white"})
    )
    solid, clear = plain[..., 3] == 255, plain[..., 3] == 0
    assert np.array_equal(shaded[solid], plain[solid])
    assert not shaded[clear, :3].any()
    assert shaded[185, 100, 3] > 50
    assert not shaded[[0, -1]].any()
    assert not shaded[:, [0, -1]].any()
    flattened = 255 + shaded[..., 3:] / 255 * (shaded[..., :3] - 255.0)
    assert difference(flattened, on_white).max() <= 1


def test_a_contact_shadow_lies_only_where_the_subject_meets_the_ground():
    def added(mask):
        plain, shaded = (foveate.cutout(PICTURE, mask=mask, shadow=s) for s in ("none", "contact"))
        return difference(plain[..., 3], shaded[..., 3])

    shadow = added(ALPHA)
    assert not shadow[:45].any()
    assert shadow[69, 60] > 2 * shadow[69, 48] > 0
    assert not added(block(30, 20, 90, 90)).any()


@pytest.mark.parametrize("pixels", [1, 5])
def test_shrinking_erodes_by_a_disc_and_spares_the_border(pixels):
    mask = np.uint8(254 * np.roll(disc(420, 250, 110), 30, 0))
    y, x = np.ogrid[-pixels : pixels + 1, -pixels : pixels + 1]
    expected = grey_erosion(mask, footprint=np.hypot(x, y) <= pixels + 0.25, mode="nearest")
    assert np.array_equal(
        foveate.cutout(photo(420, 250), mask=mask, shrink=pixels)[..., 3], expected
    )


def test_shrinking_takes_fractions_of_a_pixel():
    alpha = foveate.cutout(PICTURE, mask=block(30, 20, 90, 70), shrink=1.5)[45, 30:33, 3]
    assert alpha.tolist() == [0, 127, 254]


@pytest.mark.parametrize("cut_out", [False, True])
def test_feathering_softens_the_edge_and_lets_in_none_of_the_old_background(cut_out):
    picture = foveate.cutout(PICTURE, mask=ALPHA) if cut_out else PICTURE
    result = foveate.cutout(picture, mask=ALPHA, feather=6)
    assert difference(result[..., 3], 255 * gaussian_filter(ALPHA, 3)).max() < 2
    assert result[result[..., 3] > 20, 1].max() < 65


@pytest.mark.parametrize("blur", [0.5, 1])
def test_a_small_light_becomes_an_even_disc_as_wide_as_the_blur_says(blur):
    night, mask = np.full((300, 400, 3), 10, np.uint8), np.zeros((300, 400), np.uint8)
    night[79:82, 99:102], mask[150:, 250:350] = 255, 254
    light = foveate.upscale(night, 1, mask=mask, blur=blur)[40:121, 60:141, 0]
    radius = 16 * blur
    inside, outside = disc(81, 81, radius - 3) == 1, disc(81, 81, radius + 3) == 0
    assert light[inside].min() > 0.95 * light[inside].max() > 90
    assert light[outside].max() <= 11


def test_the_ground_is_sharp_where_the_subject_stands_and_softer_with_distance():
    picture, alpha = ball_on_grass(1000, 700, 200)
    result = foveate.upscale(picture, 1, mask=alpha, background="blur")
    assert difference(result, picture)[552:556, 350:650].max() <= 1
    grain = [result[row : row + 8, 220:290, 1].std() for row in (545, 480, 200)]
    assert grain[0] > 2 * grain[1] > 2 * grain[2]


def test_no_blur_leaves_the_background_as_it_is():
    result = foveate.upscale(PICTURE, 1, mask=ALPHA, blur=0)
    assert np.array_equal(result[ALPHA == 0], PICTURE[ALPHA == 0])


def test_a_composed_subject_darkens_the_ground_under_it_and_not_the_sky_behind():
    result, bare = (
        foveate.upscale(PICTURE, mask=ALPHA, effect=Effect("compose", onto=PAPER), shadow=shadow)
        for shadow in (None, "none")
    )
    assert result[186, 150].max() < 100
    assert (bare[187, 150] == 200).all()
    assert np.array_equal(result[:120], bare[:120])


def test_the_new_backgrounds_light_wraps_around_a_composed_subject():
    picture, alpha = ball_on_grass(600, 600, 250)
    effect = Effect("compose", 1, onto=np.full((600, 600, 3), (0, 0, 255), np.uint8), size=5 / 6)
    blue = foveate.upscale(picture, mask=alpha, effect=effect)[290:326, :, 2].mean(0)
    assert blue[52] > blue[100] + 20


@pytest.mark.parametrize(
    "settings",
    [
        {"canvas": (230, 210), "shadow": "contact"},
        {"canvas": (230, 210), "shadow": "drop", "background": "white"},
        {"scale": 2, "blur": 1},
        {"scale": 2, "background": "transparent", "feather": 3, "shrink": 2.5},
    ],
)
@pytest.mark.parametrize("picture", [PICTURE, PICTURE[..., 0] * np.uint16(257), PICTURE / 255])
def test_any_rectangle_matches_the_whole(picture, settings):
    whole = foveate.analyse(picture, mask=ALPHA, **settings).render()
    plan = foveate.analyse(picture, mask=ALPHA, **settings)
    for area in (0, 0, 9, 7), (61, 40, 130, 99), (100, 130, 230, 180):
        assert np.array_equal(plan.render(area), whole[area[1] : area[3], area[0] : area[2]])


@pytest.mark.parametrize("size", [(1, 1), (200, 2)])
@pytest.mark.parametrize("shadow", ["contact", "drop"])
def test_a_tiny_subject_or_canvas_is_no_error(size, shadow):
    result = foveate.cutout(PICTURE, mask=block(5, 5, 6, 6), canvas=size[::-1], shadow=shadow)
    assert result.shape == (*size, 4)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"canvas": "2000"}, "canvas must be WxH"),
        ({"canvas": (0, 5)}, "a side of the canvas"),
        ({"canvas": "9x9", "width": 9}, "not both"),
        ({"canvas": "9x9", "background": "blur"}, "transparent or of one colour"),
        ({"canvas": "90000x90000"}, "limit"),
        ({"shadow": "long"}, "shadow must be"),
        ({"shadow": "drop", "effect": "emboss"}, "a shadow falls on"),
        ({"blur": 0.3, "background": "white"}, "for the background blur"),
        ({"feather": -1}, "feather must be"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, complaint):
    with pytest.raises(foveate.FoveateError, match=complaint):
        foveate.upscale(PICTURE, mask=ALPHA, **settings)
