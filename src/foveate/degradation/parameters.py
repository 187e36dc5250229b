"""What has happened to a picture, in the terms in which it is put right."""

import math
from dataclasses import dataclass

import numpy as np

FINE_LOSS = 0.5  # the share of that detail which the pre-filter's Gaussian removes


@dataclass(frozen=True)
class Degradation:
    """The pre-filter undoes most of the last; a model's thresholds respond to all three."""

    quantiser: float = 0.0  # the mean of the JPEG luma table, or 0
    noise: float = 0.0  # its standard deviation, in 8-bit grey levels
    softening: tuple[float, float] = (0.0, 0.0)  # the pre-filter's a and b

    @property
    def jpeg(self) -> float:
        """1 at libjpeg's quality 50."""
        return math.sqrt(self.quantiser / 57.6)

    @property
    def gain(self) -> float:
        """About what the pre-filter multiplies the detail that sets a block's depth by."""
        a, b = self.softening
        return 1 - FINE_LOSS * a + FINE_LOSS**2 * b

    @property
    def vector(self) -> np.ndarray:
        """What a model is told: JPEG strength, noise, and how unlike a bicubic reduction it is."""
        unusual = min(2 * math.hypot(*self.softening), 1)
        return np.array([self.jpeg, self.noise / 10, unusual], np.float32)
