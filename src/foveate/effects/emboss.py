"""Embossing."""

import numpy as np

from foveate.effects.scene import Scene
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.image.resampling import blurred

SIDE = 2048  # at which the relief is worked out
STONE = 0.68  # the brightness of a flat place
TINT = 0.22  # the share of the picture's own colour that stays


def embossed(scene: Scene, size: Size, strength: float) -> Layer:
    return scene.stretched(_relief(scene.small(scene.colour, SIDE), strength), size)


def _relief(picture: np.ndarray, strength: float) -> np.ndarray:
    """As a relief whose height is the brightness, lit from the upper left."""
    brightness = sum(np.dsplit(picture, picture.shape[2]), np.float32(0)) / picture.shape[2]
    height = np.pad(
        blurred(brightness, max(max(picture.shape) / 1200, 0.6)), [(1, 1), (1, 1), (0, 0)], "edge"
    )
    slope = height[2:, 2:] - height[:-2, :-2]
    # Measured against the picture's own slopes, so that a soft photo shows as much as a crisp one.
    usual = np.float32(np.percentile(abs(slope[::4, ::4]), 90)) + np.float32(0.03)
    light = STONE + 0.4 * np.tanh(slope * (1.2 * strength / usual))
    return ((1 - TINT) * light + TINT * picture).clip(0, 1)
