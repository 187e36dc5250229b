"""Buffers for vector loads and stores."""

import numpy as np

LINE = 16  # floats in a cache line, and in the widest vector


def aligned(size: int, *, zeroed: bool = True) -> np.ndarray:
    """`size` floats that start on a cache line, with room for a vector to overhang the end."""
    raw = (np.zeros if zeroed else np.empty)(size + 2 * LINE, np.float32)
    return raw[-raw.ctypes.data // 4 % LINE :][:size]
