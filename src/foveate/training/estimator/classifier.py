"""Training the style classifier, on the features of the bundled estimator."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.degradation.classifier import KINDS, classifier_input
from foveate.degradation.estimation import Features
from foveate.degradation.sampling import candidates
from foveate.degradation.synthesis import Degrader
from foveate.degradation.wear import Wear
from foveate.image.colour import luma_of
from foveate.image.layers import Layer
from foveate.training.crops import Crops, with_reductions
from foveate.training.drawings import page_of_text
from foveate.training.estimator.cases import restyled
from foveate.training.estimator.learn import fit_perceptron
from foveate.training.estimator.targets import random_degrader
from foveate.training.graphics import pattern, screen
from foveate.training.pictures import read_pictures

SHARES = (0.6, 0.17, 0.11, 0.12)  # of each of the kinds
# The scale, and the small side. At a scale of 1, a picture is as its maker left it.
SIZES = ((1, 160), (1, 224), (2, 64), (2, 128), (2, 160), (3, 96), (3, 128), (4, 96))
HIDDEN, PASSES = 96, 40
UNKNOWN = -1.0  # a label that is left out of the loss


def learn_classifier(
    photos: list[Path], drawings: list[Path], *, examples: int, seed: int, workers: Workers
) -> dict[str, np.ndarray]:
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(workers.threads)
    pools = [
        [copy for picture in read_pictures(photos, 128) for copy in with_reductions(picture)],
        read_pictures(drawings, 128),
        [page_of_text(seed) for seed in range(min(examples // 100 + 1, 40))],
    ]
    sides = {scale * side for scale, side in SIZES}
    crops = [{side: Crops(pool, side) for side in sides} for pool in pools]
    rows: list[tuple[np.ndarray, list[float]]] = []
    while len(rows) < examples:
        kind, (scale, side) = (
            random.choice(len(KINDS), p=SHARES),
            SIZES[random.integers(len(SIZES))],
        )
        if KINDS[kind] == "pattern" or (KINDS[kind] == "text" and random.random() < 0.35):
            original = (screen if KINDS[kind] == "text" else pattern)(scale * side, scale, random)
        else:
            original = crops[kind][scale * side].draw(random)
        original = _aged(restyled(original, random), random) if KINDS[kind] == "photo" else original
        small, worn, noise = _degraded(original, scale, KINDS[kind], random)
        sample = candidates(Layer.of(small))
        if features := Features.of(sample):
            rows.append((classifier_input(sample, features), [kind, worn, noise]))
            workers.report(0.9 * len(rows) / examples)
    inputs, labels = (
        torch.tensor(np.array(part), dtype=torch.float32) for part in zip(*rows, strict=True)
    )
    layers = fit_perceptron(
        inputs, labels, (HIDDEN, len(KINDS) + 2), _loss, PASSES, workers.part(0.9, 1)
    )
    return dict(zip(("hidden", "hidden_bias", "output", "output_bias"), layers, strict=True))


def _aged(photo: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Some are made faded and tinted, or grainy, neither of which makes them drawings or worn."""
    if random.random() < 0.12:
        dark, light = random.uniform(0, 70) + random.normal(0, 8, 3), random.uniform(170, 255, 3)
        photo = (
            (dark + luma_of(photo) * (np.sort(light)[::-1] - dark)).clip(0, 255).astype(np.uint8)
        )
    if random.random() < 0.25:
        grain = random.normal(0, random.uniform(1, 5), (*photo.shape[:2], 1))
        photo = (photo + grain).clip(0, 255).astype(np.uint8)
    return photo


def _degraded(
    original: np.ndarray, scale: int, kind: str, random: np.random.Generator
) -> tuple[np.ndarray, float, float]:
    """The small picture, whether it counts as worn, and its noise."""
    way = random.random()
    if way < 0.25:
        severity = random.uniform(0.2, 1)
        return Wear(scale, severity).apply(original, random)[0], 1, UNKNOWN
    if way < 0.3 and kind == "drawing":  # jagged, and then compressed
        jagged = Degrader(
            scale, reduction="nearest", codec="JPEG", quality=int(random.integers(70, 98))
        )
        return jagged.apply(original, random)[0], 1, 0
    degrader = random_degrader(random, scale)
    if way < 0.68:
        degrader = replace(degrader, blur=0, noise=0, codec=None)
        if random.random() < 0.4:
            degrader = replace(degrader, reduction="bicubic", unsharp=(0, 0))
        if way > 0.5:  # as a camera or an editor saves a good photo
            degrader = replace(degrader, codec="JPEG", quality=int(random.integers(90, 101)))
    elif way < 0.92:
        degrader = replace(degrader, noise=random.uniform(3, 25) * (way < 0.82), codec="JPEG")
    quality = degrader.quality if degrader.codec else 100
    clean = quality >= 90 and not (degrader.noise or degrader.blur)
    worn = 1 if quality < 85 or degrader.noise >= 4 else 0 if clean else UNKNOWN
    small = degrader.apply(original, random)[0]
    grey = (original[..., 0] == original[..., 2]).all()
    return small[..., 1:2] if grey and clean else small, worn, degrader.noise


def _loss(outputs: Tensor, labels: Tensor) -> Tensor:
    kind, worn, noise = labels.T
    entropy = functional.binary_cross_entropy_with_logits(
        outputs[:, -2], worn.clamp(0, 1), (worn >= 0).float()
    )
    missed = ((outputs[:, -1] - noise / 10).abs() * (noise >= 0)).mean()
    return functional.cross_entropy(outputs[:, :-2], kind.long()) + entropy + 2 * missed
