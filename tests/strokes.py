"""A user with a brush, who always goes for the largest fault.

`python tests/strokes.py IMAGES MASKS` fits the weights of `scribbles.propagation`, on the
pictures of a training set that `foveate learn head` holds out.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy import ndimage

from foveate.compute.workers import Workers
from foveate.evaluation.masks import iou
from foveate.segmentation.dinov2.descriptors import describe
from foveate.segmentation.salient import find_salient
from foveate.segmentation.scribbles import Corrector, Stroke, propagation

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
        coverage = stroke.coverage(height, width)
        return (truth[coverage] == keep).mean(), depth[coverage].mean()

    return max(strokes, key=merit)


def brushed(corrector, truth, count=3):
    strokes = []
    for _ in range(count):
        strokes.append(next_stroke(corrector.corrected(strokes), truth))
    return strokes


def cases_from(found):
    """From (picture, descriptors, probability, truth): the worst quarter, and some left empty."""
    ranked = sorted(found, key=lambda case: iou(*case[2:]))
    quarter = len(ranked) // 4
    for picture, descriptors, probability, truth in ranked[:quarter]:
        yield Corrector(picture, descriptors, probability), truth
    for picture, descriptors, probability, truth in ranked[quarter::8]:
        yield Corrector(picture, descriptors, 0 * probability), truth


def fitted(cases):
    """Logistic regression over the opposed superpixels, weighed by their share of the subject."""
    from sklearn.linear_model import LogisticRegression

    rows = []
    for corrector, truth in cases:
        with patch.object(propagation, "features", wraps=propagation.features) as spy:
            corrector.corrected(brushed(corrector, truth))
        for (superpixels, stroke), _ in spy.call_args_list:
            belongs = (superpixels.means(truth.astype(np.float32)) > 0.5) == stroke.keep
            weight = 100 * superpixels.areas / max(truth.mean(), 0.05)
            row = np.column_stack([propagation.features(superpixels, stroke), belongs, weight])
            rows.append(row[stroke.agreement < 0.5])
    table = np.vstack(rows)
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False)
    model.fit(table[:, :-2], table[:, -2], table[:, -1])
    return dict(zip(propagation.WEIGHTS, model.coef_[0].round(2).tolist(), strict=True))


if __name__ == "__main__":
    from foveate.training.head.learn import HELD_OUT
    from foveate.training.masked import masked_pictures

    found = []
    for pair in masked_pictures(sorted(Path(sys.argv[1]).iterdir())[::HELD_OUT], Path(sys.argv[2])):
        descriptors = describe(picture := pair[..., :3], Workers(2))
        probability = find_salient(picture, descriptors, Workers(2)).probability
        found.append((picture, descriptors, probability, pair[..., 3] > 127))
    print(fitted(cases_from(found)))
