import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from samples import UNESTIMATED, difference, disc, files_in, photo, psnr, run, saved

import foveate
from foveate.pipeline.plan import Plan
from foveate.pipeline.resolve import resolve
from foveate.video.changes import ChangeTracker
from foveate.video.frames import FrameEnlarger

pytest.importorskip("av")

import av
from clips import MILLISECOND, frames_in, lumas_in, packets_in, panning, planes_of, rows, write_clip


@pytest.mark.parametrize("suffix", [".mp4", ".MOV", ".mkv", ".webm"])
def test_each_frame_is_enlarged_and_keeps_its_time_and_its_sound(tmp_path, suffix):
    times, shares = [0, 40, 50, 200, 233, 400], []
    source = write_clip(tmp_path / f"a{suffix}", times=times, sound=True)
    result = foveate.upscale_file(source, progress=shares.append, **UNESTIMATED)
    assert result.name == f"a_x2{suffix}"
    expected = [planes_of(foveate.upscale(each, **UNESTIMATED))[0] for each in panning()]
    assert psnr(lumas_in(result), expected) > 39
    before, after = ([frame.time for frame in frames_in(path)] for path in (source, result))
    assert after == pytest.approx(before, abs=1e-3)
    assert packets_in(result, "audio") == packets_in(source, "audio")
    assert (sorted(shares), shares[-1], len(shares)) == (shares, 1, 7)


@pytest.mark.parametrize(
    ("matrix", "full", "bits"), [(1, False, 8), (6, False, 8), (1, True, 8), (1, False, 10)]
)
def test_colours_keep_their_code_values_and_their_tags(tmp_path, matrix, full, bits):
    colours = np.array([[(200, 30, 40), (20, 180, 60)], [(10, 10, 10), (90, 120, 250)]], np.uint8)
    picture = colours.repeat(32, 0).repeat(32, 1)
    source = write_clip(tmp_path / "a.mp4", [picture] * 2, matrix=matrix, full=full, bits=bits)
    frame = frames_in(foveate.upscale_file(source, style="faithful"))[0]
    assert (frame.colorspace, frame.color_range, frame.format.components[0].bits) == (
        matrix,
        1 + full,
        bits,
    )
    centres = [
        rows(p, bits)[p.height // 4 :: p.height // 2, p.width // 4 :: p.width // 2]
        for p in frame.planes
    ]
    assert difference(centres, planes_of(colours, matrix, full, bits)).max() <= 1 + (bits > 8)


def test_an_unstated_matrix_is_stated_as_players_would_have_guessed_it(tmp_path):
    def untag(_, stream):
        stream.codec_context.colorspace = 2

    source = write_clip(tmp_path / "a.mkv", panning(1), prepare=untag)
    assert [frames_in(path)[0].colorspace for path in (source, foveate.upscale_file(source))] == [
        2,
        6,
    ]


@pytest.mark.parametrize(
    ("degrees", "mirrored"), [(90, False), (180, False), (-90, False), (0, True)]
)
def test_a_turned_video_comes_out_upright_with_its_pixels_shape(tmp_path, degrees, mirrored):
    def turn(_, stream):
        stream.set_display_rotation(degrees, hflip=mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    result = foveate.upscale_file(
        write_clip(tmp_path / "a.mp4", panning(1), prepare=turn), **UNESTIMATED
    )
    upright = np.rot90(panning(1)[0], degrees // 90)[:, :: -1 if mirrored else 1]
    assert psnr(lumas_in(result)[0], planes_of(foveate.upscale(upright, **UNESTIMATED))[0]) > 38
    with av.open(result) as container:
        aspect = float(container.streams.video[0].sample_aspect_ratio)
    assert (frames_in(result)[0].rotation, aspect) == (
        0,
        pytest.approx(3 / 4 if degrees % 180 else 4 / 3),
    )


def test_an_odd_size_is_padded_and_says_so(tmp_path, caplog):
    result = foveate.upscale_file(write_clip(tmp_path / "a.mp4", panning(2, 33, 21)), scale=3)
    assert lumas_in(result).shape == (2, 64, 100)
    assert "99x63 is padded to 100x64" in caplog.text


@pytest.mark.parametrize(
    ("suffix", "codec", "text"), [(".mkv", "subrip", b"Hello"), (".mp4", "mov_text", b"\0\5Hello")]
)
def test_subtitles_chapters_and_dates_are_copied(tmp_path, suffix, codec, text):
    def describe(container, _):
        container.metadata.update(
            creation_time="2021-03-04T05:06:07.000000Z", location="+48.8577+002.2950/"
        )
        container.set_chapters(
            [
                {
                    "id": 1,
                    "start": 0,
                    "end": 200,
                    "time_base": MILLISECOND,
                    "metadata": {"title": "One"},
                }
            ]
        )
        subtitles = container.add_mux_stream(codec, time_base=MILLISECOND)
        subtitles.metadata["language"] = "fra"
        packet = av.Packet(text)
        packet.stream, packet.time_base, packet.pts, packet.dts, packet.duration = (
            subtitles,
            MILLISECOND,
            0,
            0,
            100,
        )
        return [packet]

    def described(path):
        with av.open(path) as container:
            tags = {name.lower(): value for name, value in container.metadata.items()}
            titles = [chapter["metadata"].get("title") for chapter in container.chapters()]
            return (
                tags.get("creation_time"),
                "location" in tags,
                titles,
                container.streams.subtitles[0].language,
            )

    source = write_clip(tmp_path / f"a{suffix}", prepare=describe)
    result = foveate.upscale_file(source)
    assert described(result) == ("2021-03-04T05:06:07.000000Z", True, ["One"], "fra")
    assert packets_in(result, "subtitles")[0] == (0, text)
    assert described(foveate.upscale_file(source, strip=True, overwrite=True))[:2] == (None, False)
    hidden = foveate.upscale_file(source, mask=disc(64, 48, 9), background="blur", overwrite=True)
    assert not described(hidden)[1]


def test_a_mask_keeps_the_subject_and_replaces_the_rest(tmp_path):
    result = foveate.upscale_file(
        write_clip(tmp_path / "a.mp4"), mask=disc(64, 48, 14), background="white"
    )
    lumas = lumas_in(result)
    assert difference(lumas[:, :8], np.full_like(lumas[:, :8], 235)).max() <= 1
    assert lumas[:, 40:56, 56:72].mean() < 170


@pytest.mark.parametrize(
    ("suffix", "muxing"),
    [(".mp4", {}), (".mp4", {"movflags": "faststart"}), (".mkv", {}), (".webm", {})],
)
def test_a_file_that_is_cut_short_is_reported_and_leaves_nothing(tmp_path, suffix, muxing):
    source = write_clip(tmp_path / f"a{suffix}", panning(30), **muxing)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 6 // 10])
    with pytest.raises(foveate.PictureError, match="cut short"):
        foveate.upscale_file(source, effort="fast")
    assert files_in(tmp_path) == [source.name]


@pytest.mark.parametrize(
    "text",
    ["ffconcat version 1.0\nfile real.mp4\n", "#EXTM3U\n#EXTINF:1,\nreal.mp4\n#EXT-X-ENDLIST\n"],
)
def test_a_playlist_under_a_videos_name_is_refused(tmp_path, text):
    write_clip(tmp_path / "real.mp4")
    (tmp_path / "a.mp4").write_text(text)
    with pytest.raises(foveate.PictureError, match="playlist"):
        foveate.upscale_file(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("color_trc", 16, "HDR"), ("color_trc", 18, "HDR"), ("flags", 1 << 18, "interlaced")],
)
def test_hdr_and_interlacing_are_refused_with_the_cause(tmp_path, name, value, cause):
    def mark(_, stream):
        setattr(stream.codec_context, name, value)

    with pytest.raises(foveate.PictureError, match=cause):
        foveate.upscale_file(write_clip(tmp_path / "a.mp4", prepare=mark))


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"subject": "auto"}, "flicker"),
        ({"background": "blur"}, "give a video a mask"),
        ({"target": "b.mkv"}, "keeps its container"),
        ({"format": "png"}, "takes no"),
        ({"limits": foveate.Limits(output_megapixels=0.01)}, "past the limit"),
        ({"width": 9000}, "8,192"),
    ],
)
def test_what_a_video_cannot_take_is_refused(tmp_path, settings, complaint):
    with pytest.raises(foveate.FoveateError, match=complaint):
        foveate.upscale_file(write_clip(tmp_path / "a.mp4"), **settings)


def test_a_folders_videos_are_taken_only_when_asked_for(tmp_path):
    write_clip(tmp_path / "in" / "a.mp4")
    saved(tmp_path / "in" / "b.png")
    assert "--videos" in run("upscale", "in", "-o", "out", cwd=tmp_path).stderr
    first, second = (run("upscale", "in", "-o", "out", "--videos", cwd=tmp_path) for _ in "12")
    assert "1 made, 1 up to date" in first.stderr
    assert "2 up to date" in second.stderr
    assert lumas_in(tmp_path / "out" / "a_x2.mp4").shape == (6, 96, 128)


def test_without_pyav_one_line_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    monkeypatch.delitem(sys.modules, "foveate.video.conversion", raising=False)
    with pytest.raises(foveate.FoveateError, match="`video` extra"):
        foveate.upscale_file(tmp_path / "a.mp4")


def enlarged(pictures, **settings):
    with ThreadPoolExecutor(2) as pool:
        enlarger = FrameEnlarger(resolve(foveate.Options(**settings)), pool, 1)
        return [finish() for finish in [enlarger.start(each) for each in pictures]], enlarger


@pytest.mark.parametrize("scale", [2, 2.3])
def test_only_what_has_changed_is_enlarged_again(monkeypatch, scale):
    first, rendered, render = photo(330, 250), [], Plan.render
    second = first.copy()
    second[100:110, 200:210] = second[240:, 320:] = 255
    expected = foveate.upscale(second, scale, effort="best", **UNESTIMATED)
    monkeypatch.setattr(
        Plan, "render", lambda *given: rendered.append(render(*given)) or rendered[-1]
    )
    results = enlarged([first, first, second, second], scale=scale, effort="best", **UNESTIMATED)[0]
    assert sum(part.size for part in rendered) < 1.15 * expected.size
    assert np.array_equal(results[0], results[1])
    assert max(difference(result, expected).max() for result in results[2:]) <= 1


def test_faint_noise_is_held_still_but_a_slow_fade_is_followed():
    picture, random, tracker = photo(64, 64) // 2, np.random.default_rng(0), ChangeTracker()
    tracker.advance(picture)
    assert not tracker.advance(picture + (random.random(picture.shape) < 0.5)).areas
    fade = [picture + np.uint8(level) for level in range(12)]
    results = enlarged(fade, **UNESTIMATED)[0]
    assert difference([each.mean() for each in results], [each.mean() for each in fade]).max() < 1.3


def test_a_shot_keeps_its_style_and_a_cut_chooses_again():
    clean = photo(160, 128)
    noisy = (
        (clean + np.random.default_rng(0).normal(0, 14, clean.shape)).clip(0, 255).astype(np.uint8)
    )
    assert enlarged([noisy, clean])[1].styles == ["crisp"]
    assert enlarged([noisy, np.full_like(clean, 255), noisy])[1].styles == ["crisp", "faithful"]


def test_a_shot_that_fades_in_gets_the_style_of_what_it_shows():
    noise = np.random.default_rng(0).normal(0, 14, (128, 160, 3))
    noisy, title = (photo(160, 128) + noise).clip(0, 255), np.zeros((128, 160, 3))
    title[40:88, 16:144] = 255 * (noise[:6, :16, :1] > 0).repeat(8, 0).repeat(8, 1)

    def faded_from(first):
        return enlarged(
            [np.uint8(first + share * (noisy - first)) for share in np.linspace(0, 1, 25)]
        )

    results, enlarger = faded_from(0 * title)
    assert enlarger.styles == ["faithful", "crisp"]
    assert psnr(results[-1], foveate.upscale(np.uint8(noisy), style="crisp")) > 45
    results, enlarger = faded_from(title)
    assert enlarger.styles[0] == "pixel"
    assert not np.array_equal(results[-1][::2], results[-1][1::2])


@pytest.mark.parametrize(
    ("muxer", "suffix", "codec"),
    [("mov", ".mp4", "pcm_alaw"), ("mp4", ".mov", "libopus"), ("matroska", ".webm", "aac")],
)
def test_sound_that_its_names_container_lacks_is_still_copied(tmp_path, muxer, suffix, codec):
    made = write_clip(tmp_path / f"a.{muxer.replace('matroska', 'mkv')}", sound=codec)
    source = made.rename(made.with_suffix(suffix))
    before, after = (packets_in(path, "audio") for path in (source, foveate.upscale_file(source)))
    assert b"".join(data for _, data in after) == b"".join(data for _, data in before)


def test_an_mp4_that_lacks_only_its_last_frame_is_reported(tmp_path):
    source = write_clip(tmp_path / "a.mp4", panning(30), movflags="faststart")
    source.write_bytes(source.read_bytes()[: -len(packets_in(source, "video")[-1][1])])
    with pytest.raises(foveate.PictureError, match="cut short"):
        foveate.upscale_file(source, effort="fast")
