"""Encoding enlarged frames, and copying a video's other streams beside them."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import av
import numpy as np

from foveate.errors import PictureError
from foveate.image.geometry import Size
from foveate.io.formats import VIDEO_MUXERS
from foveate.io.video.reading import Video, VideoFrame, is_mp4, main_stream, opened
from foveate.io.video.yuv import YuvConverter

QUALITY = 90  # which is a rate factor of 17 for H.264
LEAST_SIDE, LONGEST_SIDE = 16, 8192  # H.265 takes nothing smaller
_PRESETS = {"fast": "superfast", "balanced": "veryfast", "best": "medium"}
_VP9_SPEEDS = {"fast": "8", "balanced": "6", "best": "5"}
_STALE_TAGS = ("encoder", "bps", "duration", "number_of_", "_statistics", "rotate", "vendor_id")
_BRAND_TAGS = ("major_brand", "minor_version", "compatible_brands")
_ALWAYS_KEPT = ("language", "filename", "mimetype")


class VideoWriter:
    """H.264, or for more than 8 bits H.265, since little plays deep H.264. WebM gets VP9."""

    def __init__(
        self,
        output: Any,
        source: Any,
        video: Video,
        size: Size,
        *,
        quality: int | None,
        effort: str,
        threads: int,
    ) -> None:
        self._output, self._source, self._colour = output, source, video.colour
        self._durations: dict[int, int] = {}
        self._original, self._copies = main_stream(source), dict[int, Any]()
        self.left_out: list[str] = []
        codec, settings = _codec(output.format.name, video.colour.deep, quality or QUALITY, effort)
        stream = self._stream = output.add_stream(codec, self._original.guessed_rate, settings)
        context = stream.codec_context
        context.width, context.height = even(size)
        context.pix_fmt = "yuv420p10le" if video.colour.deep else "yuv420p"
        self._converter = YuvConverter(video.colour, context.pix_fmt)
        context.colorspace, context.color_range, context.color_primaries, context.color_trc = (
            video.colour[:4]
        )
        context.sample_aspect_ratio, context.thread_count = video.pixel_aspect, threads
        context.thread_type = "FRAME"
        stream.time_base = context.time_base = self._original.time_base
        if codec == "libx265" and output.format.name != "matroska":
            context.codec_tag = "hvc1"  # the only one that Apple's players take

    def copy_streams(self, *, strip: bool, private: bool) -> list[Any]:
        """Set up the sound, subtitles, chapters and tags. Gives the streams that are copied."""

        def kept(tags: dict[str, str]) -> dict[str, str]:
            return {
                name: value
                for name, value in tags.items()
                if (key := name.lower()) in _ALWAYS_KEPT
                or not (
                    strip
                    or key.startswith(_STALE_TAGS + _BRAND_TAGS)
                    or (private and "location" in key)
                )
            }

        chapters, pairs = self._source.chapters(), [(self._original, self._stream)]
        for stream in self._source.streams:
            if _is_copied(stream):
                self._copies[stream.index] = self._output.add_stream_from_template(
                    stream, opaque=True
                )
                pairs.append((stream, self._copies[stream.index]))
            elif stream.type == "video" and stream.index != self._original.index:
                is_cover = stream.disposition & stream.disposition.attached_pic
                self.left_out.append("cover picture" if is_cover else "second video stream")
            elif stream.type != "video" and not (
                (chapters and stream.type == "data") or "timecode" in stream.metadata
            ):
                # MP4 holds chapters and timecodes as data streams, which the muxer writes anew.
                self.left_out.append(f"{stream.type} stream {stream.index}")
        for original, copy in pairs:
            copy.metadata.clear()
            copy.metadata.update(kept(original.metadata))
            copy.disposition = original.disposition
        self._output.metadata.update(tags := kept(self._source.metadata))
        if any("." in name for name in tags) and self._output.format.name in ("mov", "mp4"):
            self._output.container_options["movflags"] = "use_metadata_tags"  # as phones write them
        self._output.set_chapters(
            [each | {"metadata": kept(each["metadata"])} for each in chapters]
        )
        return [original for original, _ in pairs[1:]]

    def write(self, item: VideoFrame | Any) -> None:
        if not isinstance(item, VideoFrame):
            item.stream = self._copies[item.stream.index]
            self._output.mux(item)
            return
        colour, (height, width, _) = self._colour, item.pixels.shape
        pixels = item.pixels
        if height % 2 or width % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        frame = self._converter.convert(pixels)
        frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc = colour[:4]
        frame.pts, frame.time_base = item.time, self._original.time_base
        self._durations[item.time] = item.duration
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)

    def _encode(self, frame: Any) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, 0)  # so that the last one has its own
            self._output.mux(packet)


def _is_copied(stream: Any) -> bool:
    known = stream.type in ("audio", "subtitle") and stream.codec_context is not None
    return known or stream.type == "attachment"


def muxer_for(path: Path) -> str:
    """The one that its name says, or else the sibling that takes its sound, as its maker's did."""
    with opened(path) as source:
        family = ["mp4", "mov"] if is_mp4(source) else ["matroska"]
        named, copied = VIDEO_MUXERS[path.suffix.lower()], list(filter(_is_copied, source.streams))
        for muxer in [named, *family]:
            with suppress(ValueError, av.FFmpegError), av.open(BytesIO(), "w", muxer) as trial:
                for stream in copied:
                    trial.add_stream_from_template(stream, opaque=True)
                if any(stream.type == "audio" for stream in copied):
                    trial.start_encoding()
                return muxer
        codecs = ", ".join(stream.codec_context.name for stream in copied if stream.codec_context)
    raise PictureError(
        f"has a stream that cannot be copied ({codecs}); convert its sound to AAC or Opus"
    )


def even(size: Size) -> Size:
    """Chroma is stored at half size."""
    return size.rectangle.cells(2).size.times(2)


def _codec(muxer: str, deep: bool, quality: int, effort: str) -> tuple[str, dict[str, str]]:
    factor = 51 - 0.38 * quality
    if muxer == "webm":
        speed = {"deadline": "realtime", "cpu-used": _VP9_SPEEDS[effort], "row-mt": "1"}
        return "libvpx-vp9", {"crf": str(round(1.2 * factor)), "b": "0", **speed}
    settings = {"crf": f"{factor:.1f}", "preset": _PRESETS[effort]}
    return (
        ("libx265", settings | {"x265-params": "log-level=none"}) if deep else ("libx264", settings)
    )
