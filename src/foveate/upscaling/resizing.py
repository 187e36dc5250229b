"""A layer at another size."""

from dataclasses import replace

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer
from foveate.upscaling.resampling import BILINEAR, Filter, resample, taps

STRIP_PIXELS = 4 << 20


def resized(source: Layer, size: Size, shape: Filter) -> Layer:
    if size == source.size:
        return source

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        across = taps(shape, source.size.width, size.width, area.left, area.right)
        down = taps(shape, source.size.height, size.height, area.top, area.bottom)
        (left, right), (top, bottom) = across.span(source.size.width), down.span(source.size.height)
        picture = source.render(Rectangle(left, top, right, bottom), workers)
        return resample(picture, across.counted_from(left), down.counted_from(top), workers)

    return replace(source, size=size, render=render)


def reduced(source: Layer, size: Size, shape: Filter, workers: Workers) -> np.ndarray:
    """The whole of a smaller copy, for which only a strip of the source is rendered at a time."""
    small, rows = resized(source, size, shape), STRIP_PIXELS // source.size.width
    strips = size.rectangle.strips(max(rows * size.height // source.size.height, 1))
    return np.concatenate([small.render(strip, workers.silent) for strip in strips])


def shrunk(source: Layer, side: int, workers: Workers) -> np.ndarray:
    """The whole of it, reduced if need be to this longer side."""
    return reduced(source, source.size.within(side), BILINEAR, workers)
