"""Forks, pipes, and disks that are full or missing."""

import errno
import io
import subprocess
import sys

import pillow_heif
import pytest
import tifffile
from PIL import Image
from samples import photo, saved

import foveate
from foveate.io import picture
from foveate.io.reading import check_single
from foveate.pipeline.files import Conversion

FORKING = """
import multiprocessing, time, foveate

def job(name):
    return foveate.upscale_file("a.jpg", f"{name}.png", threads=2).name

job("parent")
for pause in (0, 0.7):  # libvips's threads wait in two ways, one after the other
    time.sleep(pause)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(*pool.map_async(job, [f"{pause}{name}" for name in "abc"]).get(60))
    job(f"parent{pause}")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forking is the default on Linux alone")
def test_a_process_can_fork_after_it_has_made_a_file(tmp_path):
    saved(tmp_path / "a.jpg")
    done = subprocess.run(
        [sys.executable, "-c", FORKING], cwd=tmp_path, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    assert len({path.read_bytes() for path in tmp_path.glob("*.png")}) == 1
    assert len(done.stdout.split()) == 6


@pytest.mark.skipif(sys.platform == "win32", reason="sets libvips's environment, and a file limit")
@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("cause", ["No such file", "File too large"])
def test_a_bad_temporary_folder_is_blamed_and_not_the_photo(tmp_path, monkeypatch, suffix, cause):
    import resource

    source = saved(tmp_path / f"a.{suffix}", photo(200, 200))
    monkeypatch.setattr(picture, "LARGEST_IN_MEMORY", 0)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing" if "such" in cause else tmp_path))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(foveate.OutputError, match=f"temporary folder.*{cause}.*TMPDIR"):
            foveate.upscale_file(source)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.usefixtures("thin_strips")
@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "avif"])
def test_encoders_pass_on_the_disks_own_error_and_never_hold_the_descriptor(tmp_path, format):
    class Full(io.BytesIO):  # it has no descriptor
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    source = saved(tmp_path / "a.png", photo(200, 300))
    with pytest.raises(OSError, match="No space"):
        Conversion.of(source, foveate.Options(), foveate.Output(format)).run(Full())


def encoded(format, **options):
    pillow_heif.register_heif_opener()
    file = io.BytesIO()
    if format == "tifffile":
        tifffile.imwrite(file, photo())
    else:
        Image.fromarray(photo()).save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("format", "options"),
    [
        *((name, {}) for name in ("PNG", "JPEG", "WEBP", "GIF", "BMP", "AVIF", "HEIF", "tifffile")),
        ("TIFF", {}),
        ("TIFF", {"compression": "tiff_lzw"}),
        ("JPEG", {"progressive": True, "comment": b"\xff\xd9\xff\xd8\xff"}),
        ("MPO", {"save_all": True, "append_images": [Image.new("RGB", (8, 8))]}),
    ],
)
def test_pictures_joined_end_to_end_are_told_from_one(format, options):
    one = encoded(format, **options)
    check_single(one)
    check_single(one + b"a trailer")
    with pytest.raises(foveate.PictureError, match="several pictures"):
        check_single(one + one)


def test_a_missing_decoder_is_blamed_and_not_the_photo(tmp_path, monkeypatch):
    source = encoded("HEIF")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.delitem(sys.modules, "foveate.io.decoders.heic", raising=False)
    with pytest.raises(foveate.PictureError, match=r"needs a package.*pillow_heif"):
        foveate.upscale_file(source, tmp_path)
