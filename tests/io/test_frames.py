import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence
from samples import disc, photo, pixels, psnr, saved

import foveate

FRAMES = [
    Image.fromarray(photo(96, 40)[:, x : x + 48]).quantize(64).convert("RGB") for x in (0, 20, 40)
]
DURATIONS = [40, 250, 100]


def animation(path, frames=FRAMES, **options):
    return saved(
        path, frames[0], save_all=True, append_images=frames[1:], duration=DURATIONS, **options
    )


def played(path):
    return [
        (frame.convert("RGBA"), frame.info["duration"])
        for frame in ImageSequence.Iterator(Image.open(path))
    ]


@pytest.mark.parametrize(
    ("source", "result"), [("gif", "webp"), ("webp", "webp"), ("png", "png"), ("avif", "avif")]
)
def test_an_animation_keeps_every_frame_with_its_timing(tmp_path, source, result):
    path = foveate.upscale_file(animation(tmp_path / f"a.{source}", loop=0, quality=95))
    assert path.name == f"a_x2.{result}"
    frames, durations = zip(*played(path), strict=True)
    assert list(durations) == DURATIONS
    for frame, original in zip(frames, FRAMES, strict=True):
        assert psnr(frame.convert("RGB"), foveate.upscale(original)) > 31


@pytest.mark.parametrize(
    ("suffix", "loop", "plays"),
    [
        ("gif", {}, 1),
        ("gif", {"loop": 2}, 3),
        ("gif", {"loop": 0}, 0),
        ("webp", {"loop": 3}, 3),
        ("png", {"loop": 3}, 3),
    ],
)
def test_an_animation_plays_as_often_as_before(tmp_path, suffix, loop, plays):
    assert (
        Image.open(foveate.upscale_file(animation(tmp_path / f"a.{suffix}", **loop))).info["loop"]
        == plays
    )


@pytest.mark.parametrize("format", ["png", "webp"])
def test_a_transparent_animation_leaves_no_trail(tmp_path, format):
    alphas = [(disc(48, 40, radius) * 255).astype(np.uint8) for radius in (18, 10, 5)]
    source = animation(
        tmp_path / "a.png", [Image.fromarray(np.dstack([photo(), alpha])) for alpha in alphas]
    )
    for (frame, _), alpha in zip(
        played(foveate.upscale_file(source, format=format)), alphas, strict=True
    ):
        assert psnr(frame.getchannel("A").reduce(2), alpha) > 33


def test_every_page_of_a_tiff_is_kept_whatever_its_size_but_thumbnails_are_not_pages(tmp_path):
    pages = [photo(), photo(20, 30)[..., 0].astype(np.uint16) * 200]
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(photo(8, 8), subfiletype=1)
        for page in pages:
            tiff.write(page)
    with tifffile.TiffFile(foveate.upscale_file(tmp_path / "a.tif")) as tiff:
        for result, page in zip(tiff.pages, pages, strict=True):
            assert np.array_equal(result.asarray(), foveate.upscale(page))


@pytest.mark.parametrize(("source", "format"), [("gif", "jpeg"), ("gif", "tiff"), ("tif", "png")])
def test_frames_are_never_silently_dropped(tmp_path, source, format):
    with pytest.raises(foveate.OutputError, match="3 frames"):
        foveate.upscale_file(animation(tmp_path / f"a.{source}"), format=format)


def test_a_jpeg_with_a_second_picture_is_one_photo(tmp_path):
    result = foveate.upscale_file(animation(tmp_path / "a.jpg", format="MPO", quality=95))
    assert result.read_bytes().count(b"\xff\xd8\xff") == 1
    assert psnr(pixels(result), foveate.upscale(FRAMES[0])) > 30


@pytest.mark.parametrize(("loop", "plays"), [({}, 1), ({"loop": 2}, 3), ({"loop": 0}, 0)])
def test_an_avif_plays_as_often_as_its_source_and_back(tmp_path, loop, plays):
    avif = foveate.upscale_file(animation(tmp_path / "a.gif", **loop), format="avif")
    data = avif.read_bytes()
    assert data[data.index(b"elst") + 7] == (plays != 1)  # whether the edit list repeats
    assert [duration for _, duration in played(avif)] == DURATIONS
    assert Image.open(foveate.upscale_file(avif, format="webp")).info["loop"] == plays
