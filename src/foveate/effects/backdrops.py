"""Backgrounds with the subject left out of them, so that it leaves no halo.

A `ground` is [height, width, colours + 1]: the colours times a weight, and then that weight, which
is zero on the subject. Any blur of it, divided by its blurred weight, is a blur of the rest alone.
"""

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Size
from foveate.layers import Layer
from foveate.upscaling.resampling import BILINEAR, Taps, blurred, resample
from foveate.upscaling.resizing import resized

BLUR_PIXELS = 3  # a blur is done at the size where this is its sigma
DOUBLINGS = 6  # a streak is the mean of 2^6 samples
LONGEST_STREAK = 0.45  # as a share of the way to the centre


def ground_of(picture: np.ndarray, cover: np.ndarray, opacity: np.ndarray | None) -> np.ndarray:
    """`cover` is the subject's alpha, and `opacity` the picture's own; each has one channel."""
    # A pixel that is half covered, or next to the subject, holds some of the subject's colour.
    weight = (1 - cover) ** 2 * np.maximum(1 - 16 * blurred(cover, 0.8), 1e-3)
    if opacity is not None:
        weight *= opacity
    return np.concatenate([picture * weight, weight], 2)


def defocused(ground: np.ndarray, blur: float) -> np.ndarray:
    """At a smaller size. `blur` is the sigma, as a share of the longer side."""
    size = Size(*ground.shape[1::-1])
    size = size.within(round(BLUR_PIXELS / blur))
    small, sigma = _resized(ground, size), max(blur * max(size), 1)
    # Far inside the subject no background is near, and a wider blur takes over.
    return _unweighted(
        blurred(small, sigma) + 1e-3 * blurred(small, 4 * sigma) + 1e-6 * small.mean((0, 1))
    )


def streaked(
    ground: np.ndarray, centre: tuple[float, float], strength: float, workers: Workers
) -> np.ndarray:
    """As if the lens zoomed towards `centre`, in shares of the sides, during the exposure."""
    size = Size(*ground.shape[1::-1])
    fill = _resized(defocused(ground, 0.012), size)
    for doubling in range(DOUBLINGS):
        zoom = (1 - LONGEST_STREAK * strength) ** (0.5 ** (doubling + 1))
        across, down = (
            _towards(share, side, zoom) for share, side in zip(centre, size, strict=True)
        )
        nearer = resample(ground, across, down, workers)
        ground = np.multiply(np.add(nearer, ground, out=nearer), 0.5, out=nearer)
    return (ground[..., :-1] + 0.01 * fill) / (ground[..., -1:] + 0.01)


def receding(ground: np.ndarray, strength: float) -> np.ndarray:
    """Out of focus, greyer and darker."""
    soft = defocused(ground, 0.002 + 0.012 * strength)
    grey = soft.mean(2, keepdims=True)
    return (soft + strength * (grey - soft)) * (1 - 0.25 * strength)


def light_beside(cover: np.ndarray, strength: float) -> np.ndarray:
    """The share of light that reaches what lies just behind a subject lit from the upper left."""
    reach = 0.03 * float(cover.sum()) ** 0.5 + 0.5
    fall = round(reach)
    cast = np.pad(cover, ((fall, 0), (fall // 2, 0), (0, 0)), "edge")[
        : len(cover), : cover.shape[1]
    ]
    return 1 - min(1.1 * strength, 0.8) * blurred(cast, reach)


def _towards(centre: float, side: int, zoom: float) -> Taps:
    middle = centre * (side - 1)
    first, phase = np.divmod(middle + (np.arange(side) - middle) * zoom, 1)
    return Taps(first.astype(np.intp), np.stack([1 - phase, phase], 1).astype(np.float32))


def _resized(picture: np.ndarray, size: Size) -> np.ndarray:
    return resized(Layer.of(picture), size, BILINEAR).whole()


def _unweighted(ground: np.ndarray) -> np.ndarray:
    return np.minimum(ground[..., :-1] / np.maximum(ground[..., -1:], 1e-20), 1)
