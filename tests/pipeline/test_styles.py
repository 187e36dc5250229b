import io
import json

import graphics
import numpy as np
import pytest
import skimage.data
import twin
from PIL import Image, ImageSequence
from samples import UNESTIMATED, difference, disc, photo, psnr, random_model, run, saved
from scipy.fft import dctn, idctn
from scipy.ndimage import gaussian_filter, laplace

import foveate
from foveate.degradation.synthesis import Degrader
from foveate.degradation.wear import Wear

SETTINGS = [(2, "balanced"), (2, "fast"), (3, "balanced"), (4, "balanced"), (4, "best")]
ASTRONAUT = skimage.data.astronaut()
Y, X = np.mgrid[:64, :64]


def as_jpeg(picture, quality):
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def reduced(picture, scale, shape=Image.Resampling.BICUBIC):
    image = Image.fromarray(picture)
    return np.asarray(image.resize((image.width // scale, image.height // scale), shape))


def sprite(side=32, colours=9):
    random = np.random.default_rng(0)
    palette = np.c_[random.integers(256, size=(colours, 3)), np.full(colours, 255)].astype(np.uint8)
    indices = random.integers(colours, size=(side // 4, side // 4)).repeat(4, 0).repeat(4, 1)
    indices[tuple(random.integers(side, size=(2, 3 * side)))] = 0
    return palette[indices] * (disc(side, side, side / 2) > 0.5)[..., None]


def modules(side=33):
    """As a QR code has them, one pixel each."""
    return (
        np.pad(
            np.random.default_rng(0).integers(2, size=(side, side), dtype=np.uint8),
            4,
            constant_values=1,
        )
        * 255
    )


@pytest.mark.parametrize("scale", [2, 3, 4, 10])
@pytest.mark.parametrize(
    "picture",
    [sprite(), sprite(96, 30)[..., :3], modules(), modules(150).repeat(5, 0).repeat(5, 1)],
    ids=["sprite", "scene", "code", "large code"],
)
def test_pixel_art_and_codes_stay_exact_by_default(picture, scale):
    assert np.array_equal(
        foveate.upscale(picture, scale), picture.repeat(scale, 0).repeat(scale, 1)
    )


def test_pixels_at_a_fractional_scale_blend_without_ringing():
    result = foveate.upscale(50 + modules() // 2, 2.5, style="pixel")
    assert (result.min(), result.max()) == (50, 177)


@pytest.mark.parametrize(
    "picture",
    [
        photo(20, 20),
        photo(6, 5),
        np.asarray(Image.fromarray(photo(200, 200)).quantize(32).convert("RGB")),
        np.uint8(255 * disc(48, 48, 15)),
        np.tile(np.arange(60, dtype=np.uint8), (60, 1)),
        np.asarray(Image.fromarray(graphics.ORIGINALS["serif"]()).quantize(16).convert("RGB")),
    ],
    ids=["icon", "speck", "gif", "smooth disc", "ramp", "text"],
)
def test_few_colours_alone_do_not_make_pixel_art(picture):
    assert foveate.analyse(picture).style != "pixel"


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_clean_photos_stay_faithful_and_worn_ones_are_restored(name):
    original, random = getattr(skimage.data, name)()[:296, :400], np.random.default_rng(0)
    clean, noisy = (Degrader(2, noise=noise).apply(original, random)[0] for noise in (0, 12))
    pictures = clean, as_jpeg(clean, 95), noisy, as_jpeg(clean, 60), np.asarray(as_jpeg(clean, 40))
    assert [foveate.analyse(each).style for each in pictures] == ["faithful"] * 2 + ["crisp"] * 3


@pytest.mark.parametrize(
    "settings",
    [UNESTIMATED, {"denoise": 5}, {"deblock": "table"}, {"model": random_model()}],
    ids=list,
)
def test_stated_corrections_and_models_leave_auto_faithful(settings):
    worn = as_jpeg(photo(160, 160), 40)
    assert foveate.analyse(worn, **settings).style == "faithful"


@pytest.mark.parametrize(
    "settings",
    [
        {"style": "crisp", "model": random_model()},
        {"style": "pixel", "denoise": 4},
        {"style": "oil"},
    ],
)
def test_a_style_that_cannot_be_honoured_is_refused(settings):
    with pytest.raises(foveate.OptionError, match="style"):
        foveate.upscale(photo(), **settings)


@pytest.mark.parametrize("style", ["crisp", "drawing"])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_restoring_removes_noise_and_keeps_edges(style, scale):
    original = np.uint8(60 + 130 * disc(48 * scale, 48 * scale, 15 * scale, 1))[..., None].repeat(
        3, 2
    )
    worn = Degrader(scale, blur=0.5, noise=8, codec="JPEG").apply(
        original, np.random.default_rng(0)
    )[0]
    plain = twin.pillow_resize(worn, original.shape[:2])
    assert psnr(foveate.upscale(worn, scale, style=style), original) > psnr(plain, original) + 4


def test_numbers_still_act_on_a_restoring_style():
    def roughness(**settings):
        result = foveate.upscale(photo(96, 96), style="crisp", **settings)
        return np.diff(result.astype(float), axis=0).std()

    assert roughness(sharpness=-1) < roughness() < roughness(sharpness=1)
    assert roughness(denoise=25) < 0.9 * roughness()


@pytest.mark.parametrize("style", ["crisp", "drawing", "pixel"])
def test_every_style_keeps_strips_masks_alpha_and_sixteen_bits(style, request):
    picture = np.dstack([photo(90, 70), np.uint8(255 * disc(90, 70, 40))]).astype(np.uint16) * 257
    settings = {"style": style, "mask": disc(90, 70, 25)}
    whole = foveate.upscale(picture, 3, **settings)
    request.getfixturevalue("thin_strips")
    assert np.array_equal(whole, foveate.upscale(picture, 3, threads=1, **settings))
    assert (whole.dtype, whole.shape, whole[0, 0, 3], whole[105, 135, 3]) == (
        np.uint16,
        (210, 270, 4),
        0,
        65535,
    )


@pytest.mark.parametrize("scale", [2, 3])
def test_a_reduced_model_gives_the_reduced_detail(scale):
    picture, model = 0.4 + photo(16, 12) / 2550, random_model(4)

    def detail(model):
        size = 16 * model.scale, 12 * model.scale
        whole = twin.upscale(picture, model) - twin.pillow_resize(picture, size)
        return whole.reshape(12, model.scale, 16, model.scale, 3)

    lowest = dctn(detail(model), axes=(1, 3), norm="forward")[:, :scale, :, :scale]
    assert (
        difference(
            detail(model.reduced_to(scale)), idctn(lowest, axes=(1, 3), norm="forward")
        ).max()
        < 1e-5
    )


def test_an_animation_has_one_style_and_the_report_names_it(tmp_path):
    frames = [Image.fromarray(np.roll(sprite()[..., :3], shift, 0)) for shift in (0, 3)]
    saved(tmp_path / "in" / "a.png", frames[0], save_all=True, append_images=frames[1:])
    saved(tmp_path / "in" / "b.jpg", photo(160, 160), quality=50)
    run("upscale", "in", "-o", "out", "--report", "r", cwd=tmp_path)
    lines = map(json.loads, (tmp_path / "r").read_text().splitlines())
    assert {line["source"][-5]: line["style"] for line in lines} == {"a": "pixel", "b": "crisp"}
    last = ImageSequence.all_frames(Image.open(tmp_path / "out" / "a_x2.png"))[1]
    assert np.array_equal(np.asarray(last.convert("RGB"))[::2, ::2], frames[1])


@pytest.mark.parametrize("style", ["faithful", "crisp", "drawing"])
@pytest.mark.parametrize(("scale", "effort"), SETTINGS)
def test_flat_colours_stay_exact_and_grey_stays_grey(style, scale, effort):
    for colour in (0, 0, 0), (255, 255, 255), (255, 0, 0), (30, 200, 128):
        picture = np.full((40, 80, 3), colour, np.uint8)
        picture[:, 60:] = photo(20, 40)
        assert (
            foveate.upscale(picture, scale, style=style, effort=effort)[:, : 50 * scale] == colour
        ).all()
    result = foveate.upscale(
        as_jpeg(photo(96, 96)[..., [1, 1, 1]], 60), scale, style=style, effort=effort
    )
    assert not np.ptp(result, axis=2).any()


@pytest.mark.parametrize(("scale", "effort"), SETTINGS)
@pytest.mark.parametrize("pattern", [(X + Y) % 2, X % 2, Y % 2, X * Y % 2], ids=list("cvhd"))
def test_a_pattern_of_single_pixels_in_a_photo_keeps_its_tone_and_contrast(scale, effort, pattern):
    picture = photo(128, 128)
    picture[30:94, 33:97] = 100 + 56 * pattern[..., None]
    result = foveate.upscale(picture, scale, effort=effort, style="faithful")
    inside = result[33 * scale : 91 * scale, 36 * scale : 94 * scale]
    assert abs(inside.mean() - (100 + 56 * pattern.mean())) < 1
    assert np.ptp(inside) < 1.3 * 56


@pytest.mark.parametrize(("scale", "effort"), SETTINGS[:4])
@pytest.mark.parametrize("name", graphics.ORIGINALS)
def test_patterns_text_stars_and_screens_are_not_below_bicubic(name, scale, effort, request):
    if name == "sine" or (name in ("rings", "large stars") and effort == "fast"):
        reason = "a known miss: bicubic is nearly exact on these smooth patterns"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    original = graphics.ORIGINALS[name]()
    small = reduced(original, scale)
    plain = Image.fromarray(small).resize(original.shape[:2], Image.Resampling.BICUBIC)
    assert psnr(foveate.upscale(small, scale, effort=effort), original) >= psnr(plain, original)


@pytest.mark.parametrize("noise", [10, 20])
@pytest.mark.parametrize("quality", [60, 85])
def test_noise_in_a_jpeg_is_found_and_removed(noise, quality):
    small = Degrader(2, noise=noise).apply(ASTRONAUT, np.random.default_rng(0))[0]
    found, kept, told = (
        foveate.analyse(as_jpeg(small, quality), style="faithful", denoise=how)
        for how in ("auto", 0, noise)
    )
    assert noise / 2 < found.damage.noise < 1.3 * noise
    scores = [psnr(plan.render(), ASTRONAUT) for plan in (found, kept, told)]
    assert scores[0] - scores[1] > 0.7 * (scores[2] - scores[1]) > 0.1


def test_wear_is_seeded_and_grows_with_its_severity():
    def worn(severity, seed):
        return Wear(4, severity).apply(ASTRONAUT[:256, :256], np.random.default_rng(seed))[0]

    clean = reduced(ASTRONAUT[:256, :256], 4)
    scores = [
        np.mean([psnr(worn(severity, seed), clean) for seed in range(8)])
        for severity in (0, 0.5, 1)
    ]
    assert scores[0] > scores[1] + 2 > scores[2] + 4
    assert np.array_equal(worn(0.5, 1), worn(0.5, 1))


def test_early_exits_leave_no_more_block_edges_in_a_jpeg_sky_than_full_depth():
    sky = np.uint8(np.dstack([90 + 0.4 * Y + 0.1 * X, 120 + 0.5 * Y, 200 - 0.2 * X]))

    def steps(effort):
        result = foveate.upscale(as_jpeg(sky, 55), 4, style="faithful", effort=effort)
        blurred = gaussian_filter(np.asarray(result, float) @ twin.YCBCR[0], 2)
        return laplace(blurred)[8:-8, 8:-8].std()

    assert steps("balanced") < 1.1 * steps("best")


def test_only_a_restoring_style_takes_fewer_steps_on_a_large_picture(monkeypatch):
    def steps(**settings):
        return foveate.analyse(ASTRONAUT[:128, 160:288], **settings).work.layer.whole().mean()

    cases = [{"style": "crisp"}, {"style": "crisp", "effort": "best"}, {"style": "faithful"}]
    small = [steps(**case) for case in cases]
    monkeypatch.setattr("foveate.upscalers.lista.upscaler.LARGE", 128 * 16)
    large = [steps(**case) for case in cases]
    assert large[0] < 0.8 * small[0]
    assert large[1:] == small[1:]
