"""A loss that makes results look right, where the squared error alone would make them soft.

The teacher supplies clean shapes. The originals supply the amount and kind of fine texture,
through DISTS's texture term and a small discriminator on its features.
"""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from foveate.evaluation.dists import stages_of, texture_distance
from foveate.evaluation.imagenet import resnet_features
from foveate.image.colour import YCBCR
from foveate.training.precision import mixed_precision, quickest_dtype
from foveate.training.upscaler.replay import Minibatch
from foveate.upscalers.lista.module import bicubic

ORIGINAL_SHARE = 0.15  # of the pixels' target; the rest is the teacher's result
EMPHASIS = 0.15  # of every target's fine detail, since an unsure student softens what it is shown
# Weights, beside the pixels' 1.
GRID, WEAVE, EXCESS, SHAPES, TEXTURE, ADVERSARY = 12, 30, 12, 0.35, 0.85, 0.007
VGG_WINDOW, RESNET_WINDOW = 96, 152
HEAD_START = 60  # steps that the discriminator learns for before it is heeded


class PerceptualLoss:
    """Each call also takes a step for the discriminator."""

    def __init__(self, device: torch.device) -> None:
        self.dtype, self.steps = quickest_dtype(device), 0
        self.to_rgb = torch.tensor(YCBCR, dtype=torch.float32, device=device).inverse()
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(channels, 64, 1),
                nn.LeakyReLU(0.2),
                nn.Conv2d(64, 64, 3, 2),
                nn.LeakyReLU(0.2),
                nn.Conv2d(64, 1, 1),
            )
            for channels in (128, 256)
        ).to(device, memory_format=torch.channels_last)
        self.adam = torch.optim.AdamW(self.heads.parameters(), 5e-4, (0.5, 0.99), weight_decay=0.1)

    def __call__(self, detail: Tensor, batch: Minibatch) -> Tensor:
        scale = batch.missing.shape[2] // batch.x.shape[2]
        plain = bicubic(batch.x, scale)
        result = plain + functional.pixel_shuffle(detail.float(), scale)
        targets = plain.repeat(1, 2, 1, 1) + batch.missing
        taught, original = (targets + EMPHASIS * _finer_than(7, targets)).chunk(2, 1)
        errors = (result - taught.lerp(original, ORIGINAL_SHARE)).abs().mean((2, 3))
        loss = errors[:, 0] + 0.5 * errors[:, 1:].sum(1)
        loss = loss + GRID * _grid(result - taught, scale)
        loss = loss + WEAVE * _excess_weave(result, original, scale)
        loss = loss + EXCESS * _excess_grain(result, original)
        return (
            loss + SHAPES * self._shapes(result, taught) + self._texture(result, original)
        ).sum()

    def _windows(self, side: int, *pictures: Tensor) -> list[Tensor]:
        """One random window of each, in RGB, so that a network's strides favour no phase."""
        top, left = torch.randint(max(pictures[0].shape[2] - side, 0) + 1, (2,)).tolist()
        windows = (picture[..., top : top + side, left : left + side] for picture in pictures)
        return [torch.einsum("co,noyx->ncyx", self.to_rgb, window) + 0.5 for window in windows]

    def _shapes(self, result: Tensor, taught: Tensor) -> Tensor:
        unit = partial(functional.normalize, dim=1, eps=1e-2)
        ours, theirs = (
            resnet_features(x, self.dtype) for x in self._windows(RESNET_WINDOW, result, taught)
        )
        pairs = zip(ours, theirs, strict=True)
        return sum(
            (unit(a.float()) - unit(b.float())).square().sum(1).mean((1, 2)) for a, b in pairs
        )

    def _texture(self, result: Tensor, original: Tensor) -> Tensor:
        fake, real = (
            list(stages_of(x, self.dtype)) for x in self._windows(VGG_WINDOW, result, original)
        )
        means = (torch.cat([x.mean((2, 3)).float() for x in each], 1) for each in (fake, real))
        loss = TEXTURE * texture_distance(*means)
        self.adam.zero_grad()
        (self._surprise([x.detach() for x in fake], -1) + self._surprise(real, 1)).mean().backward()
        self.adam.step()
        self.steps += 1
        return loss + ADVERSARY * (self.steps > HEAD_START) * self._surprise(fake, 1)

    def _surprise(self, features: list[Tensor], label: int) -> Tensor:
        """The discriminator's cross-entropy for each picture, if it is real (1) or not (-1)."""
        with mixed_precision(features[0].device):
            logits = [head(0.5 * x) for head, x in zip(self.heads, features[2:4], strict=True)]
        return sum(functional.softplus(-label * each.float()).mean((1, 2, 3)) for each in logits)


def _finer_than(side: int, picture: Tensor) -> Tensor:
    return picture - functional.avg_pool2d(picture, side, 1, side // 2, count_include_pad=False)


def _repeating(picture: Tensor, scale: int, side: int) -> Tensor:
    """The pattern that repeats with every input pixel, in each window of `side` of those."""
    phases = functional.avg_pool2d(functional.pixel_unshuffle(picture, scale), side, side // 2)
    phases = phases.unflatten(1, (-1, scale**2))
    return phases - phases.mean(2, keepdim=True)


def _grid(error: Tensor, scale: int) -> Tensor:
    """Left alone, feature losses lay a grid over flat areas."""
    return sum(_repeating(error, scale, side).abs().mean((1, 2, 3, 4)) for side in (8, 24))


def _excess_weave(result: Tensor, original: Tensor, scale: int) -> Tensor:
    """They also pass off small patches of it as texture. Real texture seldom repeats so."""
    ours, true = (
        (_repeating(_finer_than(5, picture[:, :1]), scale, 4).square().mean(2) + 1e-8).sqrt()
        for picture in (result, original)
    )
    return ((ours - true).relu() / (1 + 128 * true)).mean((1, 2, 3))


def _excess_grain(result: Tensor, original: Tensor) -> Tensor:
    """Fine detail beyond the original's. It counts most where the original is smooth."""

    def grain(picture: Tensor) -> Tensor:
        return (functional.avg_pool2d(_finer_than(3, picture[:, :1]).square(), 8) + 1e-7).sqrt()

    true = grain(original)
    return ((grain(result) - true).relu() / (1 + 128 * true)).mean((1, 2, 3))
