"""Mattes of any size: solved whole on a small copy, then a tile at a time along the edge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.subject.foreground import Colours, relaxed, unmixed
from foveate.subject.matting import Fit, closed_form, solved
from foveate.subject.tiles import tiled
from foveate.subject.trimap import UNKNOWN, automatic_trimap, distance_to, outline
from foveate.upscaling.resampling import BICUBIC, BILINEAR
from foveate.upscaling.resizing import reduced, resized

COARSE_SIDE = 1024
COLOUR_SIDE = 384
ALPHA_MARGIN, COLOUR_MARGIN = 16, 8
WHOLE_PIXELS, WHOLE_UNKNOWN = 4 << 20, 1 << 20  # the most that is solved for at once
ALONE = Workers()

FIRST = Fit(epsilon=1e-4, tolerance=1e-3, steps=64)
DETAIL = Fit(epsilon=1e-5, tolerance=1e-3, steps=32)


@dataclass(frozen=True)
class Matte:
    """A subject that is ready to be laid over another background.

    `alpha` is one uint8 channel at the source's size. `colour` is the source where alpha is 255,
    and freed of the background elsewhere: under alpha 0 it is a blur of the subject's colours.
    `coarse` is a float32 [h, w] copy of alpha that is already computed, at about COARSE_SIDE
    pixels or fewer.
    """

    alpha: Layer
    colour: Layer
    coarse: np.ndarray


def refined(source: Layer, picture: np.ndarray, probability: np.ndarray, workers: Workers) -> Matte:
    """From the probability that each pixel of `picture`, a copy of the source, is the subject."""
    unknown = automatic_trimap(picture, probability) == UNKNOWN
    guess = np.where(unknown, probability, probability > 0.5)
    coarse = solved(picture, guess, unknown, np.full_like(guess, 0.1), FIRST, workers)
    coarse = converted(converted(coarse, np.uint8), np.float32)
    if _size(coarse) == source.size:
        return _with_colour(
            source, Layer.of(converted(coarse, np.uint8)[..., None]), picture, coarse
        )
    band = _enlarged((distance_to(outline(coarse)) <= 1).astype(np.float32), source.size)
    alpha = _detailed(source, coarse, lambda window: band.render(window, ALONE)[..., 0] > 0.5)
    return _with_colour(source, alpha, picture, coarse)


def from_trimap(source: Layer, trimap: Layer, workers: Workers) -> Matte:
    """The trimap is one uint8 channel at the source's size, as `closed_form` takes it."""
    alpha = closed_form(source.whole(), trimap.whole()[..., 0], workers)
    return from_alpha(source, Layer.of(converted(alpha, np.uint8)[..., None]), workers)


def from_alpha(source: Layer, alpha: Layer, workers: Workers) -> Matte:
    """The alpha is one uint8 channel at the source's size, and is kept as it is."""
    size = _within(source.size, COARSE_SIDE)
    picture, coarse = (reduced(layer, size, BILINEAR, workers) for layer in (source, alpha))
    return _with_colour(source, alpha, picture, converted(coarse[..., 0], np.float32))


def _detailed(source: Layer, coarse: np.ndarray, doubt: Callable[[Rectangle], np.ndarray]) -> Layer:
    blurry = resized(Layer.of(coarse[..., None]), source.size, BICUBIC)

    def solve(window: Rectangle) -> np.ndarray:
        alpha, unknown = blurry.render(window, ALONE)[..., 0], doubt(window)
        if unknown.any():
            pull = np.full_like(alpha, 0.05)
            alpha = solved(source.render(window, ALONE), alpha, unknown, pull, DETAIL, ALONE)
        return converted(alpha, np.uint8)[..., None]

    return tiled(replace(blurry, dtype=np.dtype(np.uint8)), ALPHA_MARGIN, solve)


def _with_colour(source: Layer, alpha: Layer, picture: np.ndarray, coarse: np.ndarray) -> Matte:
    @cache
    def smooth() -> list[Layer]:
        size = _within(_size(coarse), COLOUR_SIDE)
        colours, opacity = (
            converted(reduced(Layer.of(array), size, BILINEAR, ALONE), np.float32)
            for array in (picture, coarse[..., None])
        )
        return [_enlarged(part, source.size) for part in unmixed(colours, opacity[..., 0])]

    def solve(window: Rectangle) -> np.ndarray:
        opacity, pixels = alpha.render(window, ALONE), source.render(window, ALONE)
        if opacity.min() == 255:
            return pixels
        front = smooth()[0].render(window, ALONE)
        if opacity.any():
            start = Colours(front, smooth()[1].render(window, ALONE))
            exact = converted(pixels, np.float32), converted(opacity[..., 0], np.float32)
            front = relaxed(*exact, start).front
        return np.where(opacity == 255, pixels, converted(front, source.dtype))

    return Matte(alpha, tiled(source, COLOUR_MARGIN, solve), coarse)


def _enlarged(array: np.ndarray, size: Size) -> Layer:
    return resized(Layer.of(np.atleast_3d(array)), size, BILINEAR)


def _size(array: np.ndarray) -> Size:
    return Size(array.shape[1], array.shape[0])


def _within(size: Size, longest: int) -> Size:
    return Size(*(max(round(side * min(longest / max(size), 1)), 1) for side in size))
