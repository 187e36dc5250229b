"""The weights of the network that turns a coarse mask into alpha."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NamedTuple, Self

import numpy as np

from foveate.models.blocks import Shapes, checked_weights, unet_shapes
from foveate.models.file import BUNDLED, Arrays, read_model


class RefinerSize(NamedTuple):
    width: int  # of the head's codes
    channels: int  # of the finest level

    def shapes(self) -> Shapes:
        """Where the head has no codes to give, one of two learnt codes says what the prior is."""
        codes = {"mask_code": (self.width,), "matte_code": (self.width,)}
        return codes | unet_shapes(4, self.channels, self.width)


@dataclass(frozen=True, eq=False)
class RefinerModel:
    """The network in `foveate.matting.refiner`: float32 in memory, and float16 in its file."""

    KIND: ClassVar[str] = "refiner"

    weights: Arrays
    training: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", checked_weights(self.weights, self.size.shapes()))

    @property
    def size(self) -> RefinerSize:
        return RefinerSize(len(self.weights["mask_code"]), len(self.weights["merge.0.bias"]))

    def arrays(self) -> Arrays:
        return {name: array.astype(np.float16) for name, array in self.weights.items()}

    def settings(self) -> dict:
        return self.size._asdict()

    @classmethod
    def of(cls, arrays: Arrays, settings: dict, training: str) -> Self:
        return cls(arrays, training)


@cache
def bundled_refiner() -> RefinerModel:
    return read_model(BUNDLED / "refiner.safetensors", RefinerModel)
