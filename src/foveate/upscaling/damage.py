"""What has happened to a picture, in the terms that a model's thresholds respond to."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Damage:
    """The mean of the JPEG luma quantisation table (0 for none), and noise in 8-bit grey levels."""

    quantiser: float = 0.0
    noise: float = 0.0

    @property
    def jpeg(self) -> float:
        """1 at libjpeg's quality 50."""
        return math.sqrt(self.quantiser / 57.6)

    @property
    def vector(self) -> np.ndarray:
        """JPEG, blur and noise. Blur stays 0: claiming it of a sharp picture costs up to 7 dB."""
        return np.array([self.jpeg, 0, self.noise / 10], np.float32)
