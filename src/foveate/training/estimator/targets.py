"""The estimator's targets: the parameters that best undo each kind of degradation."""

from dataclasses import dataclass, replace

import numpy as np

from foveate.degradation.parameters import Degradation
from foveate.degradation.synthesis import Degrader
from foveate.image.colour import luma_of
from foveate.image.layers import Layer, converted
from foveate.models import bundled_model
from foveate.options import TOLERANCES
from foveate.training.crops import Crops
from foveate.upscalers.lista.upscaler import ListaUpscaler

SIDE = 40  # the small side of the crops that a target is tried on
NUDGE = 0.15
# Some pull towards no correction, which keeps a very soft picture from being sharpened hard.
CAUTION = 0.012


@dataclass(frozen=True)
class Target:
    degradation: Degradation
    curvature: np.ndarray  # missing the softening by d multiplies the squared error by 1 + d'Cd


def random_degrader(random: np.random.Generator, scale: int) -> Degrader:
    """In-camera sharpening, aliasing, soft lenses and scans, with and without compression."""

    def chance(share: float) -> bool:
        return random.random() < share

    # Without a filter, only an odd scale keeps pixel centres in place.
    reductions = ["bicubic", "lanczos", "lanczos", "box", "bilinear", "hamming"] + [
        "nearest"
    ] * 3 * (scale % 2)
    compressed = chance(0.55)
    return Degrader(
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


def find_target(
    degrader: Degrader, crops: Crops, trials: int, random: np.random.Generator
) -> Target:
    """Gauss-Newton on the pre-filter, through the solver, for the highest mean PSNR."""
    originals = [crops.draw(random) for _ in range(trials)]
    small, quantisers = zip(
        *(degrader.apply(original, random) for original in originals), strict=True
    )
    truth, border = 255 * luma_of(np.stack(originals))[..., 0], 3 * degrader.scale
    stacked = Layer.of(converted(np.concatenate(small), np.float32))

    def errors(degradation: Degradation) -> np.ndarray:
        upscaler = ListaUpscaler(bundled_model(degrader.scale), TOLERANCES["balanced"])
        error = (255 * luma_of(upscaler.enlarge(stacked, degradation).whole())).reshape(
            truth.shape
        ) - truth
        return error[:, border:-border, border:-border].reshape(trials, -1)

    degradation = Degradation(quantisers[0], degrader.noise)
    if degrader.codec == "WebP":  # it has no table, so the best stand-in is found by trial
        options = [replace(degradation, quantiser=quantiser) for quantiser in (3, 7, 14, 28, 56)]
        degradation = min(
            options, key=lambda option: np.log((errors(option) ** 2).mean(1) + 1).mean()
        )
    softening = np.zeros(2)
    for _ in range(3):
        here, *nudged = (
            errors(replace(degradation, softening=(a, b)))
            for a, b in softening + NUDGE * np.eye(3, 2, -1)
        )
        weight = 1 / np.sqrt(((here**2).mean(1, keepdims=True) + 1) * here.size)
        slopes = np.stack([((there - here) * weight).ravel() / NUDGE for there in nudged])
        curvature = np.einsum("in,jn->ij", slopes, slopes)
        gradient = np.einsum("in,n->i", slopes, (here * weight).ravel()) + CAUTION * softening
        softening -= np.linalg.solve(curvature + CAUTION * np.eye(2), gradient)
    a, b = softening.round(3).tolist()
    return Target(replace(degradation, softening=(a, b)), curvature + CAUTION * np.eye(2))
