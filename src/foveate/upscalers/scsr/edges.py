"""The regions around a picture's edges."""

import numpy as np
from scipy import ndimage
from skimage.feature import canny

SIGMA = 1.0
THRESHOLDS = 0.15, 0.3  # of the Sobel gradient, which is 8 times the slope


def edge_regions(luma: np.ndarray, width: int = 3) -> np.ndarray:
    """For a float plane in 0..1, the bands of `width` pixels that follow Canny's edges."""
    edges = canny(luma, SIGMA, *THRESHOLDS, mode="nearest")
    return ndimage.maximum_filter(edges, width)
