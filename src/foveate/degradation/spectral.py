"""Statistics that tell how a picture was filtered, whatever it shows.

A scene's spectrum is smooth and the same in every direction, but a reducing filter leaves its own
square shape near the highest frequencies. Sharpening leaves halos beside lone edges.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foveate.degradation._spectral import REACH, WEIGHTINGS, WIDTHS, sum_profiles

EMPHASES = np.array([0, 0.5, 1], np.float32)  # how much more a patch counts for having detail


def spectral_features(luma: np.ndarray) -> np.ndarray:
    """Of crops, [crops, y, x] in grey levels."""
    return np.concatenate(
        [_spectrum(luma, 16), _spectrum(luma, 8), _profiles(luma)], dtype=np.float32
    )


@cache
def _transform(side: int) -> np.ndarray:
    """The windowed cosines, and then sines, up to the highest frequency."""
    angles = 2 * np.pi / side * np.outer(np.arange(side // 2 + 1), np.arange(side))
    window = np.sin((np.arange(side) + 0.5) * np.pi / side)
    return (np.vstack([np.cos(angles), np.sin(angles)]) * window / side**0.5).astype(np.float32)


def _spectrum(luma: np.ndarray, side: int) -> np.ndarray:
    """The mean log power of patches, less their own level, over an eighth of the plane."""
    patches = sliding_window_view(luma, (side, side), (1, 2))[:, ::8, ::8].reshape(-1, side, side)
    transform, half = _transform(side), side // 2 + 1
    squares = (transform @ (patches - patches.mean((1, 2), keepdims=True)) @ transform.T) ** 2
    power = squares[:, :half] + squares[:, half:]
    power = power[..., :half] + power[..., half:]
    rows, columns = np.triu_indices(half)
    logs = np.log(4 * (power[:, rows, columns] + power[:, columns, rows]) / 2 + 0.02)
    level = logs[:, rows**2 + columns**2 > (side / 5) ** 2].mean(1, keepdims=True)
    weights = np.exp((level - level.max()) * EMPHASES)
    return np.einsum(
        "pe,pf->ef", weights / weights.sum(0), np.hstack([logs - level, level])
    ).ravel()


def _profiles(luma: np.ndarray) -> np.ndarray:
    """The mean profile of edges of each width, and how common that width is."""
    sums = np.zeros((WEIGHTINGS, WIDTHS, 2 * REACH + 1))
    for planes in (luma, luma.swapaxes(1, 2)):
        sum_profiles(np.ascontiguousarray(np.diff(planes).reshape(-1, luma.shape[2] - 1)), sums)
    totals = sums[..., REACH] + 0.01
    profiles = sums / totals[..., None]
    profiles[..., REACH] = np.log(totals / totals.sum(1, keepdims=True))
    return profiles.ravel()
