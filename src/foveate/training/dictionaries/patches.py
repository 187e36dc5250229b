"""Pairs of low- and high-resolution patches to learn from."""

from collections.abc import Callable, Sequence

import numpy as np

from foveate.compute.workers import Workers
from foveate.evaluation.protocol import Pair
from foveate.image.colour import luma_of
from foveate.image.layers import Layer
from foveate.models.dictionaries import Patching
from foveate.upscalers.scsr.patches import Patches

LEAST_VARIANCE = 10  # of a sharp patch, in 8-bit grey levels

Samples = tuple[np.ndarray, np.ndarray]  # features [n, 4 patch^2], and sharp patches [n, side^2]


def sampled(
    pairs: Sequence[Pair],
    masks: Callable[[int], Sequence[np.ndarray]],
    patching: Patching,
    count: int,
    random: np.random.Generator,
    workers: Workers,
) -> list[Samples]:
    """For each kind of place, up to `count` patches that are not flat, less their means.

    `masks` gives, for the number of a pair, one boolean plane of the reduced picture's size for
    each kind of place. The pictures give equal shares, as far as they can.
    """
    found: dict[int, list[Samples]] = {}
    for done, index in enumerate(random.permutation(len(pairs)).tolist()):
        workers.report(done / len(pairs))
        patches = Patches(Layer.of(luma_of(pairs[index].reduced)), patching)
        sharp = patches.cut(Layer.of(luma_of(pairs[index].original)))
        for kind, mask in enumerate(masks(index)):
            parts = found.setdefault(kind, [])
            wanted = -(-(count - sum(len(low) for low, _ in parts)) // (len(pairs) - done))
            places = np.flatnonzero(patches.at_centres(mask))
            tried = random.choice(places, min(8 * wanted, len(places)), replace=False)
            high = sharp[np.unravel_index(tried, patches.shape)].reshape(-1, patching.side**2)
            kept = np.flatnonzero(high.var(1) > LEAST_VARIANCE)[:wanted]
            low = patches.features(np.unravel_index(tried[kept], patches.shape))
            parts.append((low, high[kept] - high[kept].mean(1, keepdims=True)))
    return [
        (np.concatenate([low for low, _ in parts]), np.concatenate([high for _, high in parts]))
        for parts in found.values()
    ]
