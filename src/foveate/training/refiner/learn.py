"""Fitting the refiner to the bundled head, on a CPU."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.errors import PictureError
from foveate.matting.refiner import refined_by
from foveate.models.head import bundled_head
from foveate.models.refiner import RefinerModel, RefinerSize
from foveate.training.composites.scenes import Composites
from foveate.training.head.learn import HELD_OUT
from foveate.training.masked import check_masks
from foveate.training.refiner.examples import MASK, MATTE, Example, new_example, window_of
from foveate.training.unet import Weights, fitted, initial_weights, unet_logits

CHANNELS, BATCH = 32, 12
ENTROPY, GRADIENT = 0.08, 0.7  # weights, beside the absolute error's 1


class LearntRefiner(NamedTuple):
    model: RefinerModel
    held_out: int
    before: float  # the mean absolute error in alpha on those examples
    after: float


def learn_refiner(
    paths: list[Path],
    masks: Path,
    cut_outs: list[Path],
    *,
    views: int,
    steps: int,
    seed: int,
    workers: Workers,
) -> LearntRefiner:
    """The pictures that a head holds out are not used."""
    check_masks(paths, masks)
    random, examples = np.random.default_rng(seed), []
    others = [path for index, path in enumerate(paths) if index % HELD_OUT]
    composites = Composites(others, masks, cut_outs)
    for view in range(views):
        if example := new_example(bundled_head(), composites, random, workers.silent):
            examples.append(example)
        workers.report(0.25 * (view + 1) / views)
    if len(examples) < 2:
        raise PictureError("the head finds too few of the subjects that the masks show")
    tests = examples[::HELD_OUT]
    del examples[::HELD_OUT]
    training = f"pictures from the folder {paths[0].parent.name!r}"
    model = fitted_refiner(examples, steps, seed, training, workers.part(0.25, 1))
    before, after = (
        fmean(errors) for errors in zip(*(_errors(model, test) for test in tests), strict=True)
    )
    return LearntRefiner(model, len(tests), before, after)


def fitted_refiner(
    examples: Sequence[Example], steps: int, seed: int, training: str, workers: Workers
) -> RefinerModel:
    torch.set_num_threads(workers.threads)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    weights = initial_weights(RefinerSize(examples[0].features.codes.shape[2], CHANNELS).shapes())
    arrays = fitted(weights, lambda _: _loss(weights, examples, random), steps, workers)
    return RefinerModel(arrays, training)


def _errors(model: RefinerModel, example: Example) -> list[float]:
    prior, truth = example.probability.astype(np.float32), example.pair[..., 3] / 255
    alpha = refined_by(model, example.pair[..., :3], prior, example.features, Workers())
    return [abs(each - truth).mean() for each in (prior, alpha)]


def _loss(weights: Weights, examples: Sequence[Example], random: np.random.Generator) -> Tensor:
    """Mostly absolute errors: in doubt they choose a side, where cross-entropy would hedge."""
    windows = [window_of(examples[i], random) for i in random.integers(len(examples), size=BATCH)]
    inputs, prior, codes, truth, weight, kind = (
        torch.from_numpy(np.stack(parts)) for parts in zip(*windows, strict=True)
    )
    kind = kind.view(-1, 1, 1, 1)
    codes = torch.where(kind == MASK, weights["mask_code"], codes)
    codes = torch.where(kind == MATTE, weights["matte_code"], codes)
    logits = prior + unet_logits(weights, inputs, codes)
    error = weight * (logits.sigmoid() - truth)
    slopes = error.diff(dim=1).abs().mean() + error.diff(dim=2).abs().mean()
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, weight)
    return error.abs().mean() + GRADIENT * slopes + ENTROPY * entropy
