"""On scikit-image's photos, which no bundled model has been trained on."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageSequence
from samples import difference, mean_psnr, needs_data, photo, psnr, saved
from scipy.ndimage import gaussian_filter

import foveate
from foveate.degradation.parameters import Degradation
from foveate.degradation.synthesis import Degrader, named_degrader
from foveate.evaluation.protocol import Pair, enlarged, luma_psnr, unestimated
from foveate.image.layers import converted

AUTO = foveate.Options(style="faithful")
OFF = foveate.Options(sharpness=0, denoise=0, deblock=0)


@cache
def pairs(degrader):
    return [
        Pair.of(getattr(skimage.data, name)(), degrader)
        for name in ("astronaut", "chelsea", "coffee")
    ]


def score(degrader, options, table=True):
    seen = [pair if table else replace(pair, quantiser=0) for pair in pairs(degrader)]
    return np.mean([luma_psnr(pair, enlarged(pair, options)) for pair in seen])


@pytest.mark.parametrize(
    ("degrader", "gain"),
    [
        (named_degrader("sharpened", 2), 2),
        (named_degrader("sharpened", 2, jpeg=85), 1),
        (named_degrader("box", 2), 0.2),
        (named_degrader("bilinear", 2), 0.4),
        (Degrader(2, blur=0.5), 0.5),
        (Degrader(2, noise=8), 2),
        (Degrader(2, codec="WebP", quality=60), 0.1),
        (Degrader(2), -0.2),
    ],
    ids=str,
)
def test_estimates_gain_on_damaged_pictures_and_cost_little_on_clean_ones(degrader, gain):
    assert score(degrader, AUTO) > score(degrader, unestimated(AUTO)) + gain


def test_a_jpeg_without_its_table_gets_most_of_what_the_table_would_give():
    jpeg, plain = Degrader(2, codec="JPEG", quality=60), replace(OFF, deblock="auto")
    none, blind, told = score(jpeg, OFF), score(jpeg, plain, table=False), score(jpeg, plain)
    assert blind - none > 2 / 3 * (told - none) > 0.2


def test_clean_pictures_keep_their_grain():
    for pair in pairs(Degrader(2)):
        degradation = foveate.analyse(pair.reduced).damage
        assert (degradation.noise, degradation.quantiser) == (0, 0)


@pytest.mark.parametrize(
    "picture",
    [
        photo(40, 40),
        photo(500, 31),
        np.full((300, 300), 90, np.uint8),
        np.tile(np.arange(256, dtype=np.uint8), (99, 1)),
    ],
)
def test_a_tiny_or_flat_picture_is_left_alone(picture):
    assert foveate.analyse(picture).damage == Degradation()


def test_numbers_and_zeros_overrule_the_estimates():
    noisy = pairs(Degrader(2, noise=9, codec="JPEG", quality=60))[0].reduced
    assert foveate.analyse(noisy).damage.quantiser > 20
    assert foveate.analyse(noisy, sharpness=0, denoise=0, deblock=0).damage == Degradation()
    assert foveate.analyse(noisy, sharpness=0.5, denoise=4, deblock="table").damage == Degradation(
        0, 4, (-0.5, 0)
    )


def test_sharpness_runs_from_softer_to_sharper():
    energies = [
        np.diff(foveate.upscale(photo(), sharpness=value).astype(float), axis=0).std()
        for value in (-1, -0.3, 0, 0.3, 1)
    ]
    assert energies == sorted(set(energies))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_the_type_of_sample_and_an_opaque_alpha_do_not_change_the_estimate(dtype):
    picture = pairs(named_degrader("sharpened", 2))[0].reduced
    other = converted(np.dstack([picture, np.full(picture.shape[:2], 255, np.uint8)]), dtype)
    assert (
        difference(*(foveate.analyse(each).damage.softening for each in (picture, other))).max()
        < 0.011
    )


def test_correcting_a_soft_picture_does_not_buy_it_more_steps():
    soft = pairs(named_degrader("bilinear", 2))[0].reduced
    plans = [foveate.analyse(soft, sharpness=sharpness) for sharpness in ("auto", 0)]
    assert plans[0].damage.gain > 1.15
    assert plans[0].work.layer.whole().mean() < 1.05 * plans[1].work.layer.whole().mean()


def test_one_animation_gets_one_estimate(tmp_path, monkeypatch):
    # Integers would round differently for 64 pixels around the change.
    monkeypatch.setattr("foveate.compute.integers.PAYS", False)
    sharp = pairs(named_degrader("sharpened", 2))[0].reduced
    changed = np.vstack([sharp[:64], gaussian_filter(sharp, (1, 1, 0))[64:]])
    first, second = map(Image.fromarray, (sharp, changed))
    result = foveate.upscale_file(
        saved(tmp_path / "a.png", first, save_all=True, append_images=[second])
    )
    tops = [
        np.array(frame.convert("RGB"))[:48] for frame in ImageSequence.Iterator(Image.open(result))
    ]
    assert psnr(*tops) > 80 > psnr(foveate.upscale(sharp)[:48], foveate.upscale(changed)[:48])


@needs_data
def test_faithful_is_well_above_bicubic_however_bsd25_was_reduced():
    bicubic = {
        "bicubic": 29.59,
        "lanczos": 29.86,
        "box": 29.75,
        "bilinear": 28.74,
        "sharpened": 29.85,
    }
    scores = {name: mean_psnr("BSD25", named_degrader(name, 2), AUTO) for name in bicubic}
    assert all(scores[name] >= bicubic[name] + 0.7 for name in bicubic), scores
    assert np.mean(list(scores.values())) >= 31.25
    assert scores["bicubic"] >= 31.72 - 0.1
    assert mean_psnr("BSD25", named_degrader("bicubic", 2), foveate.Options()) >= 31.72 - 0.1


@pytest.mark.parametrize("pattern", [[[0, 2], [3, 1]], [[0, 1], [1, 0]], [[0, 1]], [[0, 1, 2]]])
@pytest.mark.parametrize("channels", [[0], [0, 1, 2]])
def test_dithering_that_is_like_no_training_picture_keeps_its_tones(pattern, channels):
    levels = (np.tile(pattern, (96, 96))[:96, :96, None] + 0.5) / (np.max(pattern) + 1)
    dithered = np.uint8(255 * (photo(96, 96)[..., channels] / 255 > levels))
    plan = foveate.analyse(dithered)
    assert np.abs(plan.damage.softening).max() <= 2.1
    tones = (
        picture.reshape(6, n, 6, n, -1).mean((1, 3))
        for picture, n in ((dithered, 16), (plan.render(), 32))
    )
    assert difference(*tones).mean() < 8
