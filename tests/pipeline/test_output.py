"""What `Output` asks of a result's file: its resolution, print size, time and permissions."""

import os

import pytest
from PIL import Image
from samples import files_in, photo, run, saved

import foveate

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif"])
def test_a_stated_resolution_replaces_the_inputs_and_changes_no_pixel(tmp_path, format, strip):
    source = saved(tmp_path / "a.jpg", dpi=(72, 72))
    result = Image.open(foveate.upscale_file(source, format=format, dpi=240, strip=strip))
    stated = result.info.get("dpi") or (result.getexif()[282], result.getexif()[283])
    assert (result.size, stated) == ((96, 80), pytest.approx((240, 240), abs=0.1))


@pytest.mark.parametrize(
    ("size", "paper", "dpi", "expected"),
    [
        ((40, 60), "2x3cm", None, (236, 354)),
        ((60, 40), "20x30mm", None, (354, 236)),
        ((40, 60), "8x10in", 12, (80, 120)),
    ],
)
def test_a_picture_fits_its_paper_either_way_up(tmp_path, size, paper, dpi, expected):
    source = saved(tmp_path / "a.jpg", photo(*size))
    path = foveate.upscale_file(source, print_size=paper, dpi=dpi)
    result = Image.open(path)
    assert (path.name, result.size) == (f"a_{paper}.jpg", expected)
    assert result.info["dpi"] == (dpi or 300,) * 2


@pytest.mark.parametrize(
    "settings",
    [{"print_size": "20x30"}, {"print_size": "0x3in"}, {"print_size": "2x3in", "scale": 2}],
)
def test_an_unclear_print_size_is_refused(tmp_path, settings):
    with pytest.raises(foveate.OptionError, match="print size"):
        foveate.upscale_file(saved(tmp_path / "a.png"), **settings)


def test_the_modification_time_is_kept_only_when_asked(tmp_path):
    os.utime(source := saved(tmp_path / "a.png"), (1e9, 1e9))
    assert foveate.upscale_file(source).stat().st_mtime > 1.5e9
    assert foveate.upscale_file(source, overwrite=True, keep_time=True).stat().st_mtime == 1e9


@posix
def test_a_batch_keeps_times_and_permissions_and_is_then_up_to_date(tmp_path):
    os.utime(source := saved(tmp_path / "a.png"), (1e9, 1e9))
    source.chmod(0o600)
    arguments = ("upscale", tmp_path, "--keep-time", "--print-size", "1x2in", "--dpi", 80)
    assert "1 made" in run(*arguments).stderr
    status = (tmp_path / "a_1x2in.png").stat()
    assert (status.st_mtime, status.st_mode & 0o777) == (1e9, 0o600)
    assert run(*arguments).stderr.startswith("1 up to date in")
    assert files_in(tmp_path) == [".foveate-record.jsonl", "a.png", "a_1x2in.png"]


@posix
@pytest.mark.parametrize(
    ("given", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644), (0o777, 0o644)]
)
def test_a_result_and_its_draft_are_no_more_readable_than_the_input(tmp_path, given, expected):
    source, seen = saved(tmp_path / "a.png"), set()
    source.chmod(given)

    def look(_):
        seen.update(path.stat().st_mode & 0o777 for path in (tmp_path / "out").iterdir())

    umask = os.umask(0o022)
    try:
        result = foveate.upscale_file(source, tmp_path / "out", progress=look)
        look(1)
        result.chmod(0o644)
        foveate.upscale_file(source, result, overwrite=True)
        look(1)
    finally:
        os.umask(umask)
    assert seen == {expected}


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="gives a file to another group")
def test_what_one_group_may_read_is_not_opened_to_another(tmp_path):
    source = saved(tmp_path / "a.png")
    source.chmod(0o640)
    os.chown(source, -1, source.stat().st_gid + 1)
    assert foveate.upscale_file(source).stat().st_mode & 0o777 == 0o600
