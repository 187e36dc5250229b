"""Training examples: an original, and what the solver is given of it."""

from dataclasses import dataclass, replace

import numpy as np

from foveate.compute.workers import Workers
from foveate.evaluation.degrading import Degradation
from foveate.layers import converted
from foveate.training.crops import Crops
from foveate.training.remedies import random_degradation
from foveate.upscaling.damage import Damage
from foveate.upscaling.prefilter import prefiltered

ESTIMATE_ERROR = 0.07  # in the pre-filter's `a`


@dataclass(frozen=True)
class Example:
    """Both pictures are float32 RGB in 0..1."""

    small: np.ndarray
    original: np.ndarray
    damage: Damage
    tolerance: float


@dataclass(frozen=True)
class Examples:
    crops: Crops
    scale: int
    damaged_share: float

    def draw(self, random: np.random.Generator) -> Example:
        """Damaged ones keep the thresholds responsive; shallow ones keep early stopping good."""
        original, clean = self.crops.draw(random), Degradation(self.scale)
        tolerance = 0.1 * 30 ** random.random() * (random.random() < 0.7)
        small, damage = converted(clean.apply(original, random)[0], np.float32), Damage()
        if random.random() < self.damaged_share:
            kind = random_degradation(random, self.scale)
            kind = replace(kind, codec=kind.codec and "JPEG")
            if random.random() < 0.5:  # noise or compression alone
                kind = replace(kind, blur=0, reduction="bicubic", unsharp=(0, 0))
            optics = converted(
                replace(kind, noise=0, codec=None).apply(original, random)[0], np.float32
            )
            a, b = _softening(optics, small)
            damaged, quantiser = kind.apply(original, random)
            softening = (a + random.normal(0, ESTIMATE_ERROR), b)
            small, damage = (
                prefiltered(converted(damaged, np.float32), softening, None, Workers()),
                Damage(quantiser, kind.noise),
            )
        return Example(small, converted(original, np.float32), damage, tolerance)


def _softening(picture: np.ndarray, goal: np.ndarray) -> tuple[float, float]:
    """The pre-filter that brings it nearest the goal. The rest, such as aliasing, is learnt."""
    faint = 0.4 + 0.2 * picture  # so that the filter's clamping never acts
    basis = np.stack(
        [
            (prefiltered(faint, unit, None, Workers()) - faint).ravel() * 5
            for unit in ((1, 0), (0, 1))
        ]
    ).astype(float)
    gram = np.einsum("in,jn->ij", basis, basis)
    a, b = np.linalg.solve(
        gram + (0.003 * gram.trace() + 1e-6) * np.eye(2),
        np.einsum("in,n->i", basis, (goal - picture).ravel()),
    )
    return a, b
