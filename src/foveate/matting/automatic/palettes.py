"""What the colours of a picture say about a coarse mask of it."""

import numpy as np

from foveate.image.planes import distance_to

SHADES = 24  # bins along a channel
SHARED = np.float32(0.2)  # of a bin's count, with each bin beside it
FEW = 5  # pixels, whose colour is no evidence
MOST = 7  # the factor by which colour may change the odds
DEPTH = 0.03  # share of the longer side; twice as deep, colour makes no holes in the subject
LEAST_KEPT = 0.6  # of the subject; a small one in the colours of its background would vanish


def with_colour_evidence(picture: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The odds, times the ratio of subject to background among the pixels of like colour.

    The picture is float32 [h, w, channels]. A probability of 0 or 1 stays as it is.
    """
    shape = (SHADES,) * picture.shape[2]
    shades = (picture * SHADES).astype(np.intp).transpose(2, 0, 1)
    bins = np.ravel_multi_index(tuple(shades), shape, mode="clip")

    def counts(share: np.ndarray) -> np.ndarray:
        flat = np.bincount(bins.ravel(), share.ravel(), SHADES ** len(shape))
        total = flat.astype(np.float32).reshape(shape)
        for axis in range(total.ndim):
            along = np.moveaxis(total, axis, 0)
            shared = SHARED * along
            along[1:] += shared[:-1]
            along[:-1] += shared[1:]
        return total + FEW

    ratio = (counts(probability) / counts(1 - probability)).clip(1 / MOST, MOST).take(bins)
    depth = distance_to(probability < 0.5) / (DEPTH * max(probability.shape))
    ratio = np.maximum(ratio, (depth - 1).clip(0, 1))
    revised = probability * ratio / (probability * ratio + (1 - probability))
    return (
        revised if (revised > 0.5).sum() >= LEAST_KEPT * (probability > 0.5).sum() else probability
    )
