"""The two halves of a step of online dictionary learning."""

import numpy as np

from foveate.compute.jit import kernel
from foveate.compute.products import TILE_ROWS, multiply


@kernel
def accumulate(
    codes: tuple[np.ndarray, np.ndarray, np.ndarray],
    signals: np.ndarray,
    share: float,
    products: np.ndarray,
    targets: np.ndarray,
) -> None:
    """products += share a'a and targets += share a'x, for codes a in CSR's arrays."""
    ends, atoms, weights = codes
    for signal in range(len(signals)):
        values = signals[signal]
        for i in range(ends[signal], ends[signal + 1]):
            weight, target = np.float32(share * weights[i]), targets[atoms[i]]
            for j in range(ends[signal], ends[signal + 1]):
                products[atoms[i], atoms[j]] += weight * weights[j]
            for j in range(len(values)):
                target[j] += weight * values[j]


@kernel
def update(
    dictionary: np.ndarray,
    columns: int,
    products: np.ndarray,
    targets: np.ndarray,
    damping: float,
    fits: np.ndarray,
) -> None:
    """One sweep of block coordinate descent on |x - a D|^2, over atoms of length at most 1.

    The rows of `products @ dictionary` are computed a tile at a time into `fits`, and corrected
    as each atom of the tile moves.
    """
    for first in range(0, len(dictionary), TILE_ROWS):
        tile = products[first : first + TILE_ROWS]
        multiply(tile, dictionary, columns, fits)
        for i in range(len(tile)):
            atom, target, moved = dictionary[first + i], targets[first + i], fits[i]
            rate, length = np.float32(1 / (tile[i, first + i] + damping)), 0.0
            for j in range(columns):
                moved[j] = atom[j] + (target[j] - moved[j]) * rate
            for j in range(columns):
                length += moved[j] * moved[j]
            shrink = np.float32(1 / max(np.sqrt(length), 1))
            for j in range(columns):
                value = moved[j] * shrink
                moved[j], atom[j] = value - atom[j], value
            for later in range(i + 1, len(tile)):
                product, fit = tile[later, first + i], fits[later]
                for j in range(columns):
                    fit[j] += product * moved[j]
