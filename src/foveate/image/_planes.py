"""Distances across a picture."""

import numpy as np

from foveate.compute.jit import kernel

STRAIGHT, DIAGONAL = np.float32(1), np.float32(2**0.5)


@kernel
def chamfer(distance: np.ndarray) -> None:
    """Lower each value to the least of any other plus the length of a king's path from there.

    The outermost pixels are a frame, which is read and not written.
    """
    height, width = distance.shape
    for step in (1, -1):
        for row in range(1, height - 1):
            y = row if step > 0 else height - 1 - row
            line, before = distance[y], distance[y - step]
            for x in range(width - 2):
                slant = min(before[x], before[x + 2]) + DIAGONAL
                line[x + 1] = min(line[x + 1], min(slant, before[x + 1] + STRAIGHT))
            last = line[0]
            for column in range(1, width - 1):
                x = column if step > 0 else width - 1 - column
                last = min(line[x], last + STRAIGHT)
                line[x] = last
