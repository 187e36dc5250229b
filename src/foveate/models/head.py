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
    check_shapes,
    depth_of,
)
from foveate.models.file import BUNDLED, Arrays, read_model

DESCRIPTOR = 4 * 384  # values that describe a cell: all the stages, side by side
LEVELS = 3  # of the decoder, at a half, a quarter and an eighth of its picture's size
CELL = 2 ** (LEVELS + 1)  # pixels of that picture across one cell of the descriptors


class HeadSize(NamedTuple):
    width: int  # of the transformer
    depth: int  # its number of blocks
    channels: int  # of the decoder's finest level; each coarser one has twice as many

    def shapes(self) -> Shapes:
        shapes = {
            **affine_shapes("gather", self.width, DESCRIPTOR),
            **affine_shapes("local", self.width, self.width, 3, 3),
            **block_shapes(self.width, self.depth),
            **affine_shapes("norm", self.width),
            **affine_shapes("sketch", 16, self.width),
            **affine_shapes("logits", 4, self.channels),
        }
        sizes = [3, *(self.channels << level for level in range(LEVELS)), self.width]
        for level in range(LEVELS):
            finer, own, coarser = sizes[level : level + 3]
            shapes |= affine_shapes(f"merge.{level}", own, 4 * finer)
            shapes |= affine_shapes(f"split.{level}", 4 * own, coarser)
            for name in ("look", "first", "second"):
                shapes |= affine_shapes(f"{name}.{level}", own, own, 3, 3)
        return shapes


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
        check_shapes(self.weights, size.shapes())
        weights = {
            name: np.array(self.weights[name], np.float32, order="C") for name in size.shapes()
        }
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ModelError("its weights are not all finite")
        object.__setattr__(self, "weights", weights)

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
