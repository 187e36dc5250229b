"""The network of `head` in PyTorch, for training. Pictures are [batch, height, width, 3]."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from foveate.models.blocks import HEAD_SIZE, Affine, blocks_in
from foveate.models.head import LEVELS
from foveate.segmentation.dinov2._transformer import EPSILON

HeadWeights = Mapping[str, Any]


def _normalised(x: Tensor, layer: Any) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], layer.weight, layer.bias, EPSILON)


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


def _pixel_unshuffle(x: Tensor) -> Tensor:
    """Each two by two pixels as one."""
    return x.unflatten(2, (-1, 2)).unflatten(1, (-1, 2)).transpose(2, 3).flatten(3)


def _pixel_shuffle(x: Tensor) -> Tensor:
    return x.unflatten(3, (2, 2, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2)


def _layer(weights: HeadWeights, name: str, x: Tensor) -> Tensor:
    """A 1x1 or 3x3 convolution of [batch, height, width, channels]."""
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    if weight.ndim == 2:
        return functional.linear(x, weight, bias)
    return functional.conv2d(x.permute(0, 3, 1, 2), weight, bias, padding=1).permute(0, 2, 3, 1)


def cell_codes(weights: HeadWeights, descriptors: Tensor) -> Tensor:
    """[batch, rows, columns, width]: what the head makes of each cell."""
    x = _layer(weights, "gather", descriptors)
    tokens = (x + _layer(weights, "local", x.relu())).flatten(1, 2)
    for block in blocks_in(weights):
        tokens = _through(tokens, block)
    return _normalised(tokens, Affine.named(weights, "norm")).view(x.shape)


def coarse_logits(weights: HeadWeights, codes: Tensor) -> Tensor:
    """Logits from the codes alone, four by four to a cell."""
    return _pixel_shuffle(_pixel_shuffle(_layer(weights, "sketch", codes)))[..., 0]


def fine_logits(weights: HeadWeights, codes: Tensor, pictures: Tensor) -> Tensor:
    """The logits of each pixel, [batch, height, width]. Any window of whole cells will do."""
    layer, skips, x = partial(_layer, weights), [pictures], codes
    for level in range(LEVELS):
        merged = layer(f"merge.{level}", _pixel_unshuffle(skips[-1])).relu()
        skips.append(layer(f"look.{level}", merged).relu())
    for level in reversed(range(LEVELS)):
        x = _pixel_shuffle(layer(f"split.{level}", x)) + skips.pop()
        x = (x + layer(f"second.{level}", layer(f"first.{level}", x).relu())).relu()
    coarse = functional.interpolate(
        coarse_logits(weights, codes)[:, None], scale_factor=4, mode="bilinear"
    )
    return coarse[:, 0] + _pixel_shuffle(layer("logits", x))[..., 0]
