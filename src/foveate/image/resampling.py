"""Separable resampling of any rectangle, with Pillow's conventions.

Pixel centres lie at half-integers, a filter widens when it reduces, and its weights are
renormalised at the border.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from foveate.compute.memory import LINE, aligned
from foveate.compute.workers import ONE_THREAD, Workers
from foveate.image._rows import as_bytes, resample_rows
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer

ROWS_PER_TASK = 96
STRIP_PIXELS = 4 << 20


class Filter(NamedTuple):
    radius: float
    weight: Callable[[np.ndarray], np.ndarray]  # of the distance, 0..radius


BILINEAR = Filter(1, lambda d: 1 - d)
BICUBIC = Filter(
    2, lambda d: np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((-0.5 * d + 2.5) * d - 4) * d + 2)
)
LANCZOS = Filter(3, lambda d: np.sinc(d) * np.sinc(d / 3))


@lru_cache
def gaussian(sigma: float) -> Filter:
    return Filter(3 * sigma, lambda d: np.exp(-0.5 * (d / sigma) ** 2))


class Taps(NamedTuple):
    """Pixel i is the sum over k of weights[i, k] * source[first[i] + k]. k comes in pairs."""

    first: np.ndarray
    weights: np.ndarray

    def span(self, length: int) -> tuple[int, int]:
        """The source pixels that are read."""
        return max(int(self.first[0]), 0), min(int(self.first[-1]) + self.weights.shape[1], length)

    def counted_from(self, origin: int) -> "Taps":
        return Taps(self.first - origin, self.weights)


@lru_cache(
    maxsize=256
)  # the strips of a picture, or the tiles of a column, have the same taps across
def taps(shape: Filter, source: int, target: int, start: int, stop: int) -> Taps:
    """For pixels start..stop of an axis that is resampled from `source` to `target` pixels."""
    stretch = max(source / target, 1)
    reach = shape.radius * stretch
    # Whole numbers first, so that a pixel's phase is exact however far from the origin it lies.
    whole, part = np.divmod((2 * np.arange(start, stop) + 1) * source - target, 2 * target)
    phase = part / (2 * target)
    offsets = np.floor(phase - reach).astype(np.intp)[:, None] + np.arange(
        1, 2 * int(np.ceil(reach)) + 1
    )
    distance, positions = abs(offsets - phase[:, None]) / stretch, whole[:, None] + offsets
    weights = shape.weight(distance) * (
        (distance < shape.radius) & (positions >= 0) & (positions < source)
    )
    return Taps(
        positions[:, 0].copy(), (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    )


def resample(picture: np.ndarray, across: Taps, down: Taps, workers: Workers) -> np.ndarray:
    """Filter a [height, width, channels] picture into one of its type.

    Floats become float32. They may have any range, and may overshoot it.
    """
    picture = picture.astype(np.float32, copy=False) if picture.dtype.kind == "f" else picture
    source, channels = as_bytes(np.ascontiguousarray(picture)), picture.shape[2]
    out = np.empty((len(down.first), len(across.first), channels), picture.dtype)
    pitch = out.shape[1] * channels + LINE
    reading = (across.first[-1] - across.first[0] + across.weights.shape[1]) * channels + LINE

    def fill(top: int) -> None:
        first, weights = (part[top : top + ROWS_PER_TASK] for part in down)
        rows = aligned((first[-1] - first[0] + weights.shape[1]) * pitch + max(reading, pitch))
        target = as_bytes(out[top : top + ROWS_PER_TASK])
        resample_rows(source, (across.first, across.weights), (first, weights), target, rows)

    workers.each(fill, range(0, len(out), ROWS_PER_TASK))
    return out


def blurred(picture: np.ndarray, sigma: float) -> np.ndarray:
    """By a Gaussian. It may lack channels, and a mask of booleans gives floats."""
    pixels = np.atleast_3d(picture.astype(np.float32) if picture.dtype == bool else picture)
    across, down = (taps(gaussian(sigma), side, side, 0, side) for side in Size.of(picture))
    return resample(pixels, across, down, Workers()).reshape(picture.shape)


def resized(source: Layer, size: Size, shape: Filter = BILINEAR) -> Layer:
    """A layer at another size. Nothing is computed until it is rendered."""
    if size == source.size:
        return source

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        across = taps(shape, source.size.width, size.width, area.left, area.right)
        down = taps(shape, source.size.height, size.height, area.top, area.bottom)
        (left, right), (top, bottom) = across.span(source.size.width), down.span(source.size.height)
        picture = source.render(Rectangle(left, top, right, bottom), workers)
        return resample(picture, across.counted_from(left), down.counted_from(top), workers)

    return replace(source, size=size, render=render)


def resize(
    picture: np.ndarray | Layer,
    size: Size | int,
    shape: Filter = BILINEAR,
    workers: Workers = ONE_THREAD,
) -> np.ndarray:
    """A new array of this size or, given one number, reduced if need be to that longer side.

    An array may lack channels. Of a layer, only a strip is rendered at a time.
    """
    source = picture if isinstance(picture, Layer) else Layer.of(np.atleast_3d(picture))
    size = size if isinstance(size, Size) else source.size.within(size)
    result, rows = resized(source, size, shape), STRIP_PIXELS // source.size.width
    strips = size.rectangle.strips(max(rows * size.height // source.size.height, 1))
    pixels = np.concatenate([result.render(strip, workers.silent) for strip in strips])
    return pixels if isinstance(picture, Layer) or picture.ndim == 3 else pixels[..., 0]


def nearest(values: np.ndarray, size: Size, area: Rectangle | None = None) -> np.ndarray:
    """An area of an array of any type as if it had another size, by the nearest pixel."""
    left, top, right, bottom = area or size.rectangle
    rows = (2 * np.arange(top, bottom) + 1) * values.shape[0] // (2 * size.height)
    columns = (2 * np.arange(left, right) + 1) * values.shape[1] // (2 * size.width)
    return values[rows[0] : rows[-1] + 1].take(columns, 1).take(rows - rows[0], 0)
