"""Kinds of damage, and the settings that best undo each: what the estimator learns to predict."""

from dataclasses import dataclass, replace

import numpy as np

from foveate.evaluation.degrading import Degradation
from foveate.layers import Layer, converted
from foveate.models import bundled_model
from foveate.pipeline.enlarging import Pass, restored
from foveate.pipeline.options import TOLERANCES
from foveate.training.crops import Crops
from foveate.upscaling.damage import Damage
from foveate.upscaling.unrolled import YCBCR

SIDE = 40  # the small side of the crops that a remedy is tried on
NUDGE = 0.15
# Some pull towards no correction, which keeps a very soft picture from being sharpened hard.
CAUTION = 0.012


@dataclass(frozen=True)
class Remedy:
    damage: Damage
    curvature: np.ndarray  # missing the softening by d multiplies the squared error by 1 + d'Cd


def random_degradation(random: np.random.Generator, scale: int) -> Degradation:
    """In-camera sharpening, aliasing, soft lenses and scans, with and without compression."""

    def chance(share: float) -> bool:
        return random.random() < share

    # Without a filter, only an odd scale keeps pixel centres in place.
    reductions = ["bicubic", "lanczos", "lanczos", "box", "bilinear", "hamming"] + [
        "nearest"
    ] * 3 * (scale % 2)
    compressed = chance(0.55)
    return Degradation(
        scale,
        blur=round(random.uniform(0.2, 0.7), 2) * chance(0.3),
        reduction=str(random.choice(reductions)),
        noise=round(3 * 6 ** random.random(), 1) * chance(0.2),
        coloured_noise=chance(0.65),
        unsharp=(round(random.uniform(0.5, 1.5), 2), int(random.integers(25, 130)) * chance(0.45)),
        codec=("WebP" if chance(0.2) else "JPEG") if compressed else None,
        quality=int(95 - 65 * random.random() ** 1.5),
        subsampled=chance(0.7),
    )


def find_remedy(
    degradation: Degradation, crops: Crops, trials: int, random: np.random.Generator
) -> Remedy:
    """Gauss-Newton on the pre-filter, through the solver, for the highest mean PSNR."""
    originals = [crops.draw(random) for _ in range(trials)]
    small, quantisers = zip(
        *(degradation.apply(original, random) for original in originals), strict=True
    )
    truth, border = _luma(np.stack(originals)), 3 * degradation.scale
    stacked = Layer.of(converted(np.concatenate(small), np.float32))

    def errors(damage: Damage) -> np.ndarray:
        step = Pass(bundled_model(degradation.scale), TOLERANCES["balanced"], damage)
        error = _luma(255 * restored(stacked, step, None).whole()).reshape(truth.shape) - truth
        return error[:, border:-border, border:-border].reshape(trials, -1)

    damage = Damage(quantisers[0], degradation.noise)
    if degradation.codec == "WebP":  # it has no table, so the best stand-in is found by trial
        options = [replace(damage, quantiser=quantiser) for quantiser in (3, 7, 14, 28, 56)]
        damage = min(options, key=lambda option: np.log((errors(option) ** 2).mean(1) + 1).mean())
    softening = np.zeros(2)
    for _ in range(3):
        here, *nudged = (
            errors(replace(damage, softening=(a, b)))
            for a, b in softening + NUDGE * np.eye(3, 2, -1)
        )
        weight = 1 / np.sqrt(((here**2).mean(1, keepdims=True) + 1) * here.size)
        slopes = np.stack([((there - here) * weight).ravel() / NUDGE for there in nudged])
        curvature = np.einsum("in,jn->ij", slopes, slopes)
        gradient = np.einsum("in,n->i", slopes, (here * weight).ravel()) + CAUTION * softening
        softening -= np.linalg.solve(curvature + CAUTION * np.eye(2), gradient)
    a, b = softening.round(3).tolist()
    return Remedy(replace(damage, softening=(a, b)), curvature + CAUTION * np.eye(2))


def _luma(picture: np.ndarray) -> np.ndarray:
    return np.einsum("...c,c->...", picture, YCBCR[0])
