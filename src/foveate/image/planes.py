"""Operations on whole arrays of one value a pixel, [h, w]."""

from collections.abc import Callable

import numpy as np

from foveate.image._planes import chamfer
from foveate.image.layers import converted

FAR = np.float32(1e6)


def packed(array: np.ndarray) -> np.ndarray:
    """As float32 in the one layout that kernels are compiled for."""
    return np.require(converted(array, np.float32), requirements=["C", "W"])


def outline(values: np.ndarray) -> np.ndarray:
    """The pixels that differ from one beside, above or below them."""
    edge = np.zeros(values.shape, bool)
    across, down = values[:, 1:] != values[:, :-1], values[1:] != values[:-1]
    edge[:, 1:] = across
    edge[:, :-1] |= across
    edge[1:] |= down
    edge[:-1] |= down
    return edge


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Float32 pixels to the nearest true one, up to 8% too many; FAR if there is none."""
    framed = np.pad(~mask, 1, constant_values=True) * FAR
    chamfer(framed)
    return framed[1:-1, 1:-1]


def over_windows(
    plane: np.ndarray, combine: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Combine the 5x5 values around each one, with the edge repeated."""
    result = np.pad(plane, 2, mode="edge")
    for _ in range(2):
        pairs = combine(result[1:], result[:-1])
        result = combine(combine(pairs[:-3], pairs[2:-1]), result[4:]).T
    return result
