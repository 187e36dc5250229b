import io

import numpy as np
import pytest
import pyvips
import twin
from PIL import Image
from samples import UNESTIMATED, as_viewed, difference, disc, photo, psnr

import foveate
from foveate.image.layers import converted
from foveate.models import bundled_model


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f2", "f4", "f8"])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_an_array_gives_an_array_of_the_same_kind(dtype, channels):
    picture = converted(np.full((5, 7, *channels), 200, np.uint8), dtype)
    result = foveate.upscale(picture, 3)
    assert (result.shape, result.dtype) == ((15, 21, *channels), picture.dtype)
    assert difference(converted(result, np.uint8), np.full(result.shape, 200)).max() <= 1


@pytest.mark.parametrize(("effort", "tolerance"), [("fast", 2), ("balanced", 0.5), ("best", 0)])
def test_effort_sets_the_tolerance(effort, tolerance):
    expected = twin.upscale(photo() / 255, bundled_model(2, effort), tolerance) * 255
    assert difference(foveate.upscale(photo(), effort=effort), expected).max() < 0.6


def test_the_layout_of_an_array_does_not_matter_and_it_is_left_unchanged():
    picture = np.asfortranarray(photo(60, 50))[::-1, ::2]
    picture.flags.writeable = False
    assert np.array_equal(foveate.upscale(picture), foveate.upscale(picture.copy()))


@pytest.mark.parametrize(
    ("settings", "size", "scales"),
    [
        ({"scale": 1.5}, (72, 60), [2]),
        ({"scale": 2.5}, (120, 100), [3]),
        ({"scale": 1}, (48, 40), [2]),
        ({"scale": 0.5}, (24, 20), []),
        ({"scale": 5}, (240, 200), [3, 2]),
        ({"scale": 8}, (384, 320), [4, 2]),
        ({"width": 100}, (100, 83), [3]),
        ({"height": 160}, (192, 160), [4]),
        ({"width": 1000, "height": 50}, (60, 50), [2]),
        ({"width": 60, "height": 1000}, (60, 50), [2]),
    ],
)
def test_any_size_goes_through_the_next_model_up(settings, size, scales):
    plan = foveate.analyse(photo(), **settings)
    assert (plan.size, [step.scale for step in plan.passes]) == (size, scales)
    expected = photo()
    for scale in scales:
        expected = foveate.upscale(expected, scale, **UNESTIMATED)
    expected = twin.pillow_resize(expected, size, Image.Resampling.LANCZOS).clip(0, 255)
    assert difference(plan.render(), expected).max() < 0.6


def test_denoising_brings_a_noisy_picture_nearer_the_clean_one():
    clean = photo(96, 96)
    noisy = (
        (clean + np.random.default_rng(0).normal(0, 10, clean.shape)).clip(0, 255).astype(np.uint8)
    )
    truth = foveate.upscale(clean)
    assert (
        psnr(foveate.upscale(noisy, denoise=10), truth)
        > psnr(foveate.upscale(noisy, denoise=0), truth) + 3
    )


@pytest.mark.parametrize(
    ("mode", "result"),
    [
        ("1", "L"),
        ("L", "L"),
        ("LA", "LA"),
        ("P", "RGB"),
        ("RGB", "RGB"),
        ("RGBA", "RGBA"),
        ("YCbCr", "RGB"),
    ],
)
def test_a_pillow_image_gives_a_pillow_image(mode, result):
    image = Image.fromarray(photo()).convert(mode)
    enlarged = foveate.upscale(image)
    assert enlarged.mode == result
    assert np.array_equal(enlarged, foveate.upscale(np.array(image.convert(result))))


def test_a_pillow_image_comes_back_upright_with_its_profile():
    exif, profile = Image.Exif(), pyvips.Image.profile_load("p3")
    exif[274] = 6
    Image.fromarray(photo()).save(file := io.BytesIO(), "PNG", exif=exif, icc_profile=profile)
    enlarged = foveate.upscale(Image.open(file))
    assert np.array_equal(enlarged, foveate.upscale(np.rot90(photo(), -1)))
    assert enlarged.info["icc_profile"] == profile


def test_a_deep_grey_pillow_image_stays_deep():
    deep = photo()[..., 0].astype(np.uint16) * 250
    assert np.array_equal(foveate.upscale(Image.fromarray(deep)), foveate.upscale(deep))


@pytest.mark.parametrize("scale", [0.2, 1.5, 2, 4])
@pytest.mark.parametrize("colour", [(255, 255, 255), (200, 30, 30)])
def test_a_soft_disc_has_no_rim_whatever_lies_under_its_transparency(scale, colour):
    alpha = converted(disc(80, 80, 25), np.uint8)[..., None]
    hidden = np.random.default_rng(0).integers(0, 256, (80, 80, 3))
    black, noisy = (
        np.dstack([np.where(alpha > 0, colour, under), alpha]).astype(np.uint8)
        for under in (0, hidden)
    )
    result = foveate.upscale(black, scale)
    assert np.array_equal(result, foveate.upscale(noisy, scale))
    view = as_viewed(Image.fromarray(result), behind=colour)
    # A rim would be tens of levels; the solver itself leaves a few beside an edge.
    assert difference(view, np.full(np.shape(view), colour)).max() <= 2
    assert not result[result[..., 3] == 0].any()


def test_alpha_is_as_sharp_as_colour_and_lines_up_with_it():
    truth = converted(disc(160, 160, 50, softness=1), np.uint8)
    small = np.array(Image.fromarray(truth).resize((40, 40), Image.Resampling.BICUBIC))
    alpha = foveate.upscale(np.dstack([np.full_like(small, 90), small]), 4)[..., 1]
    assert psnr(alpha, foveate.upscale(small, 4)) > 50
    assert (
        psnr(alpha, truth)
        > psnr(Image.fromarray(small).resize((160, 160), Image.Resampling.BICUBIC), truth) + 3
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_an_opaque_alpha_changes_nothing_and_stays_opaque(dtype):
    picture = converted(np.dstack([photo(), np.full((40, 48), 255, np.uint8)]), dtype)
    result = foveate.upscale(picture, 2.5)
    assert np.array_equal(result[..., :3], foveate.upscale(picture[..., :3], 2.5))
    assert (result[..., 3] == np.iinfo(dtype).max).all()


@pytest.mark.parametrize(
    ("picture", "complaint"),
    [
        ("photo.jpg", "no such file"),
        (7, "not int"),
        ([photo(), photo()], "in a loop"),
        (np.stack([photo(), photo()]), "in a loop"),
        (np.zeros((0, 4, 3), np.uint8), "shape"),
        (np.zeros((3, 40, 40), np.uint8), "shape"),
        (np.zeros(9, np.uint8), "shape"),
        (np.zeros((4, 4), np.int64), "int64"),
        (np.full((4, 4), 200.0), "from 0 to 1"),
        (np.full((4, 4), np.nan), "from 0 to 1"),
    ],
)
def test_what_is_not_a_picture_is_refused(picture, complaint):
    with pytest.raises(foveate.PictureError, match=complaint):
        foveate.upscale(picture)


@pytest.mark.parametrize(
    "settings",
    [
        *({"scale": scale} for scale in (0, -2, 1000, float("nan"), "2")),
        {"width": 0},
        {"width": 2.5},
        {"scale": 2, "height": 9},
        {"effort": "max"},
        {"denoise": -1},
        {"deblock": 3},
        {"threads": 0},
        {"sharpness": 2},
        {"device": "tpu"},
        {"efort": "fast"},
        {"model": 4},
        {"options": {"scale": 2}},
        {"background": "plaid", "mask": np.ones((40, 48))},
        {"background": (0, 0, 256), "mask": np.ones((40, 48))},
    ],
)
def test_a_bad_setting_is_refused_by_name(settings):
    with pytest.raises(foveate.OptionError, match=next(iter(settings))):
        foveate.upscale(photo(), **settings)
