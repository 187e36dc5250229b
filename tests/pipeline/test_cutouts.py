from unittest.mock import Mock

import numpy as np
import pytest
import pyvips
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from samples import (
    ROOT,
    as_viewed,
    ball_on_grass,
    difference,
    disc,
    photo,
    pixels,
    ring_trimap,
    saved,
)
from scipy.ndimage import maximum_filter, minimum_filter

import foveate
from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer
from foveate.io.masks import reading
from foveate.segmentation.subject import Subject, Thumbnail

PICTURE, ALPHA = ball_on_grass()
HARD, TRIMAP = ALPHA > 0.5, ring_trimap()
OPAQUE = np.full_like(TRIMAP, 255)


def found(probability, picture=PICTURE):
    return Subject(Thumbnail.of(Layer.of(picture), None, Workers()), probability.astype(np.float32))


@pytest.mark.parametrize("given", [{"trimap": TRIMAP}, {"mask": HARD}, {"mask": ALPHA}])
def test_a_cut_out_keeps_the_subjects_pixels_and_none_of_the_background(given):
    result = foveate.cutout(PICTURE, **given)
    assert difference(result[..., 3] / 255, ALPHA).mean() < 0.003
    assert np.array_equal(result[TRIMAP == 255, :3], PICTURE[TRIMAP == 255])
    assert not result[disc(120, 90, 30) == 0].any()
    assert result[result[..., 3] > 60, 1].max() < 65  # no green fringe


def test_an_enlarged_matte_is_sharper_than_a_bicubic_one():
    truth = disc(480, 360, 96)
    picture = np.asarray(
        Image.fromarray(ball_on_grass(480, 360, 96)[0]).resize((120, 90), Image.BICUBIC)
    )
    small = Image.fromarray(foveate.matte(picture, TRIMAP))
    bicubic = np.asarray(small.resize((480, 360), Image.BICUBIC)).clip(0, 1)
    alpha = foveate.cutout(picture, 4, trimap=TRIMAP)[..., 3] / 255
    assert ((alpha - truth) ** 2).mean() < 0.6 * ((bicubic - truth) ** 2).mean()


@pytest.mark.parametrize(
    "trimap",
    [
        TRIMAP / 255,
        TRIMAP.astype(int),
        TRIMAP.astype(np.uint16) * 257,
        np.dstack([TRIMAP] * 3),
        np.dstack([TRIMAP] * 3 + [OPAQUE]),
        np.dstack([PICTURE, TRIMAP]),
        np.dstack([TRIMAP] * 3 + [OPAQUE * (TRIMAP != 128)]),
        np.dstack([TRIMAP] * 3 + [OPAQUE * (TRIMAP != 0)]),
        np.where(TRIMAP == 128, 1, TRIMAP).astype(np.uint8),
        Image.fromarray(TRIMAP).convert("P"),
    ],
)
def test_every_clear_way_of_writing_a_trimap_means_the_same(trimap):
    assert np.array_equal(foveate.matte(PICTURE, trimap), foveate.matte(PICTURE, TRIMAP))


def test_a_trimap_saved_as_a_jpeg_or_at_another_size_still_serves(tmp_path):
    for trimap in saved(tmp_path / "t.jpg", TRIMAP), TRIMAP[::2, ::2]:
        assert difference(foveate.matte(PICTURE, trimap), ALPHA).mean() < 0.003


@pytest.mark.parametrize(
    ("trimap", "complaint"),
    [
        (OPAQUE // 2, "no white"),
        (OPAQUE * 0, "no white"),
        (TRIMAP | 128, "no black"),
        (PICTURE, "in colour"),
        (TRIMAP.T, "not the shape"),
    ],
)
def test_an_unclear_trimap_is_told_what_it_lacks(trimap, complaint):
    with pytest.raises(foveate.PictureError, match=f"the trimap: .*{complaint}"):
        foveate.matte(PICTURE, trimap)


def test_a_hard_mask_is_obeyed_beyond_two_pixels_from_its_edge():
    mask = np.zeros_like(HARD)
    mask[5:60, 20:100], mask[40:48, 30:90], mask[75:83, 10:18], mask[70, 30:] = (
        True,
        False,
        True,
        True,
    )
    alpha = foveate.cutout(PICTURE, mask=mask)[..., 3]
    assert (alpha[minimum_filter(mask, 5)] == 255).all()
    assert not alpha[~maximum_filter(mask, 5)].any()
    assert (alpha[70, 30:] == 255).all()


@pytest.mark.parametrize(
    "mask", [photo(120, 90), np.where(HARD[..., None], photo(120, 90) // 2, 255)]
)
def test_a_photo_is_no_mask(mask):
    with pytest.raises(foveate.PictureError, match=r"the mask: .*(photo|in colour)"):
        foveate.cutout(PICTURE, mask=mask)


def test_a_stray_clear_pixel_does_not_overrule_a_painted_mask():
    mask = np.dstack([np.rint(255 * ALPHA).astype(np.uint8), OPAQUE])
    mask[0, 0, 1] = 0
    assert np.array_equal(foveate.cutout(PICTURE, mask=mask)[..., 3], mask[..., 0])


def test_a_frame_with_no_subject_is_all_background(tmp_path, monkeypatch):
    def find(thumbnail, *_):
        return found(ALPHA * thumbnail.picture.any())

    monkeypatch.setattr("foveate.pipeline.segment.find_in", find)
    black = Image.fromarray(PICTURE * 0)
    source = saved(tmp_path / "a.png", PICTURE, save_all=True, append_images=[black])
    result = Image.open(foveate.upscale_file(source, task="cutout"))
    assert [np.array(frame)[45, 60, 3] for frame in ImageSequence.Iterator(result)] == [255, 0]
    with pytest.raises(foveate.NoSubjectError):
        foveate.upscale_file(saved(tmp_path / "b.png", black), task="cutout")


@pytest.mark.parametrize("role", ["mask", "trimap"])
def test_a_mask_is_decoded_once_for_all_frames(tmp_path, monkeypatch, role):
    reader = Mock(wraps=reading.read_still)
    monkeypatch.setattr(reading, "read_still", reader)
    later = [Image.fromarray(PICTURE // divisor) for divisor in (2, 3)]
    source = saved(tmp_path / "a.png", PICTURE, save_all=True, append_images=later)
    result = foveate.upscale_file(
        source, task="cutout", **{role: saved(tmp_path / "m.png", TRIMAP)}
    )
    assert [np.array(frame)[0, 0, 3] for frame in ImageSequence.Iterator(Image.open(result))] == [
        0
    ] * 3
    assert reader.call_count == 1


def test_an_all_white_trimap_keeps_everything():
    assert (foveate.matte(PICTURE, OPAQUE) == 1).all()


def test_an_empty_subject_is_said_plainly():
    with pytest.raises(foveate.NoSubjectError, match="no subject found"):
        foveate.upscale(PICTURE, subject=found(ALPHA * 0))


def test_a_subject_serves_a_copy_of_another_size():
    alpha = foveate.find_subject(ball_on_grass(240, 180, 48)[0], found(ALPHA))
    assert difference(alpha, disc(240, 180, 48)).mean() < 0.004


def test_a_picture_that_is_already_cut_out_keeps_its_edge():
    cut = foveate.cutout(PICTURE, trimap=TRIMAP)
    assert np.array_equal(foveate.cutout(cut, subject=found(ALPHA, cut))[..., 3], cut[..., 3])


def test_the_finders_see_a_wide_gamut_picture_as_it_looks():
    image, profile = Image.fromarray(PICTURE), pyvips.Image.profile_load("p3")
    image.info["icc_profile"] = profile
    seen = Thumbnail.of(Layer.of(PICTURE), profile, Workers()).picture
    assert difference(seen, as_viewed(image)).max() <= 1 < difference(seen, PICTURE).max()


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ({"crop": 0}, (40, 60)),
        ({"crop": 0.5}, (100, 120)),
        ({"crop": 0.5, "background": "blur"}, (80, 100)),
        ({"crop": 0.5, "width": 300}, (250, 300)),
    ],
)
def test_a_crop_has_an_even_margin_if_the_background_is_plain(settings, shape):
    box = np.zeros_like(TRIMAP)
    box[10:50, 10:70] = 254
    result = foveate.cutout(PICTURE, mask=box, **settings)
    assert result.shape[:2] == shape
    if shape == (100, 120):
        assert np.array_equal(result[..., 3], np.pad(box[10:50, 10:70], 30))


@pytest.mark.parametrize(
    "settings",
    [{"task": "cutout"}, {"task": "matte"}, {"crop": 0.1}, {"effect": "zoom-blur"}],
)
def test_what_is_removed_leaves_no_position_behind(tmp_path, settings):
    exif = Image.Exif()
    exif.get_ifd(0x8825)[1] = "N"
    source = saved(tmp_path / "a.jpg", PICTURE, exif=exif)
    assert (
        Image.open(foveate.upscale_file(source, tmp_path / "plain.jpg")).getexif().get_ifd(0x8825)
    )
    assert (
        not Image.open(foveate.upscale_file(source, mask=HARD, **settings))
        .getexif()
        .get_ifd(0x8825)
    )


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
def test_a_matte_is_written_as_a_grey_picture(tmp_path, suffix):
    source = saved(tmp_path / "a.jpg", PICTURE, quality=100, subsampling=0)
    result = foveate.upscale_file(source, tmp_path / f"m{suffix}", trimap=TRIMAP, task="matte")
    assert difference(np.atleast_3d(pixels(result))[..., 0] / 255, ALPHA).mean() < 0.005


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"mask": HARD, "trimap": TRIMAP}, "not both"),
        ({"subject": "unicorn"}, "subject must be auto"),
        ({"subject": ROOT / "README.md"}, "not a readable Foveate model"),
        ({"subject": ROOT / "examples" / "cat.jpg"}, "as the mask instead"),
        ({"subject": "cow", "method": "grouped"}, "--solver exact"),
        ({"mask": HARD, "background": PICTURE}, "not that ndarray$"),
        ({"effect": "sparkle"}, "effect must be"),
        ({"effect": "compose"}, "needs a picture to go onto"),
        ({"effect": "pop-up", "background": "white"}, "draws its own background"),
        ({"solver": "exact", "denoise": 5}, "removes no noise"),
    ],
)
def test_settings_that_make_no_sense_are_refused(settings, complaint):
    with pytest.raises(foveate.FoveateError, match=complaint):
        foveate.upscale(PICTURE, **settings)


@given(st.tuples(*[st.integers(-12, 12)] * 2, *[st.integers(1, 14)] * 2), st.booleans())
def test_a_frame_past_the_edge_matches_padding(place, repeats):
    left, top, width, height = place
    picture, beyond = PICTURE[:5, :7], "edge" if repeats else "constant"
    frame = Rectangle(left, top, left + width, top + height)
    padded = np.pad(picture, ((30, 30), (30, 30), (0, 0)), beyond)
    assert np.array_equal(
        Layer.of(picture).framed(frame, beyond).whole(), padded[frame.moved(30, 30).slices]
    )
