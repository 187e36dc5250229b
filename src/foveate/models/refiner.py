"""The weights of the network that turns a coarse mask into alpha."""

from functools import cache
from typing import ClassVar, NamedTuple

from foveate.models.blocks import Shapes, unet_shapes
from foveate.models.file import BUNDLED, read_model
from foveate.models.network import NetworkModel


class RefinerSize(NamedTuple):
    width: int  # of the head's codes
    channels: int  # of the finest level

    def shapes(self) -> Shapes:
        """Where the head has no codes to give, one of two learnt codes says what the prior is."""
        codes = {"mask_code": (self.width,), "matte_code": (self.width,)}
        return codes | unet_shapes(4, self.channels, self.width)


class RefinerModel(NetworkModel):
    """The network in `foveate.matting.refiner`."""

    KIND: ClassVar[str] = "refiner"

    @property
    def size(self) -> RefinerSize:
        return RefinerSize(len(self.weights["mask_code"]), len(self.weights["merge.0.bias"]))


@cache
def bundled_refiner() -> RefinerModel:
    return read_model(BUNDLED / "refiner.safetensors", RefinerModel)
