"""Degraded pictures with known targets, from which the estimator learns."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import gaussian_filter

from foveate.compute.workers import Workers
from foveate.degradation import sampling
from foveate.degradation.estimation import MOST_DETAILED
from foveate.degradation.parameters import Degradation
from foveate.degradation.spectral import spectral_features
from foveate.degradation.synthesis import Degrader
from foveate.image.layers import Layer
from foveate.training.crops import Crops
from foveate.training.estimator import targets
from foveate.training.estimator.targets import Target, find_target, random_degrader

DETAILED, FLAT = 6, 2  # the crops that a case keeps
SCALES = {2: (0.6, 168), 3: (0.15, 168), 4: (0.25, 128)}  # each one's share, and its small side
# How common each kind is. Most small pictures were made by one of a few plain filters.
PLAIN = {"bicubic": 0.35, "box": 0.12, "lanczos": 0.08, "bilinear": 0.08}
SHARPENED, ANYTHING = 0.12, 0.25
JPEG_SHARES = {0: 0.75, 90: 0.1, 78: 0.1, 50: 0.05}
CASES_PER_KIND = 350


@dataclass(frozen=True)
class Case:
    crops: np.ndarray
    spectral_features: np.ndarray
    target: Target


def make_cases(
    pictures: list[np.ndarray], count: int, random: np.random.Generator, workers: Workers
) -> list[Case]:
    shares = _degraders(count // CASES_PER_KIND, random)
    kinds, total = list(shares), sum(shares.values())
    trials = {scale: Crops(pictures, targets.SIDE * scale) for scale in SCALES}
    sources = {scale: Crops(pictures, side * scale) for scale, (_, side) in SCALES.items()}

    def target(kind: Degrader, random: np.random.Generator) -> Target:
        found = find_target(kind, trials[kind.scale], 96 if shares[kind] > 0.01 else 24, random)
        return replace(found, degradation=Degradation()) if kind == Degrader(kind.scale) else found

    def case(kind: Degrader, random: np.random.Generator) -> Case:
        original = restyled(sources[kind.scale].draw(random), random)
        top, left = random.integers(8, size=2) * (random.random() < 0.25)  # cropped afterwards
        crops = sampling.candidates(Layer.of(kind.apply(original, random)[0][top:, left:]))
        detailed = sampling.colours(sampling.chosen(crops, MOST_DETAILED, 0))[0]
        return Case(
            sampling.chosen(crops, DETAILED, FLAT), spectral_features(detailed), known[kind]
        )

    known = dict(zip(kinds, _each(target, kinds, random, workers.part(0, 0.3)), strict=True))
    picks = random.choice(len(kinds), count, p=[share / total for share in shares.values()])
    return _each(case, [kinds[pick] for pick in picks], random, workers.part(0.3, 1))


def restyled(original: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """How crisp or grainy the scene was must not pass for how it was reduced."""
    image, style = Image.fromarray(original), random.random()
    if style < 0.45:
        crisp = ImageFilter.UnsharpMask(random.uniform(0.4, 0.9), int(random.integers(10, 80)), 0)
        return np.asarray(image.filter(crisp))
    if style < 0.53:  # as film and microscopes are: no sharp edge anywhere, and grain all over
        soft = np.asarray(
            image.convert("L").filter(ImageFilter.GaussianBlur(random.uniform(0.8, 2.5)))
        )
        grain = gaussian_filter(
            random.standard_normal(soft.shape, np.float32), random.uniform(0.5, 1.3)
        )
        grainy = soft + grain * (random.uniform(4, 18) / grain.std())
        return grainy.clip(0, 255).astype(np.uint8)[..., None].repeat(3, 2)
    return original


def _each(
    function: Callable, kinds: list[Degrader], random: np.random.Generator, workers: Workers
) -> list:
    results: list = []
    with ThreadPoolExecutor(workers.threads) as pool:
        for start in range(0, len(kinds), 64):  # a few at a time, so that Ctrl-C is quick
            some = kinds[start : start + 64]
            results += pool.map(function, some, random.spawn(len(some)))
            workers.report(len(results) / len(kinds))
    return results


def _degraders(kinds: int, random: np.random.Generator) -> dict[Degrader, float]:
    shares: Any = Counter()
    for scale, (share, _) in SCALES.items():
        count = max(round(kinds * share), 1)
        for _ in range(count):
            shares[random_degrader(random, scale)] += share * ANYTHING / count
        for quality, part in JPEG_SHARES.items():
            saved = Degrader(scale, codec="JPEG", quality=quality) if quality else Degrader(scale)
            for name, plain in PLAIN.items():
                shares[replace(saved, reduction=name)] += share * part * plain
            sharpened = max(round(count * part / 6), 1)
            for index in range(sharpened):
                unsharp = (round(random.uniform(0.6, 1.1), 2), int(random.integers(35, 95)))
                name = "bicubic" if index % 4 == 3 else "lanczos"
                shares[replace(saved, reduction=name, unsharp=unsharp)] += (
                    share * part * SHARPENED / sharpened
                )
    return shares
