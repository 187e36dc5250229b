"""A video file as upright RGB frames, between the packets of its other streams."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from foveate.errors import PictureError
from foveate.image.geometry import Size
from foveate.io.limits import Limits

# Without these, FFmpeg repeats chroma samples and rounds colours down.
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
# Codes of ITU-T H.273.
_RGB, _BT709, _UNSPECIFIED, _BT601, _HDR_CURVES = 0, 1, 2, 6, (16, 18)
_MATRICES = {1: "itu709", 4: "fcc", 5: "itu601", 6: "itu601", 7: "smpte240m", 9: "bt2020"}
_FULL_RANGE = 2
_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_MISSING_SECONDS = 0.25  # of a stated duration; headers are often out by a frame or two


class VideoColour(NamedTuple):
    matrix: int
    range: int
    primaries: int
    curve: int
    deep: bool  # more than 8 bits

    @property
    def matrix_name(self) -> str:
        return _MATRICES[self.matrix]

    @property
    def rgb_format(self) -> str:
        return "rgb48le" if self.deep else "rgb24"


class VideoFrame(NamedTuple):
    pixels: np.ndarray
    time: int  # in the stream's time base, as is the duration
    duration: int


@dataclass(frozen=True)
class Video:
    """What the header and the first frame say. Sizes are of the upright picture."""

    path: Path
    size: Size
    pixel_aspect: Fraction
    colour: VideoColour
    orientation: tuple[bool, int, int]  # whether to transpose; then the steps across and down

    @staticmethod
    def of(path: Path, limits: Limits) -> "Video":
        """The limit on pixels applies to each frame, since only a few are held at once."""
        with opened(path) as container, _decoding():
            stream = main_stream(container)
            limits.check_input([Size(stream.codec_context.width, stream.codec_context.height)])
            frame = next(container.decode(stream), None)
            if frame is None:
                raise PictureError("holds no frames; it is cut short, or only names other files")
            _check(frame)
            tags = {name.lower(): value for name, value in stream.metadata.items()}
            if (
                any(part.is_alpha for part in frame.format.components)
                or tags.get("alpha_mode") == "1"
            ):
                raise PictureError("has transparency, which video results lack; export PNG frames")
            size, orientation = Size(frame.width, frame.height), _orientation(frame)
            aspect = _fraction(stream.sample_aspect_ratio) or Fraction(1)
            if orientation[0]:
                size, aspect = Size(*size[::-1]), 1 / aspect
            return Video(path, size, aspect, _colour(frame), orientation)

    def contents(self, container: Any, copied: list[Any]) -> Iterator[VideoFrame | Any]:
        """In the file's order, its frames and the packets of the `copied` streams."""
        stream, converter = main_stream(container), VideoReformatter()
        packets, end, last = 0, 0.0, None
        with _decoding():
            for packet in container.demux():
                if packet.is_corrupt:
                    raise PictureError("is damaged or cut short")
                if packet.pts is not None:
                    end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                if packet.stream.index != stream.index:
                    if packet.size and packet.stream in copied:
                        yield packet
                    continue
                packets += packet.size > 0
                for frame in packet.decode():
                    _check(frame)
                    if last and (frame.pts is None or frame.pts <= last.time):
                        frame.pts = last.time + max(last.duration, 1)
                    last = VideoFrame(
                        self._upright(frame, converter), frame.pts or 0, frame.duration
                    )
                    yield last
        stated = (container.duration or 0) / av.time_base
        if (
            packets < len(stream.index_entries) * is_mp4(container)
            or end < stated - _MISSING_SECONDS
        ):
            raise PictureError(f"is cut short: it ends after {end:.1f} of {stated:.1f} seconds")

    def _upright(self, frame: Any, converter: Any) -> np.ndarray:
        """Frames of another size, as in a recorded call, are brought to the first one's."""
        transposed, across, down = self.orientation
        width, height = self.size[::-1] if transposed else self.size
        rgb = converter.reformat(
            frame,
            width,
            height,
            self.colour.rgb_format,
            src_colorspace=self.colour.matrix_name,
            src_color_range=frame.color_range,
            dst_color_range=_FULL_RANGE,
            interpolation=EXACT,
            threads=1,
        ).to_ndarray()
        return np.ascontiguousarray((rgb.swapaxes(0, 1) if transposed else rgb)[::down, ::across])


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """FFmpeg is told the format, since it would follow a playlist to any file or address."""
    with _decoding():
        file = path.open("rb")
    with file:
        with _decoding():
            start = file.read(8)
            file.seek(0)
            if start[:4] != b"\x1a\x45\xdf\xa3" and start[4:] not in _MP4_BOXES:
                raise PictureError("is not MP4, MOV, MKV or WebM; a playlist is never followed")
            format = "mov" if start[4:] in _MP4_BOXES else "matroska"
            container = av.open(file, "r", format, container_options={"protocol_whitelist": "none"})
        with container:
            yield container


def main_stream(container: Any) -> Any:
    for stream in container.streams.video:
        if not stream.disposition & stream.disposition.attached_pic:
            if stream.codec_context is None:
                raise PictureError("is in a codec that FFmpeg cannot decode")
            return stream
    raise PictureError("holds no video")


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise PictureError(f"is damaged or cut short ({error.strerror})") from error
    except OSError as error:
        raise PictureError(f"cannot be read ({error.strerror})") from error


def is_mp4(container: Any) -> bool:
    return "mov" in container.format.name


def _fraction(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def _check(frame: Any) -> None:
    if frame.is_corrupt:
        raise PictureError("is damaged or cut short")
    if frame.interlaced_frame:
        raise PictureError("is interlaced; deinterlace it first, with FFmpeg's bwdif filter")
    if frame.color_trc in _HDR_CURVES:
        raise PictureError("is HDR (PQ or HLG), whose metadata would be lost; export it as SDR")


def _colour(frame: Any) -> VideoColour:
    """Players guess an unstated matrix from the size, which is about to change, so it is fixed."""
    matrix, full = frame.colorspace, frame.color_range == _FULL_RANGE and not frame.format.is_rgb
    if matrix in (_RGB, _UNSPECIFIED):
        small = frame.width < 1280 and frame.height <= 576 and not frame.format.is_rgb
        matrix = _BT601 if small else _BT709
    if matrix not in _MATRICES:
        raise PictureError(f"has a colour matrix that is not supported (H.273 code {matrix})")
    deep = frame.format.components[0].bits > 8
    return VideoColour(matrix, 1 + full, frame.color_primaries, frame.color_trc, deep)


def _orientation(frame: Any) -> tuple[bool, int, int]:
    """The display matrix takes (x, y) to (a x + c y, b x + d y)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    return transposed, -1 if across < 0 else 1, -1 if down < 0 else 1
