"""Where a coarse mask is in doubt."""

import numpy as np

from foveate.subject._trimap import spread

UNKNOWN = 128
NARROW = 0.008  # the least reach of the band each way, as a share of the longer side
SURE = 0.1
FAR = np.float32(1e6)


def automatic_trimap(picture: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """uint8 [h, w]: 0 on the background, 255 on the subject and UNKNOWN between."""
    inside = probability > 0.5
    near = distance_to(outline(inside)) <= max(NARROW * max(inside.shape), 1)
    unknown = near | (abs(probability - 0.5) < 0.5 - SURE)
    return np.where(unknown, np.uint8(UNKNOWN), inside * np.uint8(255))


def outline(values: np.ndarray) -> np.ndarray:
    """The pixels that differ from one beside, above or below them."""
    edge = np.zeros(values.shape, bool)
    across, down = values[:, 1:] != values[:, :-1], values[1:] != values[:-1]
    edge[:, 1:] = across
    edge[:, :-1] |= across
    edge[1:] |= down
    edge[:-1] |= down
    return edge


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Float32 pixels to the nearest true one, up to 8% too many; FAR if there is none."""
    framed = np.pad(~mask, 1, constant_values=True) * FAR
    spread(framed)
    return framed[1:-1, 1:-1]


def known_and_unknown(trimap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of what is surely the subject, and of what is in doubt."""
    subject = trimap == 255
    return subject, (trimap > 0) & ~subject
