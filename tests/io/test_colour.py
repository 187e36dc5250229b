import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo
from samples import as_viewed, difference, disc, saved

import foveate
from foveate.io.metadata import profiles
from foveate.io.metadata.png_chunks import chunk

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


def saved_heic(path, image, primaries, transfer):
    pillow_heif.from_pillow(image).save(
        path,
        save_nclx_profile=True,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=6,
        full_range_flag=1,
    )
    return path


def coded_png(path, image, codes, **options):
    """Pillow writes only the chunks that it knows."""
    data = saved(path, image, **options).read_bytes()
    path.write_bytes(data[:33] + chunk(b"cICP", bytes(codes)) + data[33:])
    return path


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


def test_heic_whose_primaries_are_a_code_keeps_them(tmp_path):
    saved_heic(tmp_path / "p3.heic", flat(ORANGE), 12, 13)
    assert (
        difference(
            seen(foveate.upscale_file(tmp_path / "p3.heic")), seen(tagged(flat(ORANGE), P3))
        ).max()
        <= 3
    )


@pytest.mark.parametrize(
    ("samples", "complaint"), [(np.float32(9), "outside 0..1"), (np.int16(9), "signed")]
)
def test_samples_with_no_clear_range_are_refused(tmp_path, samples, complaint):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8), samples))
    with pytest.raises(foveate.PictureError, match=complaint):
        foveate.upscale_file(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("suffix", "settings"),
    [
        ("jpg", {"strip": True}),
        ("tif", {}),
        ("webp", {}),
        ("png", {"task": "cutout", "mask": np.ones((24, 24))}),
    ],
)
def test_adobe_rgb_that_a_camera_states_in_exif_alone_stays_vivid(tmp_path, suffix, settings):
    exif = Image.Exif()
    exif[0x8769] = {40961: 65535, 0xA005: {1: "R03"}}
    source = saved(tmp_path / "a.jpg", flat((200, 40, 40)), exif=exif, quality=100)
    # By the published matrix from linear Adobe RGB to linear sRGB.
    expected = (232, 35, 35)
    result = foveate.upscale_file(source, tmp_path / f"b.{suffix}", **settings)
    assert difference(seen(result), expected).max() <= 3
    assert difference(seen(foveate.upscale(Image.open(source))), expected).max() <= 3


@pytest.mark.parametrize("compression", [None, "zlib", "lzma", "zstd"])
@pytest.mark.parametrize(
    ("samples", "extras"),
    [([0.5] * 3, None), ([0.5] * 4, [2]), ([0.25, 0.25, 0.25, 0.5], [1])],
)
@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_float_rgb_is_linear_light_however_it_is_stored(
    tmp_path, compression, samples, extras, dtype
):
    picture = np.full((8, 8, len(samples)), samples, dtype)
    tifffile.imwrite(
        tmp_path / "a.tif", picture, photometric="rgb", compression=compression, extrasamples=extras
    )
    result = tifffile.imread(foveate.upscale_file(tmp_path / "a.tif"))[8, 8] / 257
    assert difference(result, [187.5, 187.5, 187.5, 127.5][: len(samples)]).max() < 1


def test_cicp_wins_over_a_profile(tmp_path):
    plain = coded_png(tmp_path / "a.png", flat(ORANGE), (1, 13, 0, 1), icc_profile=P3)
    assert difference(seen(foveate.upscale_file(plain, format="tiff")), ORANGE).max() <= 1
    linear = profiles.matrix_profile(profiles.SRGB, 1.0)
    wide = coded_png(tmp_path / "b.png", flat(ORANGE), (12, 13, 0, 1), icc_profile=linear)
    expected = seen(tagged(flat(ORANGE), P3))
    assert difference(seen(foveate.upscale_file(wide, format="tiff")), expected).max() <= 1
    same = foveate.upscale_file(wide).read_bytes()
    assert (b"cICP\x0c\x0d\0\1" in same, b"iCCP" in same) == (True, False)


@pytest.mark.parametrize(
    ("code", "luminances"),
    [  # of red, green and blue, as each standard publishes them
        (4, (0.299, 0.587, 0.114)),
        (5, (0.222, 0.707, 0.071)),
        (6, (0.212, 0.701, 0.087)),
        (7, (0.212, 0.701, 0.087)),
        (9, (0.263, 0.678, 0.059)),
        (10, (0, 1, 0)),
        (11, (0.209, 0.722, 0.069)),
        (22, (0.232, 0.672, 0.096)),
    ],
)
def test_every_code_for_primaries_gets_a_profile_of_its_own(tmp_path, code, luminances):
    source = coded_png(tmp_path / "a.png", flat(ORANGE), (code, 13, 0, 1))
    embedded = Image.open(foveate.upscale_file(source, format="tiff")).info["icc_profile"]
    profile = ImageCms.getOpenProfile(io.BytesIO(embedded)).profile
    x, y = np.reshape(profiles.PRIMARIES[code], (4, 2)).T
    shares = np.linalg.solve(
        [x[1:], y[1:], 1 - x[1:] - y[1:]], np.array([x[0], y[0], 1 - x[0] - y[0]]) / y[0]
    )
    assert shares * y[1:] == pytest.approx(luminances, abs=0.001)
    assert profile.red_colorant[0] == pytest.approx(
        profiles.to_xyz(profiles.PRIMARIES[code])[:, 0], abs=0.001
    )


def test_video_range_is_widened(tmp_path):
    source = coded_png(tmp_path / "a.png", flat((16, 126, 235)), (1, 13, 0, 0))
    assert difference(seen(foveate.upscale_file(source)), (0, 128, 255)).max() <= 1


def test_deep_avif_has_ten_bits_and_reads_back_fully_white(tmp_path):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(np.full((24, 24, 3), 65535, np.uint16)))
    result = foveate.upscale_file(tmp_path / "a.png", format="avif")
    assert (
        difference(imagecodecs.avif_decode(result.read_bytes()), np.full((48, 48, 3), 1023)).max()
        <= 1
    )
    assert tifffile.imread(foveate.upscale_file(result, format="tiff")).max() == 65535


CODE_VALUES = np.array([600, 500, 300], np.uint16)  # of 1023


@pytest.fixture(params=[16, 18], ids=["pq", "hlg"])
def transfer(request):
    return request.param


@pytest.fixture(params=["avif", "heic", "png"])
def hdr(request, tmp_path, transfer):
    path, picture = tmp_path / f"a.{request.param}", np.full((64, 64, 3), CODE_VALUES)
    if request.param == "avif":
        codes = {"primaries": 9, "transfer": transfer, "matrix": 9}
        path.write_bytes(imagecodecs.avif_encode(picture, 95, bitspersample=10, speed=10, **codes))
    elif request.param == "heic":
        pillow_heif.from_bytes("RGB;16", (64, 64), (picture << 6).tobytes()).save(
            path,
            quality=95,
            save_nclx_profile=True,
            color_primaries=9,
            transfer_characteristics=transfer,
            matrix_coefficients=9,
            full_range_flag=1,
        )
    else:
        data = imagecodecs.png_encode(picture << 6)
        path.write_bytes(data[:33] + chunk(b"cICP", bytes([9, transfer, 0, 1])) + data[33:])
    return path


def test_hdr_keeps_its_code_values_and_tags(hdr, transfer):
    png = foveate.upscale_file(hdr, strip=True).read_bytes()
    assert b"cICP" + bytes([9, transfer, 0, 1]) in png
    assert difference(imagecodecs.png_decode(png)[9, 9] >> 6, CODE_VALUES).max() <= 3
    avif = foveate.upscale_file(hdr, format="avif").read_bytes()
    assert b"nclx" + struct.pack(">HH", 9, transfer) in avif
    assert difference(imagecodecs.avif_decode(avif)[9, 9], CODE_VALUES).max() <= 4
    with pytest.raises(foveate.OutputError, match="cannot hold HDR"):
        foveate.upscale_file(hdr, format="jpeg")


def test_white_behind_an_hdr_subject_is_paper_white(hdr, transfer):
    result = foveate.upscale_file(hdr, mask=disc(64, 64, 9), background="white")
    corner = imagecodecs.png_decode(result.read_bytes())[0, 0] / 65535
    assert corner == pytest.approx([{16: 0.58, 18: 0.75}[transfer]] * 3, abs=0.01)


def test_the_light_levels_of_hdr_go_into_png(tmp_path):
    image = pillow_heif.from_bytes("RGB;16", (64, 64), bytes(64 * 64 * 6))
    image.info["content_light_level"] = {
        "max_content_light_level": 1000,
        "max_pic_average_light_level": 400,
    }
    codes = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9}
    image.save(tmp_path / "a.heic", save_nclx_profile=True, **codes)
    result = foveate.upscale_file(tmp_path / "a.heic").read_bytes()
    assert b"cLLI" + struct.pack(">II", 10_000_000, 4_000_000) in result
