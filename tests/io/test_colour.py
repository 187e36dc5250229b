import struct

import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo
from samples import as_viewed, difference, saved

import foveate
from foveate.io.metadata import profiles

P3, PRESS = pyvips.Image.profile_load("p3"), pyvips.Image.profile_load("cmyk")
ORANGE = (200, 110, 60)


def flat(colour, mode="RGB"):
    return Image.new(mode, (24, 24), colour)


def seen(image):
    return np.array(as_viewed(image if isinstance(image, Image.Image) else Image.open(image)))[8, 8]


def tagged(image, profile):
    image.info["icc_profile"] = profile
    return image


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
@pytest.mark.parametrize("strip", [False, True])
def test_wide_gamut_keeps_its_profile_and_its_numbers(tmp_path, suffix, strip):
    source = saved(tmp_path / "a.png", flat((250, 5, 5)), icc_profile=P3)
    result = Image.open(foveate.upscale_file(source, tmp_path / f"b.{suffix}", strip=strip))
    assert result.info["icc_profile"] == P3
    assert difference(result.getpixel((8, 8)), (250, 5, 5)).max() <= 3


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_grey_with_a_profile_looks_the_same_even_in_formats_without_grey(tmp_path, suffix):
    source = saved(
        tmp_path / "a.png",
        flat(64, "L"),
        icc_profile=profiles.matrix_profile(profiles.SRGB, 1.0, grey=True),
    )
    assert (
        difference(seen(foveate.upscale_file(source, tmp_path / f"b.{suffix}")), [137] * 3).max()
        <= 2
    )


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_cmyk_looks_the_same(tmp_path, suffix):
    source = saved(tmp_path / f"a.{suffix}", flat((40, 150, 190, 20), "CMYK"), icc_profile=PRESS)
    assert difference(seen(foveate.upscale_file(source)), seen(source)).max() <= 3
    assert difference(seen(foveate.upscale(Image.open(source))), seen(source)).max() <= 3


def test_ycck_looks_the_same_as_cmyk(tmp_path):
    import imagecodecs

    inks = np.full((24, 24, 4), (40, 150, 190, 20), np.uint8)
    (tmp_path / "a.jpg").write_bytes(
        imagecodecs.jpeg8_encode(255 - inks, colorspace="CMYK", outcolorspace="YCCK")
    )
    expected = seen(tagged(Image.frombytes("CMYK", (24, 24), inks.tobytes()), PRESS))
    assert Image.open(tmp_path / "a.jpg").info["adobe_transform"] == 2
    assert difference(seen(foveate.upscale_file(tmp_path / "a.jpg")), expected).max() <= 3


@pytest.mark.parametrize("bits", [8, 16])
def test_lab_looks_the_same(tmp_path, bits):
    lab = ImageCms.profileToProfile(
        flat((40, 90, 200)),
        ImageCms.createProfile("sRGB"),
        ImageCms.createProfile("LAB"),
        outputMode="LAB",
    )
    saved(tmp_path / "a.tif", lab)
    if bits == 16:
        deep = tifffile.imread(tmp_path / "a.tif").astype(np.uint16) * np.uint16([257, 256, 256])
        tifffile.imwrite(tmp_path / "a.tif", deep, photometric="cielab")
    assert difference(seen(foveate.upscale_file(tmp_path / "a.tif")), (40, 90, 200)).max() <= 3


def test_built_profiles_agree_with_published_ones():
    assert (
        difference(
            seen(tagged(flat(ORANGE), profiles.matrix_profile(profiles.SRGB, None))), ORANGE
        ).max()
        <= 1
    )
    assert (
        difference(
            seen(tagged(flat(ORANGE), profiles.coded_profile(12, 13))),
            seen(tagged(flat(ORANGE), P3)),
        ).max()
        <= 1
    )


def test_png_gamma_is_kept_in_png_and_becomes_a_profile_elsewhere(tmp_path):
    chunks = PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    source = saved(tmp_path / "a.png", flat((64, 64, 64)), pnginfo=chunks)
    same = Image.open(foveate.upscale_file(source))
    assert (same.info["gamma"], same.getpixel((8, 8)), same.info.get("icc_profile")) == (
        1,
        (64, 64, 64),
        None,
    )
    assert difference(seen(foveate.upscale_file(source, format="jpeg")), [137] * 3).max() <= 2


def test_heic_whose_primaries_are_a_code_keeps_them_and_hdr_is_refused(tmp_path):
    for name, transfer in (("p3.heic", 13), ("hdr.heic", 16)):
        codes = {
            "color_primaries": 12,
            "transfer_characteristics": transfer,
            "matrix_coefficients": 6,
            "full_range_flag": 1,
        }
        pillow_heif.from_pillow(flat(ORANGE)).save(tmp_path / name, save_nclx_profile=True, **codes)
    assert (
        difference(
            seen(foveate.upscale_file(tmp_path / "p3.heic")), seen(tagged(flat(ORANGE), P3))
        ).max()
        <= 3
    )
    with pytest.raises(foveate.PictureError, match="HDR"):
        foveate.upscale_file(tmp_path / "hdr.heic")


@pytest.mark.parametrize(
    ("samples", "complaint"), [(np.float32(9), "outside 0..1"), (np.int16(9), "signed")]
)
def test_samples_with_no_clear_range_are_refused(tmp_path, samples, complaint):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8), samples))
    with pytest.raises(foveate.PictureError, match=complaint):
        foveate.upscale_file(tmp_path / "a.tif")
