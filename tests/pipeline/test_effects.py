import numpy as np
import pytest
import pyvips
from PIL import Image
from samples import as_viewed, ball_on_grass, difference, disc, photo, ring_trimap, saved

import foveate
from foveate import Effect

PICTURE, ALPHA = ball_on_grass()
CORE, FAR = disc(120, 90, 20) == 1, disc(120, 90, 30) == 0
SKY = np.full((100, 200, 3), (40, 60, 220), np.uint8)
EVERY = [
    "zoom-blur",
    "pop-up",
    "emboss",
    Effect("emboss", part="subject"),
    Effect("compose", onto=SKY),
]


def made(effect, picture=PICTURE, mask=ALPHA, scale=1):
    return foveate.upscale(picture, scale, mask=mask, effect=effect)


def red(picture):
    return picture[..., 0] > 120


def test_zoom_blur_streaks_along_the_rays_and_leaves_the_subject():
    picture, alpha = ball_on_grass(300, 300, 30)
    result = made("zoom-blur", picture, alpha).astype(float)
    left = result[135:165, 5:60, 1]
    assert abs(np.diff(left, axis=1)).mean() < 0.3 * abs(np.diff(left, axis=0)).mean()
    assert np.array_equal(result[alpha == 1], picture[alpha == 1])
    assert result[alpha == 0, 0].max() <= 3  # none of the subject's red is smeared out


def test_pop_up_enlarges_the_subject_where_it_stands_and_dims_the_rest():
    result = made("pop-up")
    assert red(result).sum() == pytest.approx(1.2**2 * ALPHA.sum(), rel=0.05)
    assert np.argwhere(red(result)).mean(0) == pytest.approx((44.5 - 0.2 * 24, 59.5), abs=1)
    assert np.argwhere(red(result))[:, 0].max() == np.argwhere(red(PICTURE))[:, 0].max()
    assert result[:10, :, 1].mean() < 0.8 * PICTURE[:10, :, 1].mean()


def test_pop_up_does_not_push_the_subject_out_of_the_frame():
    shown = red(made(Effect("pop-up", 1), PICTURE[18:, 33:], ALPHA[18:, 33:]))
    assert shown.sum() > 1.5 * ALPHA.sum()
    assert not shown[0].any()
    assert not shown[:, 0].any()


@pytest.mark.parametrize("scale", [1, 2])
def test_compose_puts_the_subject_where_and_as_large_as_it_is_told(scale):
    result = made(Effect("compose", onto=SKY, position=(0.25, 0.5), size=0.6), scale=scale)
    where = np.argwhere(red(result)) / scale
    assert result.shape == (100 * scale, 200 * scale, 3)
    assert where.mean(0) == pytest.approx((50, 50), abs=1)
    assert np.ptp(where, axis=0) == pytest.approx((58, 58), abs=2)
    assert difference(result[:, 150 * scale :], SKY[0, 0] + 0 * result[:, 150 * scale :]).max() <= 1


def test_a_subject_cut_off_at_the_bottom_stands_on_the_bottom():
    assert red(made(Effect("compose", onto=SKY), PICTURE[:50], ALPHA[:50]))[-1].sum() > 40


def test_compose_keeps_the_look_of_both_pictures_when_their_profiles_differ(tmp_path):
    source = saved(tmp_path / "a.png", PICTURE, icc_profile=pyvips.Image.profile_load("p3"))
    effect = Effect("compose", 0, onto=saved(tmp_path / "sky.png", SKY), position=(0.5, 0.5))
    result = as_viewed(Image.open(foveate.upscale_file(source, scale=1, mask=ALPHA, effect=effect)))
    assert difference(result.getpixel((0, 0)), SKY[0, 0]).max() <= 2
    assert (
        difference(
            result.getpixel((100, 50)), as_viewed(Image.open(source)).getpixel((60, 45))
        ).max()
        < 20
    )


@pytest.mark.parametrize(
    ("part", "changed", "kept"), [("background", FAR, CORE), ("subject", CORE, FAR)]
)
def test_emboss_turns_one_part_to_stone(part, changed, kept):
    result = made(Effect("emboss", part=part))
    assert np.array_equal(result[kept], PICTURE[kept])
    assert np.ptp(result[changed], axis=1).max() < 50


@pytest.mark.parametrize("effect", EVERY)
def test_any_rectangle_of_an_effect_matches_the_whole(effect):
    plan = foveate.analyse(PICTURE, 1.5, mask=ALPHA, effect=effect)
    whole = plan.render()
    for left, top, right, bottom in (0, 0, 9, 7), (61, 40, 130, 99), (170, 130, 180, 135):
        assert np.array_equal(
            plan.render((left, top, right, bottom)), whole[top:bottom, left:right]
        )


@pytest.mark.parametrize("effect", EVERY)
def test_deep_and_float_pictures_give_the_same_effect(effect):
    plain = made(effect)
    assert difference(made(effect, PICTURE.astype(np.uint16) * 257) / 257, plain).mean() < 1
    assert difference(made(effect, PICTURE / 255) * 255, plain).mean() < 1


@pytest.mark.parametrize("effect", EVERY)
@pytest.mark.parametrize(
    "picture", [photo(1, 1), photo(9, 2)[..., 0], photo(30, 20)[..., [0, 1, 2, 0]]]
)
def test_a_subject_that_fills_an_odd_picture_is_no_error(effect, picture):
    result = made(effect, picture, np.ones(picture.shape[:2], bool))
    assert result.shape[:2] in (picture.shape[:2], SKY.shape[:2])
    assert result.any()


def test_a_cut_out_pops_up_from_plain_paper():
    result = made("pop-up", foveate.cutout(PICTURE, mask=ALPHA))
    assert np.ptp(result[:8]) <= 2


CUT_OUT = np.dstack([PICTURE, np.uint8(255 * ALPHA)])


@pytest.mark.parametrize(
    "where", [{"mask": ALPHA}, {"mask": ALPHA > 0.5}, {"trimap": ring_trimap()}]
)
@pytest.mark.parametrize(
    "setting", [{"background": "blur"}, {"effect": "zoom-blur"}, {"effect": "emboss"}]
)
def test_treating_a_transparent_background_is_noted(caplog, setting, where):
    result = foveate.upscale(CUT_OUT, 1, **setting, **where)
    (name,) = setting.values()
    assert not result[FAR, 3].any()
    assert f"background is transparent, so {name} has nothing" in caplog.text


def test_an_animated_cut_out_gets_the_note_once(tmp_path, caplog):
    second = Image.fromarray(CUT_OUT[::-1])
    source = saved(tmp_path / "a.png", CUT_OUT, save_all=True, append_images=[second])
    foveate.upscale_file(source, mask=ALPHA, effect="emboss")
    assert caplog.text.count("a.png: its background is transparent") == 1


@pytest.mark.parametrize(
    ("shown", "effect"),
    [
        (np.ones_like(ALPHA), "zoom-blur"),
        (disc(120, 90, 40), "emboss"),
        (ALPHA, "pop-up"),
        (ALPHA, Effect("emboss", part="subject")),
        (ALPHA, Effect("compose", onto=SKY)),
    ],
)
def test_an_effect_that_shows_needs_no_note(shown, effect):
    picture = np.dstack([PICTURE, np.uint8(255 * shown)])
    assert foveate.analyse(picture, mask=ALPHA, effect=effect).notes == ()


@pytest.mark.parametrize("settings", [{"strength": None}, {"size": None}, {"position": (None, 0)}])
def test_an_effect_needs_numbers(settings):
    with pytest.raises(foveate.OptionError, match="must be a number"):
        Effect("compose", onto=SKY, **settings)
