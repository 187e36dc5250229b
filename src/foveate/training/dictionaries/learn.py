"""Learning the exact solver's dictionaries from sharp pictures."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.errors import OptionError
from foveate.evaluation.protocol import Pair, luma_psnr
from foveate.image.layers import Layer
from foveate.image.resampling import BICUBIC, resized
from foveate.models import BUNDLED_SCALES
from foveate.models.dictionaries import (
    MOST_ATOMS,
    DictionaryModel,
    Patching,
    Region,
    bundled_dictionaries,
)
from foveate.sparse import learn_coupled
from foveate.sparse.checks import checked_count
from foveate.training.dictionaries.patches import sampled
from foveate.training.pictures import middle, read_to_learn_and_test
from foveate.upscalers.scsr.regions import region_map
from foveate.upscalers.scsr.solver import restored

PENALTY = 0.15
LEAST_SIDE = 16  # of a reduced picture
HELD_OUT_SIDE = 480
PIXELS, SIDES = 100_000_000, (256, 2048)  # that are sampled from in all, and of any one picture
MOST_VALUES = 200_000_000  # in one dictionary's samples

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DictionaryConfig:
    patching: Patching
    atoms: int = 1024
    patches: int = 100_000  # for each dictionary
    regions: bool = True  # without them, the general dictionary alone: ScSR
    seed: int = 0

    def __post_init__(self) -> None:
        checked_count("--atoms", self.atoms, 1, MOST_ATOMS)
        most = MOST_VALUES // (4 * self.patching.patch**2 + self.patching.side**2)
        checked_count("--patches", self.patches, self.atoms, most)


@dataclass(frozen=True)
class LearntDictionaries:
    """The scores are mean PSNRs on the pictures held out."""

    model: DictionaryModel
    trained_on: int
    held_out: int
    bicubic: float
    bundled: float | None  # if there are dictionaries for the scale
    learnt: float


def learn_dictionaries(
    paths: list[Path], config: DictionaryConfig, workers: Workers
) -> LearntDictionaries:
    """The pictures are originals: the dictionaries learn to undo their reduction."""
    scale = config.patching.scale
    pictures, held = read_to_learn_and_test(paths, LEAST_SIDE * scale)
    order = np.random.default_rng(config.seed).permutation(len(pictures))
    side = int(np.clip((PIXELS / len(pictures)) ** 0.5, *SIDES))
    pairs = [
        Pair.of(middle(pictures[i], HELD_OUT_SIDE if rank < held else side), Degrader(scale))
        for rank, i in enumerate(order)
    ]
    tests, lessons = pairs[:held], pairs[held:]
    origin = f"{len(lessons)} pictures from the folder {paths[0].resolve().parent.name!r}"
    model = replace(fitted(lessons, config, workers.part(0, 0.6)), training=origin)
    bundled = None
    if scale in BUNDLED_SCALES:
        bundled = mean_psnr(tests, bundled_dictionaries(scale), workers.part(0.6, 0.8))
    learnt = mean_psnr(tests, model, workers.part(0.8, 1))
    bicubic = mean_psnr(tests, None, workers.silent)
    return LearntDictionaries(model, len(lessons), held, bicubic, bundled, learnt)


def fitted(pairs: Sequence[Pair], config: DictionaryConfig, workers: Workers) -> DictionaryModel:
    """The general dictionary learns from everywhere, and the others from where they are used."""

    def masks(index: int) -> list[np.ndarray]:
        anywhere = np.ones(pairs[index].reduced.shape[:2], bool)
        if not config.regions:
            return [anywhere]
        regions = region_map(Layer.of(pairs[index].reduced), workers.silent)
        return [anywhere, regions == Region.SALIENT, regions == Region.EDGE]

    random = np.random.default_rng(config.seed)
    samples = sampled(pairs, masks, config.patching, config.patches, random, workers.part(0, 0.5))
    learnt: list[tuple[np.ndarray, np.ndarray]] = []
    for region, (low, high) in zip(Region, samples, strict=False):
        if len(low) >= config.atoms:
            share = workers.part(*(0.5 + (region + end) / 2 / len(samples) for end in (0, 1)))
            learnt.append(
                learn_coupled(
                    low,
                    high,
                    config.atoms,
                    PENALTY,
                    seed=config.seed,
                    threads=share.threads,
                    progress=share.report,
                )
            )
        elif learnt:
            log.warning("too few %s patches: the general dictionary serves", region.name.lower())
            learnt.append(learnt[0])
        else:
            raise OptionError(
                f"there are {len(low)} detailed patches, too few for {config.atoms} atoms"
            )
    lows, highs = zip(*learnt, strict=True)
    return DictionaryModel(config.patching, np.stack(lows), np.stack(highs))


def mean_psnr(pairs: Sequence[Pair], model: DictionaryModel | None, workers: Workers) -> float:
    """By the literature's protocol; with no model, of bicubic enlargement."""
    scores = []
    for index, pair in enumerate(pairs):
        small, size = Layer.of(pair.reduced), Layer.of(pair.original).size
        large = restored(small, model) if model else resized(small, size, BICUBIC)
        listener = workers.part(index / len(pairs), (index + 1) / len(pairs))
        scores.append(min(luma_psnr(pair, large.render(size.rectangle, listener)), 100))
    return fmean(scores)
