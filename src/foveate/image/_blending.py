"""The loops behind `blending`."""

import numpy as np

from foveate.compute.jit import kernel
from foveate.compute.lanes import address
from foveate.image._rows import F32, read_row, write_row


@kernel
def blend_rows(
    front: np.ndarray, alpha: np.ndarray, back: np.ndarray, out: np.ndarray, rows: np.ndarray
) -> None:
    """out = alpha * front + (1 - alpha) * back. A back of one pixel is a flat colour."""
    height, width, channels, _ = out.shape
    near, share, far = address(rows[0]), address(rows[1]), address(rows[2])
    for y in range(height):
        read_row(front, y, 0, width, near)
        read_row(alpha, y, 0, width, share)
        if y < len(back):
            read_row(back, y, 0, width, far)
        for x in range(width):
            a = share[x] / F32(255)
            for i in range(x * channels, (x + 1) * channels):
                near[i] = a * near[i] + (F32(1) - a) * far[i]
        write_row(out, y, 0, width, near, np.bool_(True))


@kernel
def attach_rows(colour: np.ndarray, alpha: np.ndarray, out: np.ndarray) -> None:
    """Interleave colour and alpha of one type, with black wherever alpha is zero."""
    height, width, channels, size = colour.shape
    colours, alphas, target = address(colour), address(alpha), address(out)
    run = channels * size
    for pixel in range(height * width):
        at, visible = pixel * (run + size), False
        for i in range(size):
            target[at + run + i] = alphas[pixel * size + i]
            visible |= alphas[pixel * size + i] > 0
        for i in range(run):
            target[at + i] = colours[pixel * run + i] if visible else 0
