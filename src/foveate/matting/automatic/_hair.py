"""Thin lines in a picture."""

import numpy as np

from foveate.compute.jit import kernel

F32 = np.float32


@kernel
def measure_lines(
    picture: np.ndarray, slopes: np.ndarray, wanted: np.ndarray, side: int, lines: np.ndarray
) -> None:
    """For each wanted square cell, the mean height of thin ridges in picture . slope.

    A pixel's height is over the higher of two pixels on opposite sides of it, so a step has none.
    """
    height, width, channels = picture.shape
    for row in range(lines.shape[0]):
        for column in range(lines.shape[1]):
            if not wanted[row, column]:
                continue
            total = F32(0)
            for y in range(max(row * side, 2), min((row + 1) * side, height - 2)):
                for x in range(max(column * side, 2), min((column + 1) * side, width - 2)):
                    up = down = left = right = F32(0)
                    for c in range(channels):
                        slope, here = slopes[row, column, c], picture[y, x, c]
                        up += slope * (here - picture[y - 2, x, c])
                        down += slope * (here - picture[y + 2, x, c])
                        left += slope * (here - picture[y, x - 2, c])
                        right += slope * (here - picture[y, x + 2, c])
                    total += max(max(min(up, down), min(left, right)), F32(0))
            lines[row, column] = total / side**2
