"""The network of `head` in PyTorch, for training. Pictures are [batch, height, width, 3]."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from foveate.models.blocks import HEAD_SIZE, Affine, blocks_in
from foveate.segmentation.dinov2._transformer import EPSILON
from foveate.training.unet import Weights, convolved, pixel_shuffle, unet_logits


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


def cell_codes(weights: Weights, descriptors: Tensor) -> Tensor:
    """[batch, rows, columns, width]: what the head makes of each cell."""
    x = convolved(weights, "gather", descriptors)
    tokens = (x + convolved(weights, "local", x.relu())).flatten(1, 2)
    for block in blocks_in(weights):
        tokens = _through(tokens, block)
    return _normalised(tokens, Affine.named(weights, "norm")).view(x.shape)


def coarse_logits(weights: Weights, codes: Tensor) -> Tensor:
    """Logits from the codes alone, four by four to a cell."""
    return pixel_shuffle(pixel_shuffle(convolved(weights, "sketch", codes)))[..., 0].float()


def fine_logits(weights: Weights, codes: Tensor, pictures: Tensor) -> Tensor:
    """The logits of each pixel, [batch, height, width]. Any window of whole cells will do."""
    coarse = functional.interpolate(
        coarse_logits(weights, codes)[:, None], scale_factor=4, mode="bilinear"
    )
    return coarse[:, 0] + unet_logits(weights, pictures, codes)
