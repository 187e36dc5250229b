"""Figure and ground from the patches of a picture alone: Sun, Chen, Yan and Cheong 2010.

Segments, a decision for each, and then matting with that map as the scribbles.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import binary_erosion

from foveate.compute.workers import Workers
from foveate.errors import OptionError
from foveate.image.colour import luma_of
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.image.resampling import resize
from foveate.image.segments import segment_means, segments
from foveate.io.masks.levels import UNKNOWN
from foveate.matting.closed_form import closed_form
from foveate.models.classes import PATCHING, ClassModel
from foveate.sparse.coding import Coder
from foveate.sparse.grouped import GroupedCodes, grouped_lasso
from foveate.upscalers.scsr.patches import Patches

# Texture depends on size, so every picture is coded, and learnt from, at this longer side.
SIDE = 108
SHARP_SIDE = SIDE * PATCHING.scale
GAP = 1e-3  # of the grouped lasso's objective


@dataclass(frozen=True)
class Tuning:
    """A segment is the figure if its share is over `threshold`, and in doubt within `doubt`."""

    penalty: float
    coarseness: float
    threshold: float
    doubt: float


# By method and rule. Each was chosen from the same grid, on training pictures.
TUNINGS = {
    ("voting", "coefficients"): Tuning(0.2, 100, 0.575, 0.05),
    ("voting", "error"): Tuning(0.2, 200, 0.55, 0.05),
    ("grouped", "coefficients"): Tuning(0.4, 100, 0.775, 0.05),
    ("grouped", "error"): Tuning(0.2, 100, 0.9, 0.025),
}


@dataclass(frozen=True, eq=False)
class Separation:
    """The first two are of the copy that is coded, which is at most SIDE pixels a side."""

    segments: np.ndarray  # int32
    figure: np.ndarray  # bool: the map, before matting
    probability: np.ndarray  # float32, of the picture's size: after matting


def separate(
    picture: np.ndarray,
    models: Sequence[ClassModel],
    *,
    method: str = "voting",
    rule: str = "coefficients",
    workers: Workers,
) -> Separation:
    """Find any of these classes in an 8-bit RGB picture of any size.

    `method` is `grouped`, which codes a segment's patches together, or `voting`, which codes
    each by itself. `rule` prefers the side with the greater sum of `coefficients`, or with the
    lesser `error`.
    """
    if (tuning := TUNINGS.get((method, rule))) is None:
        raise OptionError("the method is voting or grouped, and the rule coefficients or error")
    if not models or any(model.solver != "exact" for model in models):
        raise OptionError("this needs classes from `foveate learn subject --solver exact`")
    small = resize(picture, SIDE, workers=workers)
    labels = segments(small, coarseness=tuning.coarseness)
    dictionaries = [atoms for model in models for atoms in model.sides]
    decide = voted_shares if method == "voting" else grouped_shares
    shares = decide(
        features_of(small), labels, dictionaries, tuning.penalty, rule, workers.part(0, 0.8)
    )[labels]
    probability = matted(picture, shares, tuning, workers.part(0.8, 1))
    return Separation(labels, shares > tuning.threshold, probability)


def features_of(picture: np.ndarray) -> np.ndarray:
    """[pixels, 144]: four derivatives of the luma, over the 3x3 patch around each pixel."""
    features = Patches(Layer.of(luma_of(picture)), PATCHING).features()
    return features.reshape(-1, features.shape[2])


def voted_shares(
    features: np.ndarray,
    labels: np.ndarray,
    dictionaries: Sequence[np.ndarray],
    penalty: float,
    rule: str,
    workers: Workers,
) -> np.ndarray:
    """For each segment, the share of its patches whose own lasso prefers the figure.

    The dictionaries are each class's figure and then its ground, in turn.
    """
    codes = Coder(np.vstack(dictionaries), workers).codes(features, penalty, workers)
    ends = np.cumsum([len(atoms) for atoms in dictionaries])
    parts = [
        codes[:, end - len(atoms) : end] for atoms, end in zip(dictionaries, ends, strict=True)
    ]
    figure, ground = _evidence(features, parts, dictionaries, rule)
    return segment_means(labels, (np.sign(figure - ground) + 1) / 2)


def grouped_shares(
    features: np.ndarray,
    labels: np.ndarray,
    dictionaries: Sequence[np.ndarray],
    penalty: float,
    rule: str,
    workers: Workers,
) -> np.ndarray:
    """For each segment, the figure's share of the evidence in its grouped lasso."""
    solution = grouped_codes(features, labels, dictionaries, penalty)
    workers.report(0.8)
    parts = map(solution.codes, range(len(dictionaries)))
    figure, ground = (
        segment_means(labels, side) + 1e-12
        for side in _evidence(features, parts, dictionaries, rule)
    )
    return figure / (figure + ground)


def grouped_codes(
    features: np.ndarray, labels: np.ndarray, dictionaries: Sequence[np.ndarray], penalty: float
) -> GroupedCodes:
    """The penalty grows as the root of a segment's size, which keeps it the same for a patch."""
    penalties = penalty * np.sqrt(np.bincount(labels.ravel()))
    return grouped_lasso(features, dictionaries, penalties, labels.ravel(), tolerance=GAP)


def _evidence(
    features: np.ndarray, parts: Iterable[Any], dictionaries: Sequence[np.ndarray], rule: str
) -> np.ndarray:
    """[2, patches]: what speaks for the figure and for the ground, from each dictionary's codes."""
    sides = np.zeros((2, *features.shape[: 1 + (rule == "error")]), np.float32)
    for group, (codes, atoms) in enumerate(zip(parts, dictionaries, strict=True)):
        sides[group % 2] += codes @ atoms if rule == "error" else abs(codes).sum(1)
    return np.square(features - sides[::-1]).sum(2) if rule == "error" else sides


def matted(picture: np.ndarray, shares: np.ndarray, tuning: Tuning, workers: Workers) -> np.ndarray:
    """Closed-form matting, with the insides of the segments that are not in doubt as scribbles."""
    guide = resize(picture, SHARP_SIDE, workers=workers)
    trimap = np.full(guide.shape[:2], UNKNOWN, np.uint8)
    for level, sign in (0, -1), (255, 1):
        sure = binary_erosion(sign * (shares - tuning.threshold) > tuning.doubt, border_value=1)
        trimap[resize(sure.astype(np.float32), Size.of(guide)) > 0.5] = level
    if not (trimap == 255).any():
        return np.zeros(picture.shape[:2], np.float32)
    return resize(closed_form(guide, trimap, workers), Size.of(picture))
