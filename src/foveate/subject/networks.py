"""The backbone and the head in PyTorch, for training. Pictures are [batch, height, width, 3]."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.models.blocks import HEAD_SIZE, Affine, blocks_in
from foveate.models.head import CELL, LEVELS
from foveate.subject._transformer import EPSILON
from foveate.subject.backbone import PATCH, Backbone
from foveate.subject.descriptors import stage_ends


def _normalised(x: Tensor, layer: Any) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], *layer, EPSILON)


def _through(x: Tensor, block: Any) -> Tensor:
    standard = _normalised(x, block.first_norm)
    heads = (
        functional.linear(standard, *layer).unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2)
        for layer in (block.query, block.key, block.value)
    )
    attended = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
    x = torch.addcmul(x, block.attention_gain, functional.linear(attended, *block.mix))
    hidden = functional.gelu(functional.linear(_normalised(x, block.second_norm), *block.widen))
    return torch.addcmul(x, block.feed_gain, functional.linear(hidden, *block.narrow))


class Describer:
    """`describe` for a batch, from standardised pictures with CELL pixels to a cell."""

    def __init__(self, backbone: Backbone, device: torch.device) -> None:
        self.backbone, self.device = backbone, device
        self.dtype = torch.float16 if device.type == "cuda" else torch.float32
        self.blocks = [self._placed(block) for block in backbone.blocks]
        self.projection, self.norm = self._placed(backbone.projection), self._placed(backbone.norm)
        self.summary = self._placed(backbone.summary)
        self.positions: dict[tuple[int, int], Tensor] = {}

    def _placed(self, part: Any) -> Any:
        if isinstance(part, np.ndarray):
            return torch.tensor(part).to(self.device, self.dtype)
        return part._make(map(self._placed, part))

    def __call__(self, pictures: Tensor) -> Tensor:
        """[batch, rows, columns, DESCRIPTOR]."""
        shape = rows, columns = pictures.shape[1] // CELL, pictures.shape[2] // CELL
        if shape not in self.positions:
            self.positions[shape] = self._placed(self.backbone.positions_for(*shape))
        size = (rows * PATCH, columns * PATCH)
        pixels = functional.interpolate(pictures.permute(0, 3, 1, 2), size, mode="bicubic")
        x = functional.conv2d(pixels.to(self.dtype), *self.projection, stride=PATCH)
        x = x.flatten(2).mT + self.positions[shape]
        states = [torch.cat([x, self.summary.expand(len(x), 1, -1)], 1)]
        for block in self.blocks:
            states.append(_through(states[-1], block))
        stages = [_normalised(states[end], self.norm) for end in stage_ends(len(self.blocks))]
        return torch.cat(stages, 2)[:, :-1].unflatten(1, shape)


def _merged(x: Tensor) -> Tensor:
    """Each two by two pixels as one."""
    return x.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).transpose(2, 3).flatten(3)


def _split(x: Tensor) -> Tensor:
    return x.unflatten(3, (2, 2, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2)


def head_logits(weights: Mapping[str, Tensor], pictures: Tensor, descriptors: Tensor) -> Tensor:
    """[batch, height, width], as `foveate.subject.salient` computes them."""

    def linear(name: str, x: Tensor) -> Tensor:
        return functional.linear(x, *Affine.named(weights, name))

    def convolved(name: str, x: Tensor) -> Tensor:
        planes = functional.conv2d(x.permute(0, 3, 1, 2), *Affine.named(weights, name), padding=1)
        return planes.permute(0, 2, 3, 1)

    looks = [pictures]
    for level in range(LEVELS):
        x = linear(f"merge.{level}", _merged(looks[-1])).relu()
        looks.append(convolved(f"look.{level}", x).relu())
    x = linear("gather", descriptors.flatten(1, 2)).float()
    for block in blocks_in(weights):
        x = _through(x, block)
    x = _normalised(x, Affine.named(weights, "norm")).unflatten(1, descriptors.shape[1:3])
    for level in reversed(range(LEVELS)):
        x = _split(linear(f"split.{level}", x)) + looks.pop()
        x = (x + convolved(f"second.{level}", convolved(f"first.{level}", x).relu())).relu()
    return _split(linear("logits", x))[..., 0]
