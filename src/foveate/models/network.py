"""What the head and the refiner share: named weights, whose shapes follow from a few sizes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foveate.errors import ModelError
from foveate.models.blocks import check_shapes
from foveate.models.file import Arrays


@dataclass(frozen=True, eq=False)
class NetworkModel:
    """Float32 in memory, and float16 in its file."""

    weights: Arrays
    training: str = ""

    def __post_init__(self) -> None:
        check_shapes(self.weights, shapes := self.size.shapes())
        weights = {name: np.array(self.weights[name], np.float32, order="C") for name in shapes}
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ModelError("its weights are not all finite")
        object.__setattr__(self, "weights", weights)

    @property
    def size(self) -> Any:
        """A named tuple, whose `shapes()` are those of the weights."""
        raise NotImplementedError

    def arrays(self) -> Arrays:
        return {name: array.astype(np.float16) for name, array in self.weights.items()}

    def settings(self) -> dict:
        return self.size._asdict()

    @classmethod
    def of(cls, arrays: Arrays, settings: dict, training: str) -> Self:
        return cls(arrays, training)
