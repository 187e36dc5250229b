"""Where a coarse mask is in doubt: narrowly along hard edges, and widely where there is hair."""

from typing import NamedTuple

import numpy as np

from foveate.image.geometry import Size
from foveate.image.planes import distance_to, outline, packed
from foveate.image.resampling import resize
from foveate.io.masks.levels import UNKNOWN, known_and_unknown
from foveate.matting.automatic.hair import Hair, find_hair
from foveate.matting.automatic.palettes import with_colour_evidence

SIDE = 384  # of the copy on which the trimap is made; at most half the picture's
SURE = 0.98  # the probability, of subject or of background, that is taken as known
NARROW = 0.015  # the band's least reach from the outline, as a share of the longer side


class AutomaticTrimap(NamedTuple):
    """A coarse mask on a small copy of its picture, ready for matting."""

    picture: np.ndarray
    probability: np.ndarray  # weighed by colour
    hair: Hair
    unknown: np.ndarray

    @staticmethod
    def of(picture: np.ndarray, probability: np.ndarray) -> "AutomaticTrimap":
        """The picture is packed."""
        factor = min(SIDE / max(probability.shape), 0.5)
        size = Size(*(max(round(side * factor), 1) for side in Size.of(probability)))
        small, hair = resize(picture, size), find_hair(picture, probability, size)
        weighed = with_colour_evidence(small, resize(probability, size))
        near = distance_to(outline(weighed > 0.5)) <= NARROW * max(size)
        unknown = near | (abs(weighed - 0.5) < SURE - 0.5) | (hair.presence > 0)
        return AutomaticTrimap(small, weighed, hair, unknown)


def automatic_trimap(picture: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """The trimap that a coarse mask is matted with, enlarged to its size.

    uint8 [h, w]: 0 on the background, 255 on the subject and UNKNOWN between.
    """
    trimap = AutomaticTrimap.of(packed(picture), probability)
    small = np.where(trimap.unknown, np.uint8(UNKNOWN), (trimap.probability > 0.5) * np.uint8(255))
    large = resize(small, Size.of(probability))
    return np.where(known_and_unknown(large)[1], np.uint8(UNKNOWN), large)
