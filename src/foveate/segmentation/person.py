"""People. A class says where they are, and the head, which is finer, draws their outline."""

import numpy as np
from scipy import ndimage

from foveate.image.geometry import Size
from foveate.image.planes import distance_to
from foveate.image.resampling import blurred, resize

PERSON = "person"
SIDE = 256  # of the copy on which the two are compared
SLACK = 0.025  # of that side: how far the class's outline may be out
# As shares of the people's area: the largest thing that they hold or wear, and the smallest part of
# them that the head may have missed.
HELD, MISSED = 0.25, 0.01
SURE = 0.97  # the head's mean probability on a thing that is held


def outlined_by_head(people: np.ndarray, salient: np.ndarray) -> np.ndarray:
    """The head's probability, but the class's around any sizeable thing that they differ on.

    That is a horse or a car that stands out with its rider, or a person who does not stand out.
    """
    found, sureness = resize(people, SIDE) > 0.5, resize(salient, SIDE)
    head, slack, away = sureness > 0.5, SLACK * max(found.shape), distance_to(found)
    things, _ = ndimage.label(head & (away > slack))
    sizes = np.bincount(things.ravel())
    held = np.bincount(things.ravel(), sureness.ravel()) > SURE * sizes
    held &= (sizes < HELD * found.sum()) & np.isin(np.arange(len(sizes)), things[away < slack + 2])
    held[0] = False
    parts, _ = ndimage.label(found & (distance_to(head) > slack))
    missed = (parts > 0) & (np.bincount(parts.ravel()) > MISSED * found.sum())[parts]
    disputed = distance_to((things > 0) & ~held[things] | missed) <= 1.5 * slack
    far = distance_to(found | held[things]) > 1.5 * slack
    share = resize(blurred(disputed | far, slack / 4), Size.of(people))
    return (salient + share * (people - salient)).clip(0, 1)
