"""Learning a class for the exact solver: coupled dictionaries of the object and its background."""

from collections.abc import Iterable

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.errors import PictureError
from foveate.evaluation.protocol import Pair
from foveate.image.geometry import Size
from foveate.image.resampling import resize
from foveate.models.classes import PATCHING, ClassModel, PatchDictionaries
from foveate.models.dictionaries import DictionaryModel
from foveate.segmentation.exact import SHARP_SIDE
from foveate.sparse import learn_coupled
from foveate.training.classes.examples import MaskedExample, check_sides
from foveate.training.dictionaries.patches import sampled

ATOMS, PATCHES, PENALTY = 1024, 50_000, 0.15
LEAST_PATCHES = 16


def learn_exact_class(
    examples: Iterable[MaskedExample],
    name: str,
    *,
    training: str = "",
    seed: int = 0,
    atoms: int = ATOMS,
    workers: Workers,
) -> ClassModel:
    """Each dictionary is learnt from PATCHES patches, or from all that the examples have."""
    pairs, masks = [], []
    for example in examples:
        pair, mask = reduced_example(example)
        pairs.append(pair)
        masks.append(mask)
    check_sides(sum(mask.sum() for mask in masks), sum((~mask).sum() for mask in masks))
    random = np.random.default_rng(seed)
    samples = sampled(
        pairs, lambda n: [masks[n], ~masks[n]], PATCHING, PATCHES, random, workers.part(0, 0.1)
    )
    sides: list[DictionaryModel] = []
    for side, (low, high) in zip(("subject", "background"), samples, strict=True):
        if len(low) < LEAST_PATCHES:
            raise PictureError(f"the {side} has too little texture for the exact solver to learn")
        report = workers.part(0.1 + 0.45 * len(sides), 0.55 + 0.45 * len(sides)).report
        low, high = learn_coupled(
            low, high, atoms, PENALTY, seed=seed, threads=workers.threads, progress=report
        )
        sides.append(DictionaryModel(PATCHING, low[None], high[None], training=training))
    return ClassModel(name, PatchDictionaries(*sides), training)


def reduced_example(example: MaskedExample) -> tuple[Pair, np.ndarray]:
    """The picture at no more than SHARP_SIDE, with its x3 reduction; and the latter's mask."""
    sharp = example.within(SHARP_SIDE)
    pair = Pair.of(sharp.picture, Degrader(PATCHING.scale))
    height, width = pair.original.shape[:2]
    return pair, resize(sharp.mask[:height, :width], Size.of(pair.reduced)) > 0.5
