import struct
import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image
from samples import files_in, photo, saved

import foveate
from foveate.io.metadata.png_chunks import SIGNATURE, chunk


def refused(source, complaint, **settings):
    before = files_in(source.parent)
    with pytest.raises(foveate.FoveateError, match=complaint) as caught:
        foveate.upscale_file(source, **settings)
    assert str(caught.value).startswith(f"{source}: ")
    assert "\n" not in str(caught.value)
    assert files_in(source.parent) == before


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
@pytest.mark.parametrize(
    ("suffix", "frames"),
    [
        *((s, 1) for s in ("jpg", "png", "webp", "tif", "gif", "bmp", "avif", "heic")),
        *((s, 3) for s in ("png", "webp", "tif", "gif", "avif")),
    ],
)
def test_a_file_that_was_cut_short_is_refused(tmp_path, suffix, frames, kept):
    pillow_heif.register_heif_opener()
    first, *rest = (Image.fromarray(np.roll(photo(200, 200), 30 * i, 0)) for i in range(frames))
    source = saved(
        tmp_path / f"a.{suffix}",
        first,
        **({"save_all": True, "append_images": rest} if rest else {}),
    )
    source.write_bytes(source.read_bytes()[: int(source.stat().st_size * kept)])
    refused(source, "cut short|is not a")


def test_a_jpeg_with_a_hole_is_refused_and_one_with_harmless_padding_is_not(tmp_path):
    data = saved(tmp_path / "a.jpg", photo(200, 200)).read_bytes()
    padded = data.replace(b"\xff\xda", b"\0\0\0\xff\xda")
    for whole in (data, padded):
        (tmp_path / "hole.jpg").write_bytes(whole[: len(data) // 2] + b"\xff\xd9")
        refused(tmp_path / "hole.jpg", "damaged")
    expected = foveate.analyse(tmp_path / "a.jpg").render()
    for harmless in (padded + b"trailer", data[:-2]):
        (tmp_path / "b.jpg").write_bytes(harmless)
        assert np.array_equal(foveate.analyse(tmp_path / "b.jpg").render(), expected)


@pytest.mark.parametrize(
    ("name", "contents", "complaint"),
    [
        ("a.png", b"", "is empty"),
        ("a.png", b"some text", "is not a JPEG"),
        (
            "a.png",
            b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
            "is not a JPEG",
        ),
        ("a.NEF", b"MM\0*", "RAW file; develop"),
        ("a.tif", b"II*\0\x10\0\0\0CR\x02\0", "RAW file; develop"),
        ("a.avi", b"anything", "ffmpeg"),
        ("a.jpg", b"\0\0\0\x18ftypmp42", "ffmpeg"),
    ],
)
def test_what_is_not_a_picture_is_named_for_what_it_is(tmp_path, name, contents, complaint):
    (tmp_path / name).write_bytes(contents)
    refused(tmp_path / name, complaint)


def test_a_raw_file_named_as_a_tiff_does_not_give_its_thumbnail(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", photo(), extratags=[(50706, "B", 4, b"\1\4\0\0")])
    refused(tmp_path / "a.tif", "RAW")


def test_a_missing_file_is_named(tmp_path):
    refused(tmp_path / "a.jpg", "no such file")


def test_a_result_too_wide_for_its_format_is_refused_before_the_work(tmp_path):
    def fail(share):
        raise AssertionError

    refused(
        saved(tmp_path / "a.png", photo(4200, 8)), "16,383", scale=4, format="webp", progress=fail
    )


@pytest.mark.parametrize(
    ("limit", "low", "flag"),
    [
        ("input_megapixels", 0.005, "input-megapixels"),
        ("output_megapixels", 0.02, "output-megapixels"),
        ("frames", 2, "frames"),
    ],
)
def test_limits_count_every_frame_and_can_be_raised(tmp_path, limit, low, flag):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([photo()] * 3), photometric="rgb")
    refused(tmp_path / "a.tif", f"--max-{flag}", limits=foveate.Limits(**{limit: low}))
    assert foveate.upscale_file(
        tmp_path / "a.tif", limits=foveate.Limits(**{limit: 2 * low})
    ).exists()


def claiming(suffix, path):
    """A tiny file whose header claims as many pixels as its format allows, up to 100,000 a side."""
    data = saved(path, photo(16, 16)).read_bytes()
    if suffix == "png":
        return (
            SIGNATURE
            + chunk(b"IHDR", struct.pack(">II", 100_000, 100_000) + data[24:29])
            + data[33:]
        )
    if suffix == "jpg":
        return data.replace(b"\x08\0\x10\0\x10", b"\x08" + struct.pack(">HH", 65_000, 65_000))
    if suffix == "bmp":
        return data[:18] + struct.pack("<II", 100_000, 100_000) + data[26:]
    if suffix == "gif":
        return (
            data[:6]
            + b"\xff" * 4
            + data[10:].replace(b",\0\0\0\0\x10\0\x10\0", b",\0\0\0\0" + b"\xff" * 4)
        )
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for tag in (256, 257, 278):
            tiff.pages[0].tags[tag].overwrite(100_000, dtype="I")
    return path.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "gif", "tif"])
def test_a_header_that_claims_billions_of_pixels_is_refused_under_a_memory_cap(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(claiming(suffix, path))
    script = 'ulimit -d 500000; OPENBLAS_NUM_THREADS=1 exec "$0" -m foveate upscale "$1"'
    done = subprocess.run(
        ["sh", "-c", script, sys.executable, path], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "past the limit of 1,000 megapixels" in done.stderr
