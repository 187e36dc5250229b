import numpy as np
import pytest
import pyvips
import twin
from PIL import Image
from samples import as_viewed, difference, disc, photo, pixels, psnr, saved
from scipy.ndimage import maximum_filter

import foveate
from foveate.image.planes import over_windows

PICTURE = photo(120, 96)
BOX = np.zeros((96, 120), np.uint8)
BOX[22:70, 31:90] = 255
INSIDE, FAR = np.s_[44:140, 62:180], np.s_[:32]


def test_the_subject_is_restored_and_the_rest_is_plain_bicubic():
    result, restored = foveate.upscale(PICTURE, mask=BOX), foveate.upscale(PICTURE)
    bicubic = twin.pillow_resize(PICTURE, (240, 192)).clip(0, 255)
    assert difference(result[INSIDE], restored[INSIDE]).max() <= 3
    assert difference(result[FAR], bicubic[FAR]).max() < 0.6
    assert difference(restored[FAR], bicubic[FAR]).max() > 5


def test_detail_fades_out_past_a_hard_mask_with_no_seam():
    noise = np.random.default_rng(0).uniform(0.4, 0.6, (400, 64, 1)).astype(np.float32)
    half, bicubic = np.tile(np.arange(64) < 30, (400, 1)), twin.pillow_resize(noise, (128, 800))
    masked, full = (
        difference(foveate.upscale(noise, mask=mask), bicubic).mean((0, 2)) for mask in (half, None)
    )
    share = masked / full
    assert share[:60].min() > 0.95
    assert share[72:].max() < 0.01
    assert np.abs(np.diff(share)).max() < 0.3


@pytest.mark.parametrize("mask", [BOX | 255, BOX >= 0, np.ones(BOX.shape, int)])
def test_a_white_mask_is_no_mask(mask):
    assert np.array_equal(foveate.upscale(PICTURE, mask=mask), foveate.upscale(PICTURE))


@pytest.mark.parametrize(
    "mask",
    [
        BOX > 0,
        BOX / 255,
        BOX // 255,
        (BOX // 255).astype(np.uint16),
        np.where(BOX, 1, 0),
        BOX.astype(np.uint16) * 257,
        np.dstack([BOX] * 3),
        np.dstack([BOX // 2, BOX * 0, BOX * 0]),
        np.dstack([BOX, BOX, BOX, BOX | 255]),
        np.dstack([PICTURE, BOX]),
        Image.fromarray(BOX).convert("1"),
    ],
)
def test_every_clear_way_of_writing_a_mask_means_the_same(mask):
    assert np.array_equal(foveate.upscale(PICTURE, mask=mask), foveate.upscale(PICTURE, mask=BOX))


def test_a_mask_of_another_size_is_used_if_it_has_the_pictures_shape():
    larger = BOX.repeat(2, 0).repeat(2, 1)
    assert np.array_equal(
        foveate.upscale(PICTURE, mask=larger, background="transparent")[..., 3], larger
    )
    with pytest.raises(foveate.PictureError, match=r"96x120.*120x96"):
        foveate.upscale(PICTURE, mask=BOX.T)


def test_an_all_grey_mask_file_is_told_what_it_lacks(tmp_path):
    with pytest.raises(foveate.PictureError, match=r"grey\.png: has no white"):
        foveate.upscale(PICTURE, mask=saved(tmp_path / "grey.png", BOX * 0 + 128))


def test_a_mask_follows_the_upright_picture(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    source = saved(tmp_path / "a.png", np.rot90(PICTURE), exif=exif)
    result = foveate.upscale_file(source, mask=saved(tmp_path / "mask.png", BOX))
    assert np.array_equal(pixels(result), foveate.upscale(PICTURE, mask=BOX))


@pytest.mark.parametrize("colour", ["#336699", (51, 102, 153)])
@pytest.mark.parametrize("picture", [PICTURE, PICTURE[..., 0]])
def test_a_colour_replaces_the_background_even_of_a_grey_picture(picture, colour):
    result = foveate.upscale(picture, mask=BOX, background=colour)
    assert (result[FAR] == (51, 102, 153)).all()
    assert (
        psnr(
            result[INSIDE][4:-4, 4:-4, 0],
            np.atleast_3d(foveate.upscale(picture))[INSIDE][4:-4, 4:-4, 0],
        )
        > 50
    )


def test_a_background_colour_looks_right_in_a_wide_gamut_picture(tmp_path):
    source = saved(tmp_path / "a.png", PICTURE, icc_profile=pyvips.Image.profile_load("p3"))
    result = foveate.upscale_file(source, mask=BOX, background=(200, 60, 40))
    assert difference(as_viewed(Image.open(result)).getpixel((0, 0)), (200, 60, 40)).max() <= 2


def test_transparency_is_the_lesser_of_the_mask_and_the_pictures_own_alpha():
    result = foveate.upscale(
        np.dstack([PICTURE, BOX * 0 + 100]), mask=BOX, background="transparent"
    )
    assert (result[INSIDE][4:-4, 4:-4, 3] == 100).all()
    assert not result[FAR].any()


def test_a_blurred_background_is_smooth_and_has_no_halo_of_the_subject():
    inside = disc(300, 300, 70) > 0.5
    green = np.random.default_rng(0).integers(60, 200, (300, 300, 1)) * (0, 1, 0)
    result = foveate.upscale(
        np.where(inside[..., None], (255, 0, 0), green).astype(np.uint8),
        mask=inside,
        background="blur",
    )
    outside = result[disc(600, 600, 145) == 0]
    assert outside[:, 0].max() <= 1
    behind = result[:300][disc(600, 600, 145)[:300] == 0, 1]  # the ground below stays in focus
    assert behind.mean() == pytest.approx(np.mean(green[..., 1] ** 2.2) ** (1 / 2.2), abs=1)
    assert behind.std() < 5
    assert difference(result[300, 300], (255, 0, 0)).max() <= 2


def test_windows_match_scipy():
    assert np.array_equal(
        over_windows(PICTURE[..., 0], np.maximum),
        maximum_filter(PICTURE[..., 0], 5, mode="nearest"),
    )


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("m.jpg", BOX),
        ("m.webp", BOX),
        ("m.png", BOX | 1),
        ("m.png", np.dstack([BOX] * 3 + [255 - np.eye(96, 120, dtype=np.uint8)])),
    ],
)
def test_a_mask_that_is_only_nearly_clean_still_leaves_nothing_of_the_background(
    tmp_path, name, mask
):
    result = foveate.upscale(PICTURE, mask=saved(tmp_path / name, mask), background="transparent")
    result[40:144, 58:184] = 0
    assert not result.any()


@pytest.mark.parametrize("behind", [(255, 255, 255), (0, 0, 255)])
def test_a_mask_in_colour_with_no_black_is_ambiguous(behind):
    with pytest.raises(foveate.PictureError, match="no black"):
        foveate.upscale(PICTURE, mask=np.where(BOX[..., None], (255, 0, 0), behind))
