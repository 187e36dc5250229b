import os

import numpy as np
import pytest
import twin
from PIL import Image
from samples import difference, files_in, photo, pixels, psnr, saved

import foveate
from foveate.models import bundled_model


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("photo.jpg", {}, "photo_x2.jpg"),
        ("IMG.1.JPEG", {"scale": 1.5}, "IMG.1_x1.5.JPEG"),
        ("scan[1].tiff", {"width": 60}, "scan[1]_w60.tiff"),
        ("写真 ä/ü.webp", {"width": 60, "height": 70}, "写真 ä/ü_60x70.webp"),
        ("a.avif", {"height": 50}, "a_h50.avif"),
        ("a.bmp", {}, "a_x2.png"),
        ("a.gif", {}, "a_x2.png"),
        ("a.png", {"format": "JPEG"}, "a_x2.jpg"),
        ("a.jpg", {"mask": np.ones((40, 48)), "background": "transparent"}, "a_x2.png"),
    ],
)
def test_the_result_is_named_after_its_input(tmp_path, name, settings, expected):
    assert foveate.upscale_file(saved(tmp_path / name), **settings) == tmp_path / expected
    assert files_in(tmp_path) == sorted([name, expected])
    assert (
        Image.open(tmp_path / expected).format
        == Image.registered_extensions()[(tmp_path / expected).suffix.lower()]
    )


@pytest.mark.parametrize(
    "options",
    [
        {"quality": 40},
        {"quality": 85, "progressive": True},
        {"qtables": [list(range(200, 264)) for _ in "yc"]},
    ],
)
def test_a_jpeg_is_cleaned_by_its_own_table(tmp_path, options):
    source = saved(tmp_path / "a.jpg", subsampling=0, **options)
    strength = (np.mean(Image.open(source).quantization[0]) / 57.6) ** 0.5
    expected = twin.upscale(pixels(source) / 255, bundled_model(2), 0.5, (strength, 0, 0)) * 255
    result = pixels(foveate.upscale_file(source, tmp_path / "b.png", style="faithful"))
    assert difference(result, expected).max() < 0.6
    assert np.array_equal(result, foveate.upscale(Image.open(source), style="faithful"))


def test_cleaning_brings_a_jpeg_nearer_the_original_and_can_be_turned_off(tmp_path):
    original = photo(160, 160)
    source = saved(tmp_path / "a.jpg", Image.fromarray(original).resize((80, 80)), quality=40)
    cleaned, left = (
        foveate.analyse(source, style="faithful", deblock=deblock).render()
        for deblock in ("auto", 0)
    )
    assert psnr(cleaned, original) > psnr(left, original) + 0.25


def test_another_file_is_replaced_only_when_told_to(tmp_path):
    source, target = saved(tmp_path / "a.png"), tmp_path / "a_x2.png"
    target.write_text("mine")
    target.chmod(0o600)
    with pytest.raises(foveate.OutputError, match="--overwrite"):
        foveate.upscale_file(source)
    assert target.read_text() == "mine"
    assert pixels(foveate.upscale_file(source, overwrite=True)).shape == (80, 96, 3)
    assert target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("target", ["a.png", "folder/../a.png", "soft.png", "hard.png", "mask.png"])
def test_an_input_is_never_replaced_under_any_name(tmp_path, target):
    source, mask = (
        saved(tmp_path / "a.png"),
        saved(tmp_path / "mask.png", np.full((40, 48), 255, np.uint8)),
    )
    (tmp_path / "folder").mkdir()
    (tmp_path / "soft.png").symlink_to(source)
    os.link(source, tmp_path / "hard.png")
    with pytest.raises(foveate.OutputError, match="never replaced"):
        foveate.upscale_file(source, tmp_path / target, mask=mask, overwrite=True)
    assert np.array_equal(pixels(source), photo())


def test_an_input_is_not_replaced_by_way_of_a_folder_that_does_not_exist_yet(tmp_path):
    source = saved(tmp_path / "a.png")
    with pytest.raises(foveate.OutputError, match="never replaced"):
        foveate.upscale_file(source, tmp_path / "new" / ".." / "a.png", overwrite=True)


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    target = tmp_path / "b.png"
    with pytest.raises(foveate.OutputError, match="meanwhile"):
        foveate.upscale_file(
            saved(tmp_path / "a.png"), target, progress=lambda _: target.write_text("mine")
        )
    assert (files_in(tmp_path), target.read_text()) == (["a.png", "b.png"], "mine")


@pytest.mark.usefixtures("thin_strips")
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
def test_an_interruption_leaves_the_old_result_and_nothing_else(tmp_path, suffix):
    def interrupt(share):
        if share > 0.6:
            raise KeyboardInterrupt

    target = tmp_path / f"b.{suffix}"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        foveate.upscale_file(saved(tmp_path / "a.png"), target, overwrite=True, progress=interrupt)
    assert (files_in(tmp_path), target.read_text()) == (["a.png", target.name], "old")


def test_a_file_that_changes_is_read_afresh(tmp_path):
    for picture in (photo(), photo()[::-1]):
        result = foveate.upscale_file(saved(tmp_path / "a.png", picture), overwrite=True)
        assert np.array_equal(pixels(result), foveate.upscale(picture))
