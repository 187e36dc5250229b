"""A user with a brush, who always goes for the largest fault."""

import numpy as np
from scipy import ndimage

from foveate.subject.strokes import Stroke

LENGTH, RADIUS = 0.1, 0.01  # as shares of the picture's width


def next_stroke(probability, truth):
    """Straight, through the point deepest inside the largest wrong region.

    Of twelve directions, it takes the one that stays best on the right side of the true outline,
    and then deepest in the region.
    """
    height, width = truth.shape
    regions = [
        (np.bincount(labels.ravel())[1:], labels, keep)
        for keep in (True, False)
        for labels in [ndimage.label((truth == keep) & ((probability > 0.5) != keep))[0]]
    ]
    sizes, labels, keep = max(regions, key=lambda region: region[0].max(initial=0))
    depth = ndimage.distance_transform_edt(np.pad(labels == sizes.argmax() + 1, 1))[1:-1, 1:-1]
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    strokes = []
    for angle in np.arange(12) * np.pi / 12:
        reach = LENGTH * width / 2 * np.array([np.cos(angle), np.sin(angle)])
        ends = (np.array([x, y]) + 0.5 + [-reach, reach]) / (width, height)
        strokes.append(Stroke(keep, ends.clip(0, 1), RADIUS))

    def merit(stroke):
        cover = stroke.cover(height, width)
        return (truth[cover] == keep).mean(), depth[cover].mean()

    return max(strokes, key=merit)
