"""Training the head behind `--subject auto`, on frozen descriptors, within a time budget.

The backbone takes most of a step, so heads of several sizes learn from the same pass. Pictures
that none of them saw choose the one to keep.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod
from time import monotonic

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.evaluation.masks import MaskScore
from foveate.models.head import HeadModel, HeadSize
from foveate.subject.backbone import load_backbone
from foveate.subject.networks import Describer, head_logits
from foveate.training.scenes import Scenes

SIZES = (HeadSize(128, 2, 16), HeadSize(192, 3, 16))
HELD_OUT = 20  # one picture in this many, from the first
RATE, DECAY, WARM_UP_STEPS = 1.2e-3, 0.08, 100  # the rate falls to zero as the time runs out
DROPOUT = 0.1  # of the descriptors


@dataclass(frozen=True)
class LearntHead:
    model: HeadModel
    score: MaskScore  # on the held-out pictures
    examples: int  # that it was shown


class _Learner:
    def __init__(self, size: HeadSize, device: torch.device) -> None:
        self.weights = {
            name: _initial(name, shape).to(device).requires_grad_()
            for name, shape in size.shapes().items()
        }
        groups = [
            {"params": [w for w in self.weights.values() if w.ndim > 1], "weight_decay": DECAY},
            {"params": [w for w in self.weights.values() if w.ndim == 1], "weight_decay": 0},
        ]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def logits(self, pictures: Tensor, descriptors: Tensor) -> Tensor:
        with torch.autocast(pictures.device.type, torch.bfloat16, enabled=pictures.is_cuda):
            return head_logits(self.weights, pictures, descriptors).float()

    def step(self, pictures: Tensor, descriptors: Tensor, masks: Tensor, rate: float) -> None:
        self.adam.zero_grad()
        _loss(self.logits(pictures, descriptors), masks).backward()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1)
        for group in self.adam.param_groups:
            group["lr"] = rate
        self.adam.step()


def _initial(name: str, shape: tuple[int, ...]) -> Tensor:
    if len(shape) == 1:
        return torch.full(shape, {"weight": 1.0, "lambda1": 0.3, "bias": 0.0}[name.split(".")[-1]])
    gain = {"merge": 1.4, "look": 1.0, "first": 1.4, "second": 0.3}.get(name.split(".")[0], 0.6)
    weight = torch.randn(shape) * gain / prod(shape[1:]) ** 0.5
    # The four pixels that are split from one start alike, or the map would be chequered.
    return weight[: shape[0] // 4].repeat(4, 1) if name.startswith(("split", "logits")) else weight


def _loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy and soft IoU, which makes the map confident; both stress the outline."""
    around = functional.avg_pool2d(functional.avg_pool2d(masks[:, None], 4), 5, 1, 2, False, False)
    around = functional.interpolate(around, masks.shape[1:], mode="bilinear")[:, 0]
    stress = 1 + 4 * (around - masks).abs()
    entropy = functional.binary_cross_entropy_with_logits(logits, masks, stress)
    found = logits.sigmoid()
    both, total = ((stress * part).mean((1, 2)) for part in (found * masks, found + masks))
    return entropy + 1 - ((both + 0.005) / (total - both + 0.005)).mean()


def learn_heads(
    pairs: Iterable[np.ndarray],
    *,
    seconds: float,
    device: torch.device,
    seed: int,
    training: str,
    workers: Workers,
    sizes: Sequence[HeadSize] = SIZES,
) -> list[LearntHead]:
    """One head of each size, best first. A pair is uint8 [height, width, 4]: RGB and the mask."""
    torch.set_num_threads(workers.threads)
    torch.manual_seed(seed)
    describer, scenes = Describer(load_backbone(), device), Scenes(pairs, device)
    everything, random = np.arange(len(scenes.squares)), np.random.default_rng(seed)
    held_out, shown = everything[::HELD_OUT], everything[everything % HELD_OUT > 0]
    learners = [_Learner(size, device) for size in sizes]
    batch = min(32 if device.type == "cuda" else 4, len(shown))

    start, steps, spent = monotonic(), 0, 0.0
    while spent < 1:
        steps += 1
        pictures, masks = scenes.varied(shown, batch, random)
        descriptors = functional.dropout(describer(pictures), DROPOUT)
        rate = RATE * min(steps / WARM_UP_STEPS, 1) * (1 - spent)
        for learner in learners:
            learner.step(pictures, descriptors, masks, rate)
        spent = (monotonic() - start) / seconds
        workers.report(min(spent, 1))

    scores: list[list[MaskScore]] = [[] for _ in learners]
    with torch.no_grad():
        for pictures, masks in scenes.plain(held_out, batch):
            descriptors = describer(pictures)
            for learner, own in zip(learners, scores, strict=True):
                found = learner.logits(pictures, descriptors).sigmoid()
                own += map(MaskScore.of, found.cpu().numpy(), masks.cpu().numpy())
    learnt = [
        LearntHead(
            HeadModel({name: w.numpy(force=True) for name, w in learner.weights.items()}, training),
            MaskScore.mean(own),
            steps * batch,
        )
        for learner, own in zip(learners, scores, strict=True)
    ]
    return sorted(learnt, key=lambda head: -head.score.iou)
