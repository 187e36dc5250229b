"""Over-segmentation by Felzenszwalb and Huttenlocher's graph method (2004)."""

import numpy as np


def segments(
    picture: np.ndarray, *, coarseness: float = 100, sigma: float = 0.5, least: int = 20
) -> np.ndarray:
    """Number the segments of a uint8 RGB picture from 0, without gaps: int32 [height, width].

    `coarseness` is the paper's k, and larger values give larger segments. The picture is first
    blurred by `sigma` pixels, and segments of fewer than `least` pixels join a neighbour.
    """
    from skimage.segmentation import felzenszwalb

    return felzenszwalb(picture, scale=coarseness, sigma=sigma, min_size=least).astype(np.int32)


def segment_means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of `values`, which has the shape of `labels`, over each segment."""
    counts = np.bincount(labels.ravel())
    return np.bincount(labels.ravel(), values.ravel()) / np.maximum(counts, 1)
