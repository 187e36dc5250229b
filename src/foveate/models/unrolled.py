"""The weights of the unrolled solver."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from foveate.errors import ModelError
from foveate.models.arrays import checked
from foveate.models.foresight import Foresight

ARRAYS = ("encoder", "inhibition", "thresholds", "response", "decoder")
OPTIONAL = {
    "intake": 0.5,
    "feedback": 0.0,
    "appetite": 1.0,
}  # and the value that each has if absent
MAX_SCALE = 8


def _absent() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class UnrolledModel:
    """The arrays of the equations in `foveate.upscaling.unrolled`, checked, as float32."""

    KIND: ClassVar[str] = "unrolled"

    encoder: np.ndarray = field(repr=False)  # [atoms, 3, 3, 3]
    inhibition: np.ndarray = field(repr=False)  # [steps, atoms, atoms, 3, 3]
    thresholds: np.ndarray = field(repr=False)  # [steps + 1, atoms]
    response: np.ndarray = field(repr=False)  # [steps + 1, atoms, 4]; given 3, the last is zero
    decoder: np.ndarray = field(repr=False)  # [3 scale^2, atoms, 3, 3]
    training: str = ""  # where the training pictures came from
    intake: np.ndarray = field(default_factory=_absent, repr=False)  # [steps, atoms]
    feedback: np.ndarray = field(default_factory=_absent, repr=False)  # [steps, atoms]
    appetite: np.ndarray = field(default_factory=_absent, repr=False)  # [1]
    foresight: Foresight | None = field(default=None, repr=False)  # without it, detail sets depth

    def __post_init__(self) -> None:
        atoms, steps, scale = self.atoms, self.steps, self.scale
        if atoms == 0 or atoms % 16:
            raise ModelError(f"the model has {atoms} atoms, which is not a multiple of 16")
        if not 2 <= scale <= MAX_SCALE:
            raise ModelError(f"the model's scale is {scale}, not 2 to {MAX_SCALE}")
        if np.shape(self.response) == (steps + 1, atoms, 3):
            object.__setattr__(self, "response", np.pad(self.response, ((0, 0), (0, 0), (0, 1))))
        shapes = {
            "encoder": (atoms, 3, 3, 3),
            "inhibition": (steps, atoms, atoms, 3, 3),
            "thresholds": (steps + 1, atoms),
            "response": (steps + 1, atoms, 4),
            "decoder": (3 * scale**2, atoms, 3, 3),
            "intake": (steps, atoms),
            "feedback": (steps, atoms),
            "appetite": (1,),
        }
        for name, shape in shapes.items():
            values = getattr(self, name)
            if name in OPTIONAL and not np.size(values):
                values = np.full(shape, OPTIONAL[name])
            object.__setattr__(self, name, checked(name, values, shape))
        if self.appetite[0] <= 0:
            raise ModelError("the model's appetite is not positive")
        if self.foresight and self.foresight.exits[-1] != steps:
            raise ModelError(f"the model's last exit is not after its {steps} steps")

    @property
    def atoms(self) -> int:
        return len(self.encoder)

    @property
    def steps(self) -> int:
        return len(self.inhibition)

    @property
    def scale(self) -> int:
        return math.isqrt(len(self.decoder) // 3)

    @property
    def format_version(self) -> int:
        """The earliest that can hold it. A reader of 1 would stop blocks at the wrong depths."""
        return 2 if self.foresight else 1

    @property
    def digest(self) -> str:
        """Equal for models with equal weights."""
        return hashlib.sha256(b"".join(map(np.ndarray.tobytes, self.arrays().values()))).hexdigest()

    def arrays(self) -> dict[str, np.ndarray]:
        """With the optional arrays, if they matter, and then with the response's fourth column.

        A release that knows nothing of them refuses that column, rather than misread the model.
        """
        arrays = {name: getattr(self, name) for name in ARRAYS}
        arrays |= self.foresight.arrays() if self.foresight else {}
        if self.response[..., 3].any() or any(
            (getattr(self, name) != value).any() for name, value in OPTIONAL.items()
        ):
            return arrays | {name: getattr(self, name) for name in OPTIONAL}
        return arrays | {"response": self.response[..., :3]}

    def settings(self) -> dict:
        return {"scale": self.scale, "atoms": self.atoms, "steps": self.steps}

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray], settings: dict, training: str) -> Self:
        names = (*ARRAYS, *OPTIONAL.keys() & arrays.keys())
        weights = {name: arrays[name] for name in names}
        return cls(**weights, training=training, foresight=Foresight.among(arrays))
