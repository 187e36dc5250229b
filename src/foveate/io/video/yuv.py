"""From RGB frames to the encoder's YUV, converting only the rows that have changed."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from foveate.io.video.reading import EXACT, VideoColour

_BAND = 16  # rows; more than the chroma filter reaches, and a multiple of the dither's period


class YuvConverter:
    def __init__(self, colour: VideoColour, pixel_format: str) -> None:
        self._colour, self._format = colour, pixel_format
        self._reformatter = VideoReformatter()
        self._last: tuple[np.ndarray, Any] | None = None

    def convert(self, pixels: np.ndarray) -> Any:
        """A new frame, since the encoder may still hold the last. The sides must be even."""
        height, width, _ = pixels.shape
        top, bottom = self._changed_rows(pixels)
        if self._last is None or bottom - top > height // 2:
            frame = self._converted(pixels)
        else:
            frame = av.VideoFrame(width, height, self._format)
            _copy_rows(self._last[1], 0, frame, 0, height)
            if top < bottom:
                first = max(top - _BAND, 0)
                band = self._converted(pixels[first : bottom + _BAND])
                _copy_rows(band, top - first, frame, top, bottom - top)
        self._last = pixels, frame
        return frame

    def _changed_rows(self, pixels: np.ndarray) -> tuple[int, int]:
        """With the rows around them whose chroma they bear on."""
        if self._last is None:
            return 0, len(pixels)
        changed = [
            top
            for top in range(0, len(pixels), _BAND)
            if pixels[top : top + _BAND].tobytes() != self._last[0][top : top + _BAND].tobytes()
        ]
        if not changed:
            return 0, 0
        return max(changed[0] - _BAND, 0), min(changed[-1] + 2 * _BAND, len(pixels))

    def _converted(self, pixels: np.ndarray) -> Any:
        return self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(pixels, self._colour.rgb_format),
            format=self._format,
            dst_colorspace=self._colour.matrix_name,
            dst_color_range=self._colour.range,
            interpolation=EXACT,
            threads=1,
        )


def _copy_rows(source: Any, source_top: int, target: Any, target_top: int, count: int) -> None:
    for old, new, step in zip(source.planes, target.planes, (1, 2, 2), strict=True):
        length = min(old.line_size, new.line_size)
        rows, into = (np.frombuffer(p, np.uint8).reshape(p.height, -1) for p in (old, new))
        into[target_top // step :][: count // step, :length] = rows[source_top // step :][
            : count // step, :length
        ]
