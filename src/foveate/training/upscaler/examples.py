"""Training examples: an original, and what the solver is given of it."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.degradation.prefilter import prefiltered
from foveate.degradation.synthesis import Degrader
from foveate.image.geometry import Size
from foveate.image.layers import converted
from foveate.image.resampling import BICUBIC, resize
from foveate.models import UnrolledModel
from foveate.training.crops import Crops
from foveate.training.estimator.targets import random_degrader
from foveate.training.graphics import graphic, one_pixel_pattern
from foveate.upscalers.lista.solver import restore

ESTIMATE_ERROR = 0.07  # in the pre-filter's `a`


class Example(NamedTuple):
    small: np.ndarray  # float32 RGB in 0..1
    original: np.ndarray  # uint8
    degradation: Degradation
    tolerance: float
    depth: np.ndarray | None = None  # of each block, if the tolerance is not to set it


class ExampleSource(Protocol):
    def draw(self, random: np.random.Generator) -> Example: ...


@dataclass(frozen=True)
class Examples:
    crops: Crops
    scale: int
    degraded_share: float
    tolerance: float | None = None  # at which the model will mostly be run, if that is known
    teacher: UnrolledModel | None = None  # whose results stand for the originals
    graphics_share: float = 0

    def draw(self, random: np.random.Generator) -> Example:
        """Degraded ones keep the thresholds responsive; shallow ones keep early stopping good."""
        original, clean = self.crops.draw(random), Degrader(self.scale)
        tolerance = 0.1 * 30 ** random.random() * (random.random() < 0.7)
        if self.tolerance is not None and random.random() < 0.8:
            tolerance = self.tolerance * random.lognormal(0, 0.3)
        if self.graphics_share and random.random() < self.graphics_share:
            return Example(*_graphic(original, self.scale, random), Degradation(), tolerance)
        small, degradation = converted(clean.apply(original, random)[0], np.float32), Degradation()
        if random.random() < self.degraded_share:
            small, degradation = _degraded(original, small, random)
        if self.teacher:
            original = _teacher_result(small, degradation, self.teacher)
        return Example(small, original, degradation, tolerance)


def _graphic(
    photo: np.ndarray, scale: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Small and large. Nothing lies behind a one-pixel pattern, so its target is bicubic's."""
    original = graphic(len(photo), scale, random)
    reduction = str(random.choice(["bicubic", "bicubic", "box", "box", "lanczos"]))
    small = Degrader(scale, reduction=reduction).apply(original, random)[0].copy()
    if random.random() < 0.15:
        top, left = random.integers(len(small) // 2, size=2) * (random.random() < 0.6)
        pattern = one_pixel_pattern(resize(photo, Size.of(small)), random)
        small[top:, left:], original = pattern[top:, left:], original.copy()
        part = np.s_[scale * top :, scale * left :]
        original[part] = resize(small, Size.of(original), BICUBIC)[part]
    return converted(small, np.float32), original


def _teacher_result(
    small: np.ndarray, degradation: Degradation, teacher: UnrolledModel
) -> np.ndarray:
    """Most of an original's detail cannot be predicted, and only adds noise to a gradient."""
    area = Size(*small.shape[1::-1]).times(teacher.scale).rectangle
    return restore(
        small,
        teacher,
        area,
        tolerance=0,
        degradation=degradation,
        weight=None,
        dtype=np.dtype(np.uint8),
        workers=Workers(),
    )


def _degraded(
    original: np.ndarray, clean: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, Degradation]:
    """As it reaches the solver: after a pre-filter that was estimated, or turned off."""
    kind = random_degrader(random, len(original) // len(clean))
    kind = replace(kind, codec=kind.codec and "JPEG")
    a, b = random.normal(0, ESTIMATE_ERROR), 0.0
    if random.random() < 0.6:  # noise or compression alone
        codec = "JPEG" if random.random() < 0.7 else kind.codec
        kind = replace(kind, blur=0, reduction="bicubic", unsharp=(0, 0), codec=codec)
        a *= random.random() < 0.5
    else:
        optics = replace(kind, noise=0, codec=None).apply(original, random)[0]
        a, b = np.add(_softening(converted(optics, np.float32), clean), (a, b))
    small, quantiser = kind.apply(original, random)
    softened = prefiltered(converted(small, np.float32), (a, b), None, Workers())
    return softened, Degradation(quantiser, kind.noise, (a, b))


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
