"""Operations on whole arrays of one value a pixel, [h, w]."""

import numpy as np

from foveate.compute.workers import Workers
from foveate.layers import converted
from foveate.subject._planes import spread
from foveate.upscaling.resampling import BILINEAR, blurred, resample, taps

FAR = np.float32(1e6)


def packed(array: np.ndarray) -> np.ndarray:
    """As float32 in the one layout that kernels are compiled for."""
    return np.require(converted(array, np.float32), requirements=["C", "W"])


def scaled(array: np.ndarray, height: int, width: int) -> np.ndarray:
    """At another size. It may have channels."""
    across = taps(BILINEAR, array.shape[1], width, 0, width)
    down = taps(BILINEAR, len(array), height, 0, height)
    out = resample(np.atleast_3d(array), across, down, Workers())
    return out.reshape(height, width, *array.shape[2:])


def smoothed(array: np.ndarray, sigma: float) -> np.ndarray:
    """Of a mask, or of floats in 0..1. It may have channels."""
    return blurred(np.atleast_3d(array).astype(np.float32), sigma).reshape(array.shape)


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
    spread(framed)
    return framed[1:-1, 1:-1]
