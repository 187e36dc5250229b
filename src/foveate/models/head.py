"""The weights of the head that turns descriptors and pixels into a map of the salient subject."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NamedTuple, Self

import numpy as np

from foveate.errors import ModelError
from foveate.models.blocks import (
    HEAD_SIZE,
    Affine,
    Shapes,
    affine_shapes,
    block_shapes,
    checked_weights,
    depth_of,
    unet_shapes,
)
from foveate.models.file import BUNDLED, Arrays, read_model

DESCRIPTOR = 4 * 384  # values that describe a cell: all the stages, side by side


class HeadSize(NamedTuple):
    width: int  # of the transformer
    depth: int  # its number of blocks
    channels: int  # of the decoder's finest level; each coarser one has twice as many

    def shapes(self) -> Shapes:
        return {
            **affine_shapes("gather", self.width, DESCRIPTOR),
            **affine_shapes("local", self.width, self.width, 3, 3),
            **block_shapes(self.width, self.depth),
            **affine_shapes("norm", self.width),
            **affine_shapes("sketch", 16, self.width),
            **unet_shapes(3, self.channels, self.width),
        }


@dataclass(frozen=True, eq=False)
class HeadModel:
    """The network in `foveate.segmentation.head`: float32 in memory, and float16 in its file."""

    KIND: ClassVar[str] = "head"

    weights: Arrays
    training: str = ""

    def __post_init__(self) -> None:
        size = self.size
        if size.width % HEAD_SIZE or size.width < HEAD_SIZE or size.channels < 8:
            raise ModelError(f"needs a width in multiples of {HEAD_SIZE}, and 8 channels or more")
        object.__setattr__(self, "weights", checked_weights(self.weights, size.shapes()))

    @property
    def size(self) -> HeadSize:
        width, channels = len(self.weights["gather.bias"]), len(self.weights["merge.0.bias"])
        return HeadSize(width, depth_of(self.weights), channels)

    def layer(self, name: str) -> Affine:
        return Affine.named(self.weights, name)

    def arrays(self) -> Arrays:
        return {name: array.astype(np.float16) for name, array in self.weights.items()}

    def settings(self) -> dict:
        return self.size._asdict()

    @classmethod
    def of(cls, arrays: Arrays, settings: dict, training: str) -> Self:
        return cls(arrays, training)


@cache
def bundled_head() -> HeadModel:
    return read_model(BUNDLED / "head.safetensors", HeadModel)
