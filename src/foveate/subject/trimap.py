"""Where a coarse mask is in doubt: narrowly along hard edges, and widely where there is hair."""

import numpy as np

from foveate.subject.hair import Hair, find_hair
from foveate.subject.planes import distance_to, outline, packed

UNKNOWN = 128
SURE = 0.98  # the probability, of subject or of background, that is taken as known
NARROW = 0.015  # the band's least reach from the outline, as a share of the longer side


def automatic_trimap(picture: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """uint8 [h, w]: 0 on the background, 255 on the subject and UNKNOWN between."""
    unknown = in_doubt(probability, find_hair(packed(picture), probability, probability.shape))
    return np.where(unknown, np.uint8(UNKNOWN), (probability > 0.5) * np.uint8(255))


def in_doubt(probability: np.ndarray, hair: Hair) -> np.ndarray:
    near = distance_to(outline(probability > 0.5)) <= NARROW * max(probability.shape)
    return near | (abs(probability - 0.5) < SURE - 0.5) | (hair.presence > 0)


def known_and_unknown(trimap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of what is surely the subject, and of what is in doubt."""
    subject = trimap == 255
    return subject, (trimap > 0) & ~subject
