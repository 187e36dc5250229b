"""The colours that a matte mixes: multi-level foreground estimation (Germer et al. 2020).

Pictures here are float32 [h, w, channels] and alphas float32 [h, w], all in 0..1.
"""

from typing import NamedTuple

import numpy as np

from foveate.image.geometry import Size
from foveate.image.planes import packed
from foveate.image.resampling import resize
from foveate.matting._foreground import relax

SMALL, SMALL_SWEEPS = 32, 10  # the side up to which a level gets that many sweeps
SWEEPS = 2
SPREADING = 128  # the side up to which colours spread beyond the edge


class Colours(NamedTuple):
    """picture = alpha * front + (1 - alpha) * back. Each continues smoothly where it is hidden."""

    front: np.ndarray
    back: np.ndarray


def estimate_foreground(picture: np.ndarray, alpha: np.ndarray) -> Colours:
    height, width = alpha.shape
    if max(height, width) <= 2:
        return relaxed(picture, alpha, Colours(picture, picture))
    coarse = estimate_foreground(*halved(picture, alpha))
    return relaxed(picture, alpha, Colours(*(resize(part, Size(width, height)) for part in coarse)))


def relaxed(picture: np.ndarray, alpha: np.ndarray, start: Colours) -> Colours:
    """One level: colours that are right on the whole, fitted to the detail of this picture."""
    colours, side = Colours(*(part.copy() for part in start)), max(alpha.shape)
    sweeps = SMALL_SWEEPS if side <= SMALL else SWEEPS
    relax(packed(picture), packed(alpha), *colours, sweeps, side <= SPREADING)
    return colours


def halved(picture: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    half = Size.of(alpha).rectangle.cells(2).size
    return resize(picture, half), resize(alpha, half)
