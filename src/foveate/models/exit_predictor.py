"""The small network that predicts what each block of a picture would gain from more steps."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from foveate.errors import ModelError
from foveate.models.arrays import CONDITIONS, checked, loaded_response, stored_response

FEATURES, LAYERS = 16, 3
SKIPPED = -1  # the depth of a block that is left as bicubic made it
_PREFIX = "foresight."


@dataclass(frozen=True, eq=False, repr=False)
class ExitPredictor:
    """The arrays of the equations in `foveate.upscalers.lista.exits`, checked, as float32."""

    exits: np.ndarray  # the depths at which a block may stop, rising to the model's steps
    probes: np.ndarray  # [FEATURES, 3, 3]
    layers: np.ndarray  # [LAYERS, FEATURES, FEATURES, 3, 3]
    biases: np.ndarray  # [LAYERS, FEATURES]
    response: np.ndarray  # [LAYERS, FEATURES, CONDITIONS]

    def __post_init__(self) -> None:
        shapes = {
            "exits": (np.size(self.exits),),
            "probes": (FEATURES, 3, 3),
            "layers": (LAYERS, FEATURES, FEATURES, 3, 3),
            "biases": (LAYERS, FEATURES),
            "response": (LAYERS, FEATURES, CONDITIONS),
        }
        for name, shape in shapes.items():
            array = checked(_PREFIX + name, getattr(self, name), shape)
            object.__setattr__(self, name, array)
        exits = self.exits
        rising = 1 < len(exits) <= FEATURES and exits[0] >= SKIPPED and (np.diff(exits) > 0).all()
        if not rising or (exits % 1).any():
            raise ModelError(f"the model's exits are not 2 to {FEATURES} rising depths")

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {_PREFIX + field.name: getattr(self, field.name) for field in fields(self)}
        return arrays | {_PREFIX + "response": stored_response(self.response)}

    @classmethod
    def among(cls, arrays: dict[str, np.ndarray]) -> Self | None:
        if not any(name.startswith(_PREFIX) for name in arrays):
            return None
        weights = {field.name: arrays[_PREFIX + field.name] for field in fields(cls)}
        return cls(**weights | {"response": loaded_response(weights["response"])})
