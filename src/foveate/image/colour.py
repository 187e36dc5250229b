"""Luma and chroma, as ITU-R BT.601 defines them, at full range."""

import numpy as np

from foveate.image.layers import converted

LUMA = (0.299, 0.587, 0.114)
YCBCR = np.array([LUMA, [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])


def luma_of(picture: np.ndarray) -> np.ndarray:
    """From grey or RGB [..., channels], float32 [..., 1] in 0..1."""
    floats = converted(picture, np.float32)
    if picture.shape[-1] == 1:
        return floats
    return LUMA[0] * floats[..., :1] + LUMA[1] * floats[..., 1:2] + LUMA[2] * floats[..., 2:]
