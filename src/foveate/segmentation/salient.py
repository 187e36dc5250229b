"""The subject of any picture: what a small head, trained on people's choices, finds salient."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.planes import distance_to
from foveate.image.resampling import blurred, resize
from foveate.matting.refiner import Features
from foveate.models.head import HeadModel, bundled_head
from foveate.segmentation.dinov2.descriptors import Descriptors, describe
from foveate.segmentation.head import head_codes, head_logits

SURE, LEAST_SURE = 0.95, 0.35  # with less of it this sure, a find is only a scrap of scenery
SMALL = 0.35  # of the picture: a subject whose window is smaller gets a closer look
MARGIN, LEAST_MARGIN = 0.15, 0.02  # of that window: shares of the subject's side and the picture's
CLOSER_PATCHES = 500
SCRAP, CERTAIN = 0.25, 0.99  # a scrap is under this share of the largest piece, and never this sure
SCRAP_REACH = 0.015  # of the longer side: its surroundings, which matting could bring back


class Saliency(NamedTuple):
    probability: np.ndarray  # float32 [height, width]: that each pixel is the subject
    features: Features | None = None


def find_salient(picture: np.ndarray, descriptors: Descriptors, workers: Workers) -> Saliency:
    """In an 8-bit RGB picture."""
    head = bundled_head()
    probability, features = one_look(head, picture, descriptors, workers)
    if np.sum(probability > SURE) <= LEAST_SURE * np.sum(probability > 0.5):
        return Saliency(probability / 2)  # no subject, but brushes learn what nearly was one
    x, y = (np.flatnonzero(probability.max(axis) > 0.5).tolist() for axis in (0, 1))
    box, size = Rectangle(x[0], y[0], x[-1] + 1, y[-1] + 1), Size(*probability.shape[::-1])
    margin = round(MARGIN * max(box.size) + LEAST_MARGIN * max(size)) + 1
    window = box.grown(margin, size)
    first, crop = probability[window.slices], picture[window.slices]
    if (share := first.size / probability.size) < SMALL:
        second, closer = one_look(head, crop, describe(crop, workers, CLOSER_PATCHES), workers)
        # The closer look redraws the subject; it may neither lose it nor choose another.
        if np.mean(second[first > 0.5]) > 0.5:
            near = blurred(first > 0.5, margin / 3)
            first += np.minimum(20 * near, 1) / (1 + 2 * share) * (second - first)
            features = closer and closer.moved(window.left, window.top)
    return Saliency(without_scraps(probability), features)


def without_scraps(probability: np.ndarray) -> np.ndarray:
    """Small, doubtful pieces apart from the subject are mostly background, and look like dirt."""
    labels, count = ndimage.label(probability > 0.5, np.ones((3, 3)))
    if count < 2:
        return probability
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    kept = sizes >= SCRAP * sizes.max()
    kept[labels[probability > CERTAIN]] = True
    subject = kept[labels]
    from_scraps = distance_to((labels > 0) & ~subject)
    near = from_scraps < np.minimum(distance_to(subject), SCRAP_REACH * max(labels.shape) + 1)
    return np.where(near, probability / 100, probability)


def one_look(
    head: HeadModel, picture: np.ndarray, descriptors: Descriptors, workers: Workers
) -> Saliency:
    codes, size = head_codes(head, descriptors, workers), Size.of(picture)
    probability = 0.5 + 0.5 * np.tanh(head_logits(head, picture, codes, workers) / 2)
    return Saliency(resize(probability, size, workers=workers), Features(codes, size.rectangle))
