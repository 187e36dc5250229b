"""Pictures with alpha. Colour and alpha are enlarged apart, so that neither stains the other."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.blending import attach, blend
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted, white
from foveate.image.resampling import LANCZOS, blurred, resized

BLEED_SIGMA = 3  # so that the end of the bled colour is beyond the solver's nearest blocks
BLEED_REACH = 3 * BLEED_SIGMA
ROWS_PER_TASK = 64


def split(source: Layer) -> tuple[Layer, Layer | None]:
    """Colour, and alpha if there is any.

    Pixels that are fainter than their surroundings take on the colour of those, so that what is
    stored under transparency cannot show as a rim.
    """
    if not source.has_alpha:
        return source, None

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        window = area.grown(BLEED_REACH, source.size)
        picture = source.render(window, workers)
        colour = picture[..., :-1].copy()

        def fill(rows: Rectangle) -> None:
            around = rows.grown(BLEED_REACH, window.size)
            if picture[rows.slices][..., -1].min() < white(picture.dtype):
                colour[rows.slices] = _bled(picture[around.slices])[rows.relative_to(around).slices]

        workers.each(fill, window.size.rectangle.strips(ROWS_PER_TASK))
        return colour[area.relative_to(window).slices]

    return replace(source, channels=source.colours, render=render), source.mapped(
        lambda pixels: pixels[..., -1:]
    )


def _bled(picture: np.ndarray) -> np.ndarray:
    exact = converted(picture, np.float32)
    colour, alpha = exact[..., :-1], exact[..., -1:]
    premultiplied = exact * alpha
    premultiplied[..., -1:] = alpha
    near = blurred(premultiplied, BLEED_SIGMA)
    weight = np.maximum(near[..., -1:], np.float32(1e-12))
    # Half as opaque as its surroundings is enough for a pixel to be trusted wholly.
    trust = np.minimum(2 * alpha / weight, 1)
    around = np.minimum(near[..., :-1] / weight, 1)
    return converted(trust * colour + (1 - trust) * around, picture.dtype)


def joined(colour: Layer, alpha: Layer | None) -> Layer:
    if alpha is None:
        return colour

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        opacity = converted(alpha.render(area, workers.silent), colour.dtype)
        return attach(colour.render(area, workers), opacity, workers)

    return replace(colour, channels=colour.channels + 1, render=render)


def halved_towards(source: Layer, size: Size) -> Layer:
    """Colour bleeds far enough for a reduction by two, so a greater one is made in steps."""
    while source.has_alpha and any(
        side > 2 * goal for side, goal in zip(source.size, size, strict=True)
    ):
        half = Size(
            *(max(-(-side // 2), goal) for side, goal in zip(source.size, size, strict=True))
        )
        source = joined(*(resized(part, half, LANCZOS) for part in split(source) if part))
    return source


def over(front: Layer, alpha: Layer, back: Callable[[Rectangle, Workers], np.ndarray]) -> Layer:
    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        quiet = workers.silent
        return blend(
            front.render(area, workers), alpha.render(area, quiet), back(area, quiet), workers
        )

    return replace(front, render=render)


def over_colour(front: Layer, alpha: Layer, colour: tuple[int, ...]) -> Layer:
    pixel = np.array([[colour[: front.channels]]], np.uint8)
    return over(front, alpha, lambda *_: pixel)


def combined(a: Layer, b: Layer, function: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Layer:
    """Two layers of one size, pixel by pixel. The function returns samples like those of `a`."""
    return replace(
        a, render=lambda area, workers: function(a.render(area, workers), b.render(area, workers))
    )


def ratio_of(part: Layer, whole: Layer) -> Layer:
    """The share of one alpha that another makes up; zero where there is none of either."""

    def divide(above: np.ndarray, below: np.ndarray) -> np.ndarray:
        share = converted(above, np.float32) / np.maximum(converted(below, np.float32), 1e-9)
        return converted(np.minimum(share, 1), above.dtype)

    return combined(part, whole, divide)


def without_ringing(resampled: Layer, alpha: Layer) -> Layer:
    """An alpha at a new size, wholly clear or opaque wherever all the pixels around were."""

    def settle(sharp: np.ndarray, smooth: np.ndarray) -> np.ndarray:
        return np.where((smooth == 0) | (smooth == white(smooth.dtype)), smooth, sharp)

    return combined(resampled, resized(alpha, resampled.size), settle)


def flat(size: Size, level: int) -> Layer:
    """One uint8 channel of a single level, which takes no memory."""
    return Layer.of(np.broadcast_to(np.uint8(level), (size.height, size.width, 1)))


def on_white(source: Layer) -> Layer:
    colour, alpha = split(source)
    return over_colour(colour, alpha, (255, 255, 255)) if alpha else colour
