"""A colour-sampling data term for closed-form matting (after Wang and Cohen 2007).

The Laplacian only links neighbours, so it cannot see that a gap between strands has the colour of
background that lies farther off. Known pixels of a like colour can say so.
"""

import numpy as np
from scipy.spatial import KDTree

from foveate.compute.workers import Workers
from foveate.image.layers import converted
from foveate.image.planes import distance_to
from foveate.io.masks.levels import known_and_unknown
from foveate.matting.closed_form import EXACT, LEAST_PULL, closed_form, solved

REACH = 0.05  # of the longer side: how far from the unknown pixels samples are taken
SAMPLES, QUERIES, NEIGHBOURS = 8000, 60_000, 4  # at most, of each side and of the unknown pixels
SPATIAL = 0.3  # the difference in colour that counts as much as the longer side in distance
RESIDUAL, LIKENESS, CONTRAST = 0.03, 0.07, 0.14  # differences in colour, for colours in 0..1
PULL = 0.02
FIT = EXACT._replace(tolerance=3e-5, steps=300)


def sampled_closed_form(picture: np.ndarray, trimap: np.ndarray, workers: Workers) -> np.ndarray:
    """As `closed_form`, and then pulled towards the alpha that samples give with confidence."""
    alpha = closed_form(picture, trimap, workers.part(0, 0.7))
    subject, unknown = known_and_unknown(trimap)
    near = distance_to(unknown) <= max(REACH * max(trimap.shape), 2)
    sides = subject & near, (trimap == 0) & near
    if picture.shape[2] == 1 or not all(side.any() for side in sides):
        return alpha  # any grey is a mixture of a darker and a lighter one
    places, features = _some_of(picture, unknown, QUERIES)
    (front, to_front), (back, to_back) = (
        _nearest(_some_of(picture, side, SAMPLES)[1], features, workers) for side in sides
    )
    apart, shown = front - back, features[:, :3] - back
    contrast = (apart**2).sum(1)
    estimate = ((shown * apart).sum(1) / (contrast + 1e-6)).clip(0, 1)
    residual = ((shown - estimate[:, None] * apart) ** 2).sum(1)
    confidence = (
        np.exp(-residual / RESIDUAL**2 - (np.minimum(to_front, to_back) / LIKENESS) ** 2)
        * (contrast / (contrast + CONTRAST**2))
        * (2 * estimate - 1) ** 4  # the nearest samples say little about a true mixture
    )
    pull = np.full_like(alpha, LEAST_PULL)
    pull[places] += PULL * confidence * np.count_nonzero(unknown) / len(features)
    alpha[places] += (1 - LEAST_PULL / pull[places]) * (estimate - alpha[places])
    return solved(picture, alpha, unknown, pull, FIT, workers.part(0.7, 1))


def _some_of(
    picture: np.ndarray, mask: np.ndarray, most: int
) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """The rows and columns of some of a mask's pixels, and their colours and places as [n, 5]."""
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(mask))[:most]
    places = np.unravel_index(np.sort(chosen), mask.shape)
    position = np.transpose(places) * (SPATIAL / max(mask.shape))
    return places, np.hstack([converted(picture[places], np.float32), position])


def _nearest(
    samples: np.ndarray, features: np.ndarray, workers: Workers
) -> tuple[np.ndarray, np.ndarray]:
    """The mean colour of each feature's nearest samples, and their mean distance."""
    ranks = list(range(1, min(NEIGHBOURS, len(samples)) + 1))
    distances, found = KDTree(samples).query(features, ranks, eps=1, workers=workers.threads)
    return samples[found, :3].mean(1), distances.mean(1)
