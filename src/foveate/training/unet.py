"""`matting.unet` in PyTorch, and the descent that fits the networks which are built on it."""

from collections.abc import Callable, Mapping
from functools import partial
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.compute.workers import Workers
from foveate.models.blocks import UNET_LEVELS, Shapes
from foveate.training.muon import muon_direction
from foveate.training.precision import mixed_precision, quickest_dtype

Weights = Mapping[str, Any]

MUON_RATE, ADAM_RATE, WARM_UP_STEPS = 0.008, 2e-3, 15  # the rates fall evenly to zero
MOMENTUM, DECAY = 0.9, 0.05
_OUTPUTS = ("sketch", "logits")


def pixel_shuffle(x: Tensor) -> Tensor:
    return x.unflatten(3, (2, 2, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2)


def _pixel_unshuffle(x: Tensor) -> Tensor:
    """Each two by two pixels as one."""
    return x.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).transpose(2, 3).flatten(3)


def convolved(weights: Weights, name: str, x: Tensor) -> Tensor:
    """A 1x1 or 3x3 convolution of [batch, height, width, channels]."""
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    if weight.ndim == 2:
        return functional.linear(x, weight, bias)
    return functional.conv2d(x.permute(0, 3, 1, 2), weight, bias, padding=1).permute(0, 2, 3, 1)


def unet_logits(weights: Weights, pixels: Tensor, codes: Tensor) -> Tensor:
    """[batch, height, width], for pixels and codes with their channels last."""
    layer, skips, x = partial(convolved, weights), [pixels], codes
    for level in range(UNET_LEVELS):
        merged = layer(f"merge.{level}", _pixel_unshuffle(skips[-1])).relu()
        skips.append(layer(f"look.{level}", merged).relu())
    for level in reversed(range(UNET_LEVELS)):
        x = pixel_shuffle(layer(f"split.{level}", x)) + skips.pop()
        x = (x + layer(f"second.{level}", layer(f"first.{level}", x).relu())).relu()
    return pixel_shuffle(layer("logits", x))[..., 0].float()


def initial_weights(shapes: Shapes) -> dict[str, Tensor]:
    def initial(name: str, shape: tuple[int, ...]) -> Tensor:
        layer, part = name.split(".")[0], name.split(".")[-1]
        if len(shape) == 1:
            ends = {"weight": 1.0, "lambda1": 0.3, "bias": 0.0}
            return torch.full(shape, ends[part]) if part in ends else torch.randn(shape)
        gains = {"merge": 1.4, "look": 1, "first": 1.4, "second": 0.3, "sketch": 0.3, "logits": 0.1}
        weight = torch.randn(shape) * gains.get(layer, 0.6) / prod(shape[1:]) ** 0.5
        # Pixels that are split from one start alike, or the map would be chequered.
        copies = {"split": 4, "logits": 4, "sketch": 16}.get(layer, 1)
        return torch.cat([weight[: shape[0] // copies]] * copies)

    return {name: initial(name, shape).requires_grad_() for name, shape in shapes.items()}


def fitted(
    weights: Weights, loss_at: Callable[[int], Tensor], steps: int, workers: Workers
) -> dict[str, np.ndarray]:
    """Matrices take Muon's orthogonalised steps, and the rest Adam's."""
    momenta = {
        name: torch.zeros_like(weight)
        for name, weight in weights.items()
        if weight.ndim > 1 and not name.startswith(_OUTPUTS)
    }
    others = [weight for name, weight in weights.items() if name not in momenta]
    adam = torch.optim.Adam(others, betas=(0.9, 0.98), fused=True)
    for step in range(steps):
        with mixed_precision():
            loss = loss_at(step)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        rate_scale = min((step + 1) / WARM_UP_STEPS, 1) * (1 - step / steps)
        adam.param_groups[0]["lr"] = rate_scale * ADAM_RATE
        adam.step()
        for name, momentum in momenta.items():
            weight, rate = weights[name], rate_scale * MUON_RATE
            direction = muon_direction(
                weight.grad[None], momentum[None], MOMENTUM, quickest_dtype()
            )
            weight.detach().mul_(1 - rate * DECAY).sub_(direction[0], alpha=rate)
        for weight in weights.values():
            weight.grad = None
        workers.report((step + 1) / steps)
    return {name: weight.detach().numpy() for name, weight in weights.items()}
