"""Backgrounds with the subject left out of them, so that it leaves no halo.

A `ground` is [height, width, colours + 1]: the colours times a weight, and then that weight, which
is zero on the subject. Any blur of it, divided by its blurred weight, is a blur of the rest alone.
"""

import numpy as np

from foveate.image.geometry import Size
from foveate.image.resampling import blurred, resize

BLUR_PIXELS = 3  # a blur is done at the size where this is its sigma


def ground_of(picture: np.ndarray, alpha: np.ndarray, opacity: np.ndarray | None) -> np.ndarray:
    """`alpha` is the subject's alpha, and `opacity` the picture's own; each has one channel."""
    # A pixel that is half covered, or next to the subject, holds some of the subject's colour.
    weight = (1 - alpha) ** 2 * np.maximum(1 - 16 * blurred(alpha, 0.8), 1e-3)
    if opacity is not None:
        weight *= opacity
    return np.concatenate([picture * weight, weight], 2)


def defocused(ground: np.ndarray, blur: float) -> np.ndarray:
    """At a smaller size. `blur` is the sigma, as a share of the longer side."""
    size = Size(*ground.shape[1::-1])
    size = size.within(round(BLUR_PIXELS / blur))
    small, sigma = resize(ground, size), max(blur * max(size), 1)
    # Far inside the subject no background is near, and a wider blur takes over.
    return _unweighted(
        blurred(small, sigma) + 1e-3 * blurred(small, 4 * sigma) + 1e-6 * small.mean((0, 1))
    )


def _unweighted(ground: np.ndarray) -> np.ndarray:
    return np.minimum(ground[..., :-1] / np.maximum(ground[..., -1:], 1e-20), 1)
