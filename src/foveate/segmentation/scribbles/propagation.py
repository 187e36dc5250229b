"""How far a stroke reaches: a logistic model of whether each superpixel belongs with it.

A superpixel is "opposed" where the mask does not yet say what the stroke says.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from foveate.segmentation.scribbles.superpixels import Superpixels

# Fitted by `python tests/strokes.py`, to simulated strokes on pictures that the head never saw.
WEIGHTS = {
    "like the stroke": 3.01,
    "like the opposed superpixels that are unlike it": -2.66,
    "like strokes of the other kind": -2.24,
    "agreement around it": 0.09,
    "agreement on the way to it": 0.39,
    "agreement": 0.23,
    "distance in colour": -1.69,
    "distance, if the stroke is on the outline": -0.58,
    "like the agreeing superpixels": 2.09,
    "the stroke's own agreement": -0.81,
    "the stroke is like the agreeing superpixels": -2.41,
    "the stroke is on opposed superpixels": 3.39,
    "the stroke is on the outline": -1.08,
    "the area that is like the stroke": 1.01,
    "keep": -1.67,
    "constant": -2.23,
}
MOST_SAMPLES = 48  # of the superpixels under a stroke
UNLIKE, ALIKE, PLAINLY_ALIKE = 0.4, 0.45, 0.55  # cosines
OUTLINE = 0.04  # of the longer side; a stroke this near the outline is likely to touch it up
FULL_LENGTH = 0.1  # of the width; this much of a stroke on opposed superpixels is surely no slip
DECISIVENESS = 3
GRAZING, THICK = 0.04, 2.2  # a depth, as a share of the longer side; and a multiple of a depth
RIM = 0.015  # of the longer side
LEFTOVER = 0.15  # of a region's area
DOUBTFUL = 0.95  # an agreement


class Scribble(NamedTuple):
    """A stroke as the superpixels see it. Each array has a value in 0..1 for each superpixel."""

    keep: bool
    breadth: float  # the share of the picture that it would cover if it ran right across
    coverage: np.ndarray
    agreement: np.ndarray  # the probability of what the stroke says
    against: np.ndarray  # the coverage of earlier strokes of the other kind
    is_click: bool


def propagate(superpixels: Superpixels, stroke: Scribble) -> np.ndarray:
    """1 for each superpixel that moves to the stroke's side, and 0 for the rest."""
    opposed = stroke.agreement < 0.5
    if stroke.is_click:
        stroke = stroke._replace(coverage=_around_click(superpixels, stroke))
    chance = expit(DECISIVENESS * features(superpixels, stroke) @ list(WEIGHTS.values()))
    belongs = np.where(opposed, superpixels.by_colour(chance, opposed), chance) > 0.5
    belongs = belongs & ~_rims(superpixels, belongs, opposed) | (stroke.coverage > 0.5)
    # Only what is joined to the stroke changes, however like it something else may be.
    region = superpixels.joined(belongs & opposed, stroke.coverage > 0) & (belongs | ~opposed)
    region = _within_reach(superpixels, stroke, region)
    region |= _leftovers(superpixels, region & opposed, opposed & (stroke.against == 0))
    # Doubt beside the region would be left as a seam, or as a patch that is half transparent.
    doubt = belongs & ~opposed & (stroke.agreement < DOUBTFUL)
    return superpixels.joined(doubt, region).astype(np.float64)


def _within_reach(superpixels: Superpixels, stroke: Scribble, region: np.ndarray) -> np.ndarray:
    """A stroke that only grazes the rim of a thick region touches it up, and leaves the rest."""
    opposed, centres = stroke.agreement < 0.5, superpixels.centres
    under = opposed & (stroke.coverage > 0)
    if stroke.is_click or opposed.all() or not (region & under).any():
        return region
    depth = KDTree(centres[~opposed]).query(centres)[0]
    mean = np.average(depth, weights=stroke.coverage * superpixels.areas)
    if mean > GRAZING or depth[region].max() < THICK * mean:
        return region
    return region & (KDTree(centres[under]).query(centres)[0] < GRAZING)


def _around_click(superpixels: Superpixels, click: Scribble) -> np.ndarray:
    """A click shows the model too little, so it stands for a stroke over what is plainly alike."""
    opposed = click.agreement < 0.5
    if not (clicked := click.coverage * opposed).any():
        return click.coverage
    alike = opposed & (superpixels.likeness(clicked) > PLAINLY_ALIKE) & (click.against == 0)
    return np.maximum(click.coverage, superpixels.joined(alike, clicked > 0))


def _rims(superpixels: Superpixels, belongs: np.ndarray, opposed: np.ndarray) -> np.ndarray:
    """The outline of something that stays. It is in doubt, so a region would run along it."""
    leaving, staying = (superpixels.nearby(opposed & part, RIM) for part in (belongs, ~belongs))
    return opposed & (staying > leaving) & (staying + leaving < 0.8)


def _leftovers(superpixels: Superpixels, region: np.ndarray, opposed: np.ndarray) -> np.ndarray:
    """The small pieces that a region would leave behind, as holes in it or crumbs beside it."""
    rest = opposed & ~region
    pieces = superpixels.components(rest)
    small = np.bincount(pieces, superpixels.areas)[pieces] < LEFTOVER * (superpixels.areas @ region)
    return superpixels.joined(rest & small, region)


def features(superpixels: Superpixels, stroke: Scribble) -> np.ndarray:
    """[superpixel, WEIGHTS]. The first five are smoothed, so that a region changes as one."""
    opposed, odds = stroke.agreement < 0.5, logit(stroke.agreement.clip(0.001, 0.999))
    under = stroke.coverage * superpixels.areas
    focus = under * (1.01 - stroke.agreement)
    focus /= focus.sum()
    samples = np.flatnonzero(focus > 0.2 * focus.max())
    samples = samples[:: -(-len(samples) // MOST_SAMPLES)]
    like = (superpixels.embeddings @ superpixels.embeddings[samples].T).max(1)
    rest = superpixels.likeness((1 - stroke.agreement) * (like < UNLIKE))
    against = superpixels.likeness(stroke.against).clip(0)
    way = np.log(0.003 + superpixels.costs_from(samples, stroke.agreement))
    regional = superpixels.smoothed(
        np.column_stack([like, rest, against, odds, way]), opposed + 1e-4
    )

    colour = cdist(superpixels.colours, superpixels.colours[samples]).min(1)
    distances = cdist(superpixels.centres, superpixels.centres[samples])
    edging = np.exp(-distances[~opposed].min(0, initial=1).max() / OUTLINE)
    agreeing = superpixels.likeness(stroke.agreement)
    own = [odds, colour**0.5, edging * np.log(0.02 + distances.min(1)), agreeing]

    aim = min(under @ opposed / min(under.sum(), FULL_LENGTH * stroke.breadth), 1)
    alike = opposed & superpixels.joined(
        superpixels.likeness(focus / superpixels.areas) > ALIKE, stroke.coverage > 0
    )
    area = np.log(0.003 + superpixels.areas @ alike)
    shared = [focus @ odds, focus @ agreeing, aim, edging, area, stroke.keep, 1]
    return np.column_stack([regional, *own, np.tile(shared, (len(odds), 1))])
