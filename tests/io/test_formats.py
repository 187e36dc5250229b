"""Pixels survive every format. Other libraries than libvips write inputs and read results."""

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image
from samples import difference, disc, photo, pixels, psnr, saved

import foveate
from foveate.image.layers import converted


def with_channels(channels, dtype=np.uint8):
    colour = converted(photo()[..., : 1 if channels < 3 else 3], dtype)
    return np.dstack([colour] + [converted(disc(48, 40, 16, 4), dtype)] * (channels % 2 == 0))


def write_tiff(path, picture, **options):
    options = {"photometric": "rgb" if picture.shape[2] > 2 else "minisblack"} | options
    extra = ["unassalpha"] * (picture.shape[2] % 2 == 0)
    tifffile.imwrite(path, picture.squeeze(), extrasamples=extra, **options)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_lossless_files_hold_exactly_what_arrays_get(
    tmp_path, monkeypatch, suffix, channels, dtype, streamed
):
    picture, source = with_channels(channels, dtype), tmp_path / f"a.{suffix}"
    expected = foveate.upscale(picture, 7)
    write_tiff(source, picture) if suffix == "tif" else source.write_bytes(
        imagecodecs.png_encode(picture)
    )
    if streamed:
        monkeypatch.setattr("foveate.pipeline.plan.STRIP_INPUT_ROWS", 50)
        monkeypatch.setattr("foveate.io.picture.LARGEST_IN_MEMORY", 0)
    result = np.atleast_3d(imagecodecs.imread(foveate.upscale_file(source, scale=7)))
    assert result.dtype == dtype
    assert np.array_equal(result, expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("suffix", "channels"),
    [("jpg", 1), ("jpg", 3), ("webp", 1), ("webp", 4), ("avif", 2), ("avif", 3)],
)
def test_the_default_quality_of_lossy_formats_keeps_the_work(tmp_path, suffix, channels, dtype):
    write_tiff(tmp_path / "a.tif", with_channels(channels, dtype))
    result = Image.open(foveate.upscale_file(tmp_path / "a.tif", tmp_path / f"b.{suffix}"))
    expected = Image.fromarray(foveate.upscale(with_channels(channels)).squeeze())
    assert psnr(*(image.convert("RGBA").convert("RGBa") for image in (result, expected))) > 41


def test_quality_trades_size(tmp_path):
    low, high = (
        foveate.upscale_file(saved(tmp_path / f"{q}.jpg"), quality=q).stat().st_size
        for q in (50, 98)
    )
    assert 2 * low < high


def test_lossless_webp_stays_lossless(tmp_path):
    result = foveate.upscale_file(saved(tmp_path / "a.webp", lossless=True))
    assert np.array_equal(pixels(result), foveate.upscale(photo()))


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_fine_16_bit_ramp_keeps_its_steps_and_stays_grey(tmp_path, suffix):
    ramp = np.tile(np.arange(30000, 30256, dtype=np.uint16), (16, 1))
    result = pixels(foveate.upscale_file(saved(tmp_path / f"a.{suffix}", ramp)))
    assert (result.shape, result.dtype) == ((32, 512), np.uint16)
    assert len(np.unique(result[16])) > 240
    assert difference(result, ramp.repeat(2, 0).repeat(2, 1)).max() <= 2


@pytest.mark.parametrize("mode", ["P", "L", "RGB", "I;16", "GIF"])
def test_palette_and_colour_key_transparency_stays_transparent(tmp_path, mode):
    keyed = np.where(disc(48, 40, 12) > 0.5, 200, 7).astype(
        np.uint16 if mode == "I;16" else np.uint8
    )
    image = Image.fromarray(keyed).convert("P" if mode == "GIF" else mode)
    source = saved(
        tmp_path / ("a.gif" if mode == "GIF" else "a.png"),
        image,
        transparency=(7, 7, 7) if mode == "RGB" else 7,
    )
    alpha = pixels(foveate.upscale_file(source))[..., -1]
    assert (alpha[0, 0], alpha[40, 48]) == (0, 255)


@pytest.mark.parametrize(
    ("settings", "colour"), [({}, (255, 255, 255)), ({"flatten": "navy"}, (0, 0, 128))]
)
@pytest.mark.parametrize("channels", [2, 4])
def test_transparency_in_a_jpeg_is_flattened_on_a_stated_colour(
    tmp_path, caplog, channels, settings, colour
):
    result = foveate.upscale_file(
        saved(tmp_path / "a.png", with_channels(channels)), tmp_path / "b.jpg", **settings
    )
    assert difference(Image.open(result).convert("RGB").getpixel((0, 0)), colour).max() <= 2
    assert f"flattened on {settings.get('flatten', 'white')}" in caplog.text


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
def test_the_turn_is_applied_once_and_the_tag_is_reset(tmp_path, suffix, orientation):
    turn = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}.get(
        orientation
    )  # Pillow's, undoing the tag's
    stored = Image.fromarray(photo()) if turn is None else Image.fromarray(photo()).transpose(turn)
    exif = Image.Exif()
    exif[274], exif[271] = orientation, "Maker"
    pillow_heif.register_heif_opener()
    source = saved(
        tmp_path / f"a.{suffix}",
        stored,
        exif=exif.tobytes(),
        **({} if suffix == "tif" else {"quality": 98}),
    )
    result = Image.open(foveate.upscale_file(source))
    assert (result.getexif().get(274, 1), result.getexif()[271]) == (1, "Maker")
    assert psnr(result, foveate.upscale(photo())) > 33


def test_a_large_turned_picture_goes_through_a_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr("foveate.io.picture.LARGEST_IN_MEMORY", 0)
    write_tiff(tmp_path / "a.tif", np.rot90(photo()), extratags=[(274, "H", 1, 6)])
    assert np.array_equal(foveate.analyse(tmp_path / "a.tif").render(), foveate.upscale(photo()))


@pytest.mark.parametrize(
    "options",
    [
        {"bigtiff": True},
        {"compression": "zstd"},
        {"compression": "lzma"},
        {"byteorder": ">"},
        {"compression": "lzw", "predictor": True},
        {"tile": (16, 16)},
        {"planarconfig": "separate"},
        {"planarconfig": "separate", "tile": (16, 16), "compression": "lzw"},
    ],
)
def test_every_layout_of_tiff_gives_the_same_16_bits(tmp_path, options):
    picture = photo().astype(np.uint16) * 251
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.moveaxis(picture, 2, 0) if "planarconfig" in options else picture,
        photometric="rgb",
        **options,
    )
    assert np.array_equal(foveate.analyse(tmp_path / "a.tif").render(), foveate.upscale(picture))


def test_heic_becomes_jpeg_or_png_if_it_has_transparency(tmp_path):
    for channels, expected in ((3, "3_x2.jpg"), (4, "4_x2.png")):
        pillow_heif.from_pillow(Image.fromarray(with_channels(channels))).save(
            tmp_path / f"{channels}.heic", quality=95
        )
        result = foveate.upscale_file(tmp_path / f"{channels}.heic")
        assert result.name == expected
        assert (
            psnr(
                pixels(result)[30:50, 40:56], foveate.upscale(with_channels(channels))[30:50, 40:56]
            )
            > 35
        )


def test_a_file_is_read_by_what_it_holds_and_written_as_it_is_named(tmp_path):
    result = foveate.upscale_file(saved(tmp_path / "a.png", format="WEBP", lossless=True))
    assert pyvips.Image.new_from_file(str(result)).get("vips-loader") == "pngload"
    assert np.array_equal(pixels(result), foveate.upscale(photo()))


@pytest.mark.parametrize(
    "extras", [["unspecified"], ["unspecified"] * 2, ["unspecified", "unassalpha"]]
)
def test_a_saved_selection_in_a_tiff_is_not_transparency(tmp_path, caplog, extras):
    picture = with_channels(3 + ("unassalpha" in extras))
    selections = [np.eye(40, 48, dtype=np.uint8)] * extras.count("unspecified")
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.dstack([picture[..., :3], *selections, picture[..., 3:]]),
        photometric="rgb",
        extrasamples=extras,
    )
    assert np.array_equal(
        pixels(foveate.upscale_file(tmp_path / "a.tif")), foveate.upscale(picture)
    )
    assert "extra channels" in caplog.text


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "jpeg"])
def test_a_ycbcr_tiff_has_its_true_colours(tmp_path, compression):
    source = saved(
        tmp_path / "a.tif", Image.fromarray(photo()).convert("YCbCr"), compression=compression
    )
    assert psnr(pixels(foveate.upscale_file(source)), foveate.upscale(photo())) > 30


def test_a_12_bit_tiff_fills_the_range_of_16(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8), 4095, np.uint16), bitspersample=12)
    assert (foveate.analyse(tmp_path / "a.tif").render() == 65535).all()
