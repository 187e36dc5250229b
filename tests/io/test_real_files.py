"""Files from other programs: each result, reduced again, must look like its input to Pillow."""

import io
import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import pyvips
import tifffile
from PIL import Image, ImageOps, ImageSequence
from samples import DATA, as_viewed, difference, needs_data

import foveate

FILES = sorted(path for path in DATA.glob("formats/*/*") if path.name != "LICENSE")


def opened(path):
    """By Pillow, or by tifffile and libpng where Pillow cannot decode the file or misreads it."""
    if path.name == "hpredict_cmyk.tiff":
        samples = tifffile.imread(path)
        image = Image.frombytes("CMYK", samples.shape[1::-1], samples[..., :4].tobytes())
        image.info["icc_profile"] = pyvips.Image.profile_load("cmyk")
        image = as_viewed(image)
        image.putalpha(Image.fromarray(samples[..., 4]))
        return image
    if path.name == "rgb32f_color.tiff":
        light = tifffile.imread(path).clip(0, 1)
        return Image.fromarray(
            np.uint8(
                255.5
                * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
            )
        )
    if path.name.startswith(("tbbn0g", "tbwn0g", "tbbn2c16", "tbgn2c16")):
        samples = imagecodecs.png_decode(path.read_bytes())
        return Image.fromarray((samples >> 8 * (samples.itemsize - 1)).astype(np.uint8))
    image = Image.open(path)
    if image.format == "HEIF" and image.n_frames > 1:  # the primary picture becomes the first page
        primary = image.tell()
        pages = [page.copy() for page in ImageSequence.Iterator(image)]
        pages.pop(primary).save(file := io.BytesIO(), "TIFF", save_all=True, append_images=pages)
        return Image.open(file)
    if image.mode == "CMYK":
        image.info.setdefault("icc_profile", pyvips.Image.profile_load("cmyk"))
    if path.name == "rgb24prof.bmp":
        start, length = struct.unpack_from("<II", path.read_bytes(), 126)
        image.info["icc_profile"] = path.read_bytes()[14 + start :][:length]
    return image


@needs_data
@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_result_looks_like_the_input(tmp_path, path):
    pillow_heif.register_heif_opener()
    source = opened(path)
    large = source.width * source.height > 2e6
    scale, effort = (1, "fast") if large else (2, "balanced")
    result = Image.open(foveate.upscale_file(path, tmp_path, scale, effort=effort))
    first = int(source.info.get("default_image", 0))
    count = 1 if source.format == "MPO" else getattr(source, "n_frames", 1) - first
    if not getattr(source, "is_animated", False) or count == 1 or result.format == "TIFF":
        assert getattr(result, "n_frames", 1) == count
    ends = [(0, first), (getattr(result, "n_frames", 1) - 1, first + count - 1)]
    # Dithering and pixel art ring, and the ringing is clipped at black and white.
    limit = 8 if source.mode in ("1", "P") or max(source.size) <= 40 else 2.5
    # Decoders disagree on the colour that this file's frames are cleared to.
    for ours, theirs in ends[:1] if count == 1 or path.name == "dispose_bgnd.gif" else ends:
        result.seek(ours)
        source.seek(theirs)
        expected, seen = (
            as_viewed(ImageOps.exif_transpose(source)),
            as_viewed(ImageOps.exif_transpose(result)),
        )
        assert seen.size == tuple(side * scale for side in expected.size)
        # Smaller still, so that sharpening and JPEG clean-up do not count as differences.
        size = [max(side // 4, 1) for side in expected.size]
        assert (
            difference(
                *(view.resize(size, Image.Resampling.BILINEAR) for view in (seen, expected))
            ).mean()
            < limit
        )
