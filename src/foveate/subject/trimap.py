"""Where a coarse mask is in doubt: narrowly along hard edges, and widely where there is hair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foveate.subject._trimap import measure_lines
from foveate.subject.foreground import unmixed
from foveate.subject.planes import distance_to, outline, packed, scaled, smoothed

UNKNOWN = 128
SURE = 0.98  # the probability, of subject or of background, that is taken as known
NARROW, WIDE = 0.015, 0.08  # the band's reach from the outline, as shares of the longer side

CELLS = 128  # along the longer side of the grid on which hair is looked for
LEAST_CONTRAST = 0.03  # squared, between the subject's colour and the background's
FAINTEST = 0.008  # a cell's mean alpha in lines that counts as hair over a clean background
BUSIER = 4  # times the lines of the background farther out
FRINGE = 2  # cells over which its presence fades


class Hair(NamedTuple):
    """Both are float32 [h, w] in 0..1."""

    presence: np.ndarray  # 1 where strands leave the subject, and 0 away from them
    cover: np.ndarray  # the mean alpha that thin lines account for there


def automatic_trimap(picture: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """uint8 [h, w]: 0 on the background, 255 on the subject and UNKNOWN between."""
    unknown = in_doubt(probability, find_hair(packed(picture), probability, probability.shape))
    return np.where(unknown, np.uint8(UNKNOWN), (probability > 0.5) * np.uint8(255))


def in_doubt(probability: np.ndarray, hair: Hair) -> np.ndarray:
    near = distance_to(outline(probability > 0.5)) <= NARROW * max(probability.shape)
    return near | (abs(probability - 0.5) < SURE - 0.5) | (hair.presence > 0)


def find_hair(picture: np.ndarray, probability: np.ndarray, shape: Sequence[int]) -> Hair:
    """As maps of this height and width, for a packed picture.

    Strands are thin lines, nearer to the subject's colour than their surroundings are, that reach
    out from its edge. Over a background that has such lines of its own, none can be told.
    """
    side = max(-(-max(probability.shape) // CELLS), 3)
    grid = [-(-length // side) for length in probability.shape]
    cells, reach = scaled(probability, *grid), max(WIDE * max(grid), 2)
    inside, loose = cells > 0.5, cells < 0.8
    distance = distance_to(inside)
    apart = np.subtract(*unmixed(scaled(picture, *grid), inside.astype(np.float32)))
    slopes = apart / ((apart**2).sum(2, keepdims=True) + LEAST_CONTRAST)
    lines, seen = np.zeros_like(cells), loose & (distance <= 1.6 * reach)
    measure_lines(picture, slopes, seen, side, lines)

    beyond = seen & (distance > 0.6 * reach)
    usual = smoothed(lines * beyond, 0.6 * reach) / (smoothed(beyond, 0.6 * reach) + 1e-4)
    lines = smoothed(lines, 0.7)
    busy = loose & (lines > BUSIER * usual + FAINTEST)
    rooted = inside.copy()
    for _ in range(int(reach)):
        rooted |= busy & (distance_to(rooted) < 1.5)
    hair = rooted & busy
    presence = (FRINGE - distance_to(hair & (smoothed(hair, 1.5) > 0.3))).clip(0, 1)
    return Hair(scaled(presence, *shape), scaled(lines * presence, *shape))


def known_and_unknown(trimap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of what is surely the subject, and of what is in doubt."""
    subject = trimap == 255
    return subject, (trimap > 0) & ~subject
