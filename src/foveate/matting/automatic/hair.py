"""Hair and fur along the edge of a coarse mask. Pictures here are packed float32."""

from typing import NamedTuple

import numpy as np

from foveate.image.geometry import Size
from foveate.image.planes import distance_to
from foveate.image.resampling import blurred, resize
from foveate.matting.automatic._hair import measure_lines
from foveate.matting.foreground import estimate_foreground

CELLS = 128  # along the longer side of the grid on which hair is looked for
REACH = 0.08  # of the longest strand, as a share of that side
LEAST_CONTRAST = 0.03  # squared, between the subject's colour and the background's
# Lines count up to a probability that grows with a cell's side: in a few pixels, strands that a
# mask takes in cannot be told from the subject's own texture.
SIDES, OUTSIDE = (4, 7), (0.25, 0.95)
FAINTEST = 0.008  # a cell's mean alpha in lines that counts as hair over a clean background
BUSIER = 5  # times the lines of the background farther out
FRINGE, DEPTH = 2, 4  # cells over which presence fades, and to which coverage is measured inside

GAP_DEPTH = 9  # pixels beyond the hair's presence in which gaps are opened
GAP_COVER = 0.02  # the coverage of strands that has gaps between them
SHINE = 0.15  # the share of the way to the background's colour that solid hair may go


class Hair(NamedTuple):
    """Both are float32 [h, w] in 0..1."""

    presence: np.ndarray  # 1 where strands leave the subject, and 0 away from them
    coverage: np.ndarray  # the mean alpha that thin lines account for


def find_hair(picture: np.ndarray, probability: np.ndarray, size: Size) -> Hair:
    """As maps of this size.

    Strands are thin lines, nearer to the subject's colour than their surroundings are, that reach
    out from its edge. Over a background that has such lines of its own, none can be told.
    """
    side = max(-(-max(probability.shape) // CELLS), 3)
    grid = Size.of(probability).rectangle.cells(side).size
    cells, reach = resize(probability, grid), max(REACH * max(grid), 2)
    inside, outside = cells > 0.5, cells < np.interp(side, SIDES, OUTSIDE)
    apart = np.subtract(*estimate_foreground(resize(picture, grid), inside.astype(np.float32)))
    slopes = apart / (_dot(apart, apart)[..., None] + LEAST_CONTRAST)
    distance, lines = distance_to(inside), np.zeros_like(cells)
    seen = (distance_to(~inside) <= DEPTH) & (distance <= 1.6 * reach)
    measure_lines(picture, slopes, seen, side, lines)

    beyond = seen & (distance > 0.6 * reach)
    usual = blurred(lines * beyond, 0.6 * reach) / (blurred(beyond, 0.6 * reach) + 1e-4)
    busy = outside & (blurred(lines * outside, 0.7) > BUSIER * usual + FAINTEST)
    rooted = ~outside
    for _ in range(int(reach)):
        rooted |= busy & (distance_to(rooted) < 1.5)
    hair = rooted & busy
    presence = (FRINGE - distance_to(hair & (blurred(hair, 1.5) > 0.3))).clip(0, 1)
    return Hair(resize(presence, size), resize(blurred(lines, 0.7), size))


def with_gaps(picture: np.ndarray, alpha: np.ndarray, hair: Hair) -> np.ndarray:
    """Alpha, lowered where the background shows between strands.

    A finder draws its outline around such gaps, and matting cannot reach into them. There a colour
    that lies on the line from the background's to the subject's gives alpha by its place on it.
    """
    zone = (1 - distance_to(hair.presence > 0.5) / GAP_DEPTH).clip(0, 1)
    if not zone.any():
        return alpha
    back = _mean_nearby(picture, (alpha < 0.05).astype(np.float32))
    apart, shown = _mean_nearby(picture, (alpha == 1) * (1 - 0.99 * zone)) - back, picture - back
    contrast, along = _dot(apart, apart) + 1e-4, _dot(shown, apart)
    off_line = _dot(shown, shown) - along**2 / contrast
    trust = contrast / (contrast + 0.01) * np.exp(-off_line / (0.05 * contrast + 1e-4))
    excess = alpha - (along / contrast / (1 - SHINE)).clip(0, alpha)
    return alpha - zone * np.minimum(hair.coverage / GAP_COVER, 1) * np.minimum(trust, 1) * excess


def _mean_nearby(picture: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Over a dozen pixels or, where those have no weight, three times as far."""
    weighted = np.dstack([picture * weight[..., None], weight])
    small = resize(weighted, Size.of(weight).rectangle.cells(4).size)
    total = blurred(small, 3) + 0.01 * blurred(small, 9) + 1e-7
    return resize(total[..., :-1] / total[..., -1:], Size.of(weight))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("yxc,yxc->yx", a, b)
