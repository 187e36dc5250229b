"""The loop behind `spectral`."""

import numpy as np

from foveate.compute.jit import kernel

REACH, WIDTHS, WEIGHTINGS = 4, 4, 2


@kernel
def sum_profiles(steps: np.ndarray, sums: np.ndarray) -> None:
    """Add up the profiles of the edges in rows of differences, each relative to its steepest step.

    `sums` is [WEIGHTINGS, WIDTHS, 2 REACH + 1]; the middle of a profile gets its total weight.
    """
    for row in range(len(steps)):
        for x in range(REACH, steps.shape[1] - REACH):
            peak, nearby, far = steps[row, x], 0.0, 0.0
            if (
                abs(peak) < 3
                or abs(steps[row, x - 1]) > abs(peak)
                or abs(steps[row, x + 1]) > abs(peak)
            ):
                continue
            for k in range(2, REACH + 1):
                other = max(abs(steps[row, x - k]), abs(steps[row, x + k])) / abs(peak)
                nearby, far = max(nearby, other), max(far, other if k > 2 else 0)
            if nearby > 1:
                continue
            # The edge is turned so that its larger shoulder comes first.
            way = 1 if steps[row, x - 1] * peak >= steps[row, x + 1] * peak else -1
            width = min(max(int(steps[row, x - way] / peak * WIDTHS), 0), WIDTHS - 1)
            strength, alone = abs(peak) / 30, (1.05 - far) ** 4
            for k in range(-REACH, REACH + 1):
                share = steps[row, x + way * k] / peak * alone * strength
                sums[0, width, REACH + k] += share
                sums[1, width, REACH + k] += share * strength * strength
