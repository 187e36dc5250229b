"""A picture that is computed a rectangle at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size


@dataclass(frozen=True)
class Layer:
    """`render` gives [height, width, channels], with the same pixels however it is asked.

    The channels are grey, grey and alpha, RGB, or RGB and straight alpha. Samples are uint8,
    uint16, or float32 in 0..1. A rendered array may be a view of the source: never write to it.
    """

    size: Size
    channels: int
    dtype: np.dtype
    render: Callable[[Rectangle, Workers], np.ndarray]

    @staticmethod
    def of(picture: np.ndarray) -> "Layer":
        height, width, channels = picture.shape
        return Layer(
            Size(width, height), channels, picture.dtype, lambda area, _: picture[area.slices]
        )

    @property
    def has_alpha(self) -> bool:
        return self.channels % 2 == 0

    @property
    def colours(self) -> int:
        return self.channels - self.has_alpha

    def whole(self) -> np.ndarray:
        return self.render(self.size.rectangle, Workers())

    def mapped(self, function: Callable[[np.ndarray], np.ndarray]) -> "Layer":
        """With a function applied that treats each pixel by itself."""
        sample = function(np.zeros((1, 1, self.channels), self.dtype))
        return replace(
            self,
            channels=sample.shape[2],
            dtype=sample.dtype,
            render=lambda area, workers: function(self.render(area, workers)),
        )

    def clamped(self) -> "Layer":
        """With any overshoot of float samples, which resampling leaves, cut back to 0..1."""
        return self.mapped(lambda pixels: pixels.clip(0, 1)) if self.dtype.kind == "f" else self

    def framed(self, frame: Rectangle, beyond: Literal["edge", "constant"] = "edge") -> "Layer":
        """A rectangle of it, which may reach past its edges: there they repeat, or it is zero."""

        def render(area: Rectangle, workers: Workers) -> np.ndarray:
            wanted = area.moved(frame.left, frame.top)
            inside, (width, height) = wanted.grown(0, self.size), wanted.size
            if inside == wanted:
                return self.render(inside, workers)
            if min(inside.size) < 1 and beyond == "constant":
                return np.zeros((height, width, self.channels), self.dtype)
            columns = np.arange(wanted.left, wanted.right)
            rows = np.arange(wanted.top, wanted.bottom)
            x, y = columns.clip(0, self.size.width - 1), rows.clip(0, self.size.height - 1)
            nearest = Rectangle(int(x[0]), int(y[0]), int(x[-1]) + 1, int(y[-1]) + 1)
            left, top = (int(np.count_nonzero(a < b[0])) for a, b in ((columns, x), (rows, y)))
            left, top = min(left, width - 1), min(top, height - 1)
            spare = (
                (top, height - nearest.size.height - top),
                (left, width - nearest.size.width - left),
            )
            return np.pad(self.render(nearest, workers), (*spare, (0, 0)), beyond)

        return replace(self, size=frame.size, render=render)


def white(dtype: np.dtype) -> float:
    """The largest value of a sample."""
    return 1.0 if dtype.kind == "f" else np.iinfo(dtype).max


def converted(picture: np.ndarray, dtype: type | np.dtype) -> np.ndarray:
    """The same brightness in another type of sample."""
    dtype = np.dtype(dtype)
    if picture.dtype == dtype:
        return picture
    scaled = np.multiply(picture, white(dtype) / white(picture.dtype), dtype=np.float32)
    if dtype.kind != "f":  # a resampled float picture may overshoot
        np.rint(scaled.clip(0, white(dtype), out=scaled), out=scaled)
    return scaled.astype(dtype, copy=False)
