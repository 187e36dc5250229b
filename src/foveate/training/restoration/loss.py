"""A loss that makes results look right, where the squared error alone would make them soft.

The teacher supplies clean shapes. The originals supply the amount and kind of fine texture,
through the means of VGG16's features and a small discriminator on those features.
"""

from functools import partial
from itertools import islice

import torch
from torch import Tensor, nn
from torch.nn import functional

from foveate.evaluation.imagenet import resnet_features, vgg_features
from foveate.image.colour import YCBCR
from foveate.training.upscaler.replay import Minibatch
from foveate.upscalers.lista.module import bicubic

ORIGINAL_SHARE = 0.25  # of the pixels' target; the rest is the teacher's result
# Weights, beside the pixels' 1.
GRID, EXCESS, SHAPES, TEXTURE, ADVERSARY = 12, 10, 0.3, 0.3, 0.007
VGG_WINDOW, RESNET_WINDOW = 96, 152
VGG_STAGE_WEIGHTS = (0.1, 0.2, 0.35)
HEAD_START = 60  # steps that the discriminator learns for before it is heeded


class PerceptualLoss:
    """Each call also takes a step for the discriminator."""

    def __init__(self, device: torch.device) -> None:
        quick = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
        self.dtype, self.steps = torch.bfloat16 if quick else torch.float32, 0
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
        taught, original = (plain + part for part in batch.missing.chunk(2, 1))
        errors = (result - taught.lerp(original, ORIGINAL_SHARE)).abs().mean((2, 3))
        loss = errors[:, 0] + 0.5 * errors[:, 1:].sum(1)
        loss = loss + GRID * _periodic_part(result - taught, scale)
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
        pool = partial(functional.avg_pool2d, kernel_size=2)
        fake, real = (
            list(islice(vgg_features(x, pool, self.dtype), len(VGG_STAGE_WEIGHTS)))
            for x in self._windows(VGG_WINDOW, result, original)
        )
        loss = 0
        for ours, theirs, weight in zip(fake, real, VGG_STAGE_WEIGHTS, strict=True):
            a, b = ours.mean((2, 3)).float(), theirs.mean((2, 3)).float()
            sizes = a * a + b * b + 1e-2 * b.square().mean() + 1e-4
            loss = loss + TEXTURE * weight * ((a - b).square() / sizes).mean(1)
        self.adam.zero_grad()
        (self._surprise([x.detach() for x in fake], -1) + self._surprise(real, 1)).mean().backward()
        self.adam.step()
        self.steps += 1
        return loss + ADVERSARY * (self.steps > HEAD_START) * self._surprise(fake, 1)

    def _surprise(self, features: list[Tensor], label: int) -> Tensor:
        """The discriminator's cross-entropy for each picture, if it is real (1) or not (-1)."""
        with torch.autocast(
            features[0].device.type, enabled=self.dtype == torch.bfloat16, dtype=torch.bfloat16
        ):
            logits = [head(0.5 * x) for head, x in zip(self.heads, features[1:], strict=True)]
        return sum(functional.softplus(-label * each.float()).mean((1, 2, 3)) for each in logits)


def _periodic_part(error: Tensor, scale: int) -> Tensor:
    """Left alone, feature losses weave a grid that repeats with every input pixel."""
    phases = functional.pixel_unshuffle(error, scale).unflatten(1, (3, -1))
    phases = (phases - phases.mean(2, keepdim=True)).flatten(1, 2)
    return sum(functional.avg_pool2d(phases, side).abs().mean((1, 2, 3)) for side in (8, 24))


def _excess_grain(result: Tensor, original: Tensor) -> Tensor:
    """Fine detail beyond the original's. It counts most where the original is smooth."""

    def grain(picture: Tensor) -> Tensor:
        luma = picture[:, :1]
        fine = luma - functional.avg_pool2d(luma, 3, 1, 1, count_include_pad=False)
        return (functional.avg_pool2d(fine.square(), 8) + 1e-7).sqrt()

    true = grain(original)
    return ((grain(result) - true).relu() / (1 + 128 * true)).mean((1, 2, 3))
