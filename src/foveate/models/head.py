"""The weights of the head that turns descriptors and pixels into a map of the salient subject."""

from functools import cache
from typing import ClassVar, NamedTuple

from foveate.errors import ModelError
from foveate.models.blocks import (
    HEAD_SIZE,
    Affine,
    Shapes,
    affine_shapes,
    block_shapes,
    depth_of,
    unet_shapes,
)
from foveate.models.file import BUNDLED, read_model
from foveate.models.network import NetworkModel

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


class HeadModel(NetworkModel):
    """The network in `foveate.segmentation.head`."""

    KIND: ClassVar[str] = "head"

    def __post_init__(self) -> None:
        size = self.size
        if size.width % HEAD_SIZE or size.width < HEAD_SIZE or size.channels < 8:
            raise ModelError(f"needs a width in multiples of {HEAD_SIZE}, and 8 channels or more")
        super().__post_init__()

    @property
    def size(self) -> HeadSize:
        width, channels = len(self.weights["gather.bias"]), len(self.weights["merge.0.bias"])
        return HeadSize(width, depth_of(self.weights), channels)

    def layer(self, name: str) -> Affine:
        return Affine.named(self.weights, name)


@cache
def bundled_head() -> HeadModel:
    return read_model(BUNDLED / "head.safetensors", HeadModel)
