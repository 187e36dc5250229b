"""Relaxation of the colours in front of and behind a matte."""

import numpy as np

from foveate.compute.jit import kernel

F32 = np.float32
SMOOTHNESS = F32(1e-5)
LEAST_CONTRAST = F32(1e-3)  # squared, in each channel


@kernel
def relax(
    picture: np.ndarray,
    alpha: np.ndarray,
    front: np.ndarray,
    back: np.ndarray,
    sweeps: int,
    everywhere: bool,
) -> None:
    """Give each pixel in turn the F and B that minimise, over its four neighbours j,

        (alpha F + (1 - alpha) B - I)^2
        + sum (SMOOTHNESS + |alpha - alpha_j|) ((F - F_j)^2 + (B - B_j)^2).

    F is I where alpha is 1. Unless `everywhere`, a pixel amid pure subject or background keeps its
    hidden colour.
    """
    height, width, channels = picture.shape
    for sweep in range(sweeps):
        for row in range(height):
            y = height - 1 - row if sweep % 2 else row
            up, down = max(y - 1, 0), min(y + 1, height - 1)
            for column in range(width):
                x = width - 1 - column if sweep % 2 else column
                left, right = max(x - 1, 0), min(x + 1, width - 1)
                a, b = alpha[y, x], F32(1) - alpha[y, x]
                north, south = abs(a - alpha[up, x]), abs(a - alpha[down, x])
                west, east = abs(a - alpha[y, left]), abs(a - alpha[y, right])
                if north + south + west + east + a * b == 0 and not everywhere:
                    if sweep == 0:
                        shown = front if b == 0 else back
                        for c in range(channels):
                            shown[y, x, c] = picture[y, x, c]
                    continue
                north, south = north + SMOOTHNESS, south + SMOOTHNESS
                west, east = west + SMOOTHNESS, east + SMOOTHNESS
                tie = north + south + west + east
                mean, gain = F32(1) / tie, F32(1) / (tie + a * a + b * b)
                for c in range(channels):
                    f = north * front[up, x, c] + south * front[down, x, c]
                    f = mean * (f + west * front[y, left, c] + east * front[y, right, c])
                    g = north * back[up, x, c] + south * back[down, x, c]
                    g = mean * (g + west * back[y, left, c] + east * back[y, right, c])
                    unexplained = gain * (picture[y, x, c] - a * f - b * g)
                    f = min(max(f + a * unexplained, F32(0)), F32(1))
                    front[y, x, c] = picture[y, x, c] if b == 0 else f
                    back[y, x, c] = min(max(g + b * unexplained, F32(0)), F32(1))


@kernel
def add_detail(
    picture: np.ndarray,
    blurry: np.ndarray,
    front: np.ndarray,
    back: np.ndarray,
    unknown: np.ndarray,
    alpha: np.ndarray,
) -> None:
    """alpha += (picture - blurry) . (F - B) / (|F - B|^2 + LEAST_CONTRAST), where unknown."""
    height, width, channels = picture.shape
    for y in range(height):
        for x in range(width):
            if unknown[y, x]:
                along, contrast = F32(0), F32(channels) * LEAST_CONTRAST
                for c in range(channels):
                    apart = front[y, x, c] - back[y, x, c]
                    along += apart * (picture[y, x, c] - blurry[y, x, c])
                    contrast += apart * apart
                alpha[y, x] = min(max(alpha[y, x] + along / contrast, F32(0)), F32(1))
