"""Training the head behind `--subject auto`, on a CPU.

The head's transformer sees whole views, and is scored on its coarse map. The decoder, which costs
more for each cell, draws one window of each view, mostly on the outline.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.errors import PictureError
from foveate.evaluation.masks import MaskScore
from foveate.matting.unet import CELL
from foveate.models.head import HeadModel, HeadSize
from foveate.segmentation.dinov2.descriptors import MEAN, SPREAD, describe
from foveate.segmentation.salient import one_look
from foveate.training.composites.scenes import Composites
from foveate.training.head.network import cell_codes, coarse_logits, fine_logits
from foveate.training.head.views import TrainingView, stored_views
from foveate.training.masked import check_masks, masked_pictures
from foveate.training.unet import fitted, initial_weights

SIZE = HeadSize(128, 3, 16)
HELD_OUT = 40  # one picture in this many, from the first
BATCH, WINDOW = 8, 8  # views; and cells each way
ON_OUTLINE = 0.85  # the share of windows
DROPOUT = 0.1


class LearntHead(NamedTuple):
    model: HeadModel
    held_out: int
    score: MaskScore  # of its first look at those pictures, unmatted


def learn_head(
    paths: list[Path],
    masks: Path,
    cut_outs: list[Path],
    *,
    views: int,
    passes: int,
    seed: int,
    workers: Workers,
) -> LearntHead:
    """From pictures, and a folder of masks with their names. Views are of each picture in turn.

    Composites among them are made of those pictures and of the cut-outs.
    """
    check_masks(paths, masks)
    random = np.random.default_rng(seed)
    others = [paths[index] for index in random.permutation(len(paths)) if index % HELD_OUT]
    tests = list(masked_pictures(paths[::HELD_OUT], masks))
    pairs, stored = masked_pictures(list(islice(cycle(others), views)), masks), []
    with TemporaryDirectory(prefix="foveate-") as folder:
        composites = Composites(others, masks, cut_outs)
        made = stored_views(pairs, composites, Path(folder), random, workers.silent)
        for view in islice(made, views if tests else 0):
            stored.append(view)
            workers.report(0.5 * len(stored) / views)
        if not stored:
            raise PictureError("a head needs two pictures at least, and gains from thousands")
        training = f"pictures from the folder {paths[0].parent.name!r}"
        model = fitted_head(stored, passes, seed, training, workers.part(0.5, 0.9))
    scores = []
    for pair in tests:
        descriptors = describe(pair[..., :3], workers.silent)
        found = one_look(model, pair[..., :3], descriptors, workers.silent)
        scores.append(MaskScore.of(found.probability, pair[..., 3] / 255))
        workers.report(0.9 + 0.1 * len(scores) / len(tests))
    return LearntHead(model, len(tests), MaskScore.mean(scores))


def fitted_head(
    views: Sequence[TrainingView], passes: int, seed: int, training: str, workers: Workers
) -> HeadModel:
    torch.set_num_threads(workers.threads)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    weights = initial_weights(SIZE.shapes())
    batches = [batch for _ in range(passes) for batch in _batches(views, random)]
    arrays = fitted(
        weights, lambda step: _loss(weights, batches[step], random), len(batches), workers
    )
    return HeadModel(arrays, training)


def _batches(
    views: Sequence[TrainingView], random: np.random.Generator
) -> Iterator[list[TrainingView]]:
    """Each view once, among others of its shape."""
    alike = defaultdict(list)
    for index in random.permutation(len(views)):
        alike[views[index].cells].append(views[index])
    batches = [some[i : i + BATCH] for some in alike.values() for i in range(0, len(some), BATCH)]
    return (batches[index] for index in random.permutation(len(batches)))


def _loss(
    weights: dict[str, Tensor], batch: list[TrainingView], random: np.random.Generator
) -> Tensor:
    """Cross-entropy, with soft IoU and absolute error, which make the map confident."""
    pairs = torch.from_numpy(np.stack([np.load(view.pair) for view in batch]))
    cells = torch.from_numpy(np.stack([np.load(view.descriptors) for view in batch])).float()
    cells *= functional.dropout(torch.ones(len(batch), 1, 1, cells.shape[3]), DROPOUT)
    codes, masks = cell_codes(weights, cells), functional.avg_pool2d(pairs[..., 3] / 255, 4)
    coarse = coarse_logits(weights, codes)
    both, total = (
        part.mean((1, 2)) for part in (coarse.sigmoid() * masks, coarse.sigmoid() + masks)
    )
    overlap = ((both + 0.005) / (total - both + 0.005)).mean()

    corners = [
        _corner(shares.numpy(), random) for shares in functional.avg_pool2d(masks, CELL // 4)
    ]
    seen = _windows(pairs, corners, CELL)
    pixels, truth = (seen[..., :3] - torch.tensor(MEAN)) / torch.tensor(SPREAD), seen[..., 3] / 255
    logits = fine_logits(weights, _windows(codes, corners, 1), pixels)
    entropy = functional.binary_cross_entropy_with_logits
    error = functional.l1_loss(logits.sigmoid(), truth)
    return entropy(coarse, masks) + 1 - overlap + entropy(logits, truth) + 2 * error


def _corner(shares: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Of a window, given the share of each cell that is the subject."""
    mixed = np.argwhere((shares > 0.05) & (shares < 0.95))
    on_outline = len(mixed) and random.random() < ON_OUTLINE
    middle = random.choice(mixed) if on_outline else random.integers(shares.shape)
    corner = middle - random.integers(2, WINDOW - 2, 2)
    return corner.clip(0, np.subtract(shares.shape, WINDOW))


def _windows(batch: Tensor, corners: list[np.ndarray], cell: int) -> Tensor:
    return torch.stack(
        [
            one[top * cell : (top + WINDOW) * cell, left * cell : (left + WINDOW) * cell]
            for one, (top, left) in zip(batch.unbind(), corners, strict=True)
        ]
    )
