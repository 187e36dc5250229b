"""Salient regions by multi-scale contrast: Achanta, Estrada, Wils and Süsstrunk (2008)."""

import numpy as np
from scipy import ndimage
from skimage.color import rgb2lab
from skimage.measure import label

from foveate.image.segments import segment_means

BINS, ROUNDS = 10, 10
LEAST_CONTRAST = 2.0  # in CIELab; about the least that can be seen


def saliency(picture: np.ndarray) -> np.ndarray:
    """For uint8 RGB, float32 [height, width] in 0..1.

    It is the CIELab distance from each pixel to the mean of a square around it, summed over squares
    of an eighth, a quarter and a half of the shorter side, and divided by its greatest value.
    """
    lab, total = _lab(picture), np.zeros(picture.shape[:2], np.float32)
    for share in 8, 4, 2:
        side = min(picture.shape[:2]) // share | 1
        total += np.linalg.norm(lab - ndimage.uniform_filter(lab, side, axes=(0, 1)), axis=2)
    return total / max(total.max(), 3 * LEAST_CONTRAST)


def hill_climbing_seeds(colours: np.ndarray) -> np.ndarray:
    """For colours [n, 3], the peaks of their histogram [peaks, 3]: Ohashi et al. (2003).

    Climbing from any bin to its fullest neighbour ends at a bin that has no fuller neighbour.
    """
    least = colours.min(0)
    width = np.maximum((colours.max(0) - least) / BINS, LEAST_CONTRAST)
    bins = np.minimum((colours - least) // width, BINS - 1).astype(np.intp)
    counts = np.bincount(np.ravel_multi_index(bins.T, (BINS,) * 3), minlength=BINS**3)
    # Ties go to the later bin, so that a plateau is not many peaks.
    heights = (counts * BINS**3 + np.arange(BINS**3)).reshape((BINS,) * 3)
    peaks = (heights == ndimage.maximum_filter(heights, 3)) & (heights >= BINS**3)
    return least + (np.argwhere(peaks) + 0.5) * width


def colour_segments(picture: np.ndarray) -> np.ndarray:
    """The connected parts of K-means clusters in CIELab, numbered from 0: [height, width]."""
    colours = _lab(picture).reshape(-1, 3)
    centres = hill_climbing_seeds(colours).astype(np.float32)
    for _ in range(ROUNDS):
        distances = (centres**2).sum(1) - 2 * np.einsum("nc,kc->nk", colours, centres)
        nearest = distances.argmin(1)
        means = np.stack([segment_means(nearest, channel) for channel in colours.T], 1)
        centres = means[np.bincount(nearest) > 0].astype(np.float32)
    return label(nearest.reshape(picture.shape[:2]), background=-1) - 1


def salient_regions(picture: np.ndarray, threshold: float = 0.25) -> np.ndarray:
    """For uint8 RGB, whether each pixel's segment has a mean saliency above the `threshold`."""
    labels = colour_segments(picture)
    return (segment_means(labels, saliency(picture)) > threshold)[labels]


def _lab(picture: np.ndarray) -> np.ndarray:
    return rgb2lab(picture / np.float32(255))
