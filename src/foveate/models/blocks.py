"""The weights of transformer blocks, under the names in DINOv2's file, and of U-Nets."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from foveate.errors import ModelError

HEAD_SIZE = 64  # features in each head of attention
UNET_LEVELS = 3  # at a half, a quarter and an eighth of the picture's size

Shapes = dict[str, tuple[int, ...]]


class Affine(NamedTuple):
    """A layer's weight, [outputs, ...], and its bias, [outputs]."""

    weight: np.ndarray
    bias: np.ndarray

    @staticmethod
    def named(arrays: Mapping[str, np.ndarray], name: str) -> "Affine":
        return Affine(arrays[f"{name}.weight"], arrays[f"{name}.bias"])


class Block(NamedTuple):
    """x += attention_gain * mix(attention(first_norm(x))), and then
    x += feed_gain * narrow(gelu(widen(second_norm(x)))).
    """

    first_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    mix: Affine
    second_norm: Affine
    widen: Affine
    narrow: Affine
    attention_gain: np.ndarray
    feed_gain: np.ndarray


_GAINS = ("layer_scale1.lambda1", "layer_scale2.lambda1")
_LAYERS = {  # the shape of each weight, in widths
    "norm1": (1,),
    "attention.attention.query": (1, 1),
    "attention.attention.key": (1, 1),
    "attention.attention.value": (1, 1),
    "attention.output.dense": (1, 1),
    "norm2": (1,),
    "mlp.fc1": (4, 1),
    "mlp.fc2": (1, 4),
}


def affine_shapes(name: str, *shape: int) -> Shapes:
    return {f"{name}.weight": shape, f"{name}.bias": shape[:1]}


def block_shapes(width: int, depth: int) -> Shapes:
    shapes: Shapes = {}
    for i in range(depth):
        shapes |= {f"encoder.layer.{i}.{name}": (width,) for name in _GAINS}
        for name, shape in _LAYERS.items():
            shapes |= affine_shapes(f"encoder.layer.{i}.{name}", *(n * width for n in shape))
    return shapes


def unet_shapes(inputs: int, channels: int, width: int) -> Shapes:
    """Each level has twice the channels of the one before. `width` is that of a cell's code."""
    shapes = affine_shapes("logits", 4, channels)
    sizes = [inputs, *(channels << level for level in range(UNET_LEVELS)), width]
    for level in range(UNET_LEVELS):
        finer, own, coarser = sizes[level : level + 3]
        shapes |= affine_shapes(f"merge.{level}", own, 4 * finer)
        shapes |= affine_shapes(f"split.{level}", 4 * own, coarser)
        for name in ("look", "first", "second"):
            shapes |= affine_shapes(f"{name}.{level}", own, own, 3, 3)
    return shapes


def depth_of(arrays: Mapping[str, object]) -> int:
    return sum(name.endswith(_GAINS[0]) for name in arrays)


def blocks_in(arrays: Mapping[str, np.ndarray]) -> list[Block]:
    def block(prefix: str) -> Block:
        layers = [Affine.named(arrays, prefix + name) for name in _LAYERS]
        return Block._make(layers + [arrays[prefix + name] for name in _GAINS])

    return [block(f"encoder.layer.{i}.") for i in range(depth_of(arrays))]


def check_shapes(arrays: Mapping[str, np.ndarray], shapes: Shapes) -> None:
    """The kernels check no bounds, so nothing may reach them without this."""
    for name, shape in shapes.items():
        if name not in arrays:
            raise ModelError(f"the model has no {name}")
        if arrays[name].shape != shape:
            raise ModelError(f"its {name} has the shape {arrays[name].shape}, not {shape}")
