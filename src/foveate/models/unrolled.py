"""The weights of the unrolled solver."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from foveate.errors import ModelError

ARRAYS = ("encoder", "inhibition", "thresholds", "response", "decoder")
MAX_SCALE = 8


@dataclass(frozen=True, eq=False)
class UnrolledModel:
    """The arrays of the equations in `foveate.upscaling.unrolled`, checked, as float32."""

    KIND: ClassVar[str] = "unrolled"

    encoder: np.ndarray = field(repr=False)  # [atoms, 3, 3, 3]
    inhibition: np.ndarray = field(repr=False)  # [steps, atoms, atoms, 3, 3]
    thresholds: np.ndarray = field(repr=False)  # [steps + 1, atoms]
    response: np.ndarray = field(repr=False)  # [steps + 1, atoms, 3]
    decoder: np.ndarray = field(repr=False)  # [3 scale^2, atoms, 3, 3]
    training: str = ""  # where the training pictures came from

    def __post_init__(self) -> None:
        for name in ARRAYS:
            array = np.array(getattr(self, name), np.float32, order="C", ndmin=1)
            array.flags.writeable = False  # the solver keeps filters that it derives from them
            object.__setattr__(self, name, array)
        atoms, steps, scale = self.atoms, self.steps, self.scale
        if atoms == 0 or atoms % 16:
            raise ModelError(f"the model has {atoms} atoms, which is not a multiple of 16")
        if not 2 <= scale <= MAX_SCALE:
            raise ModelError(f"the model's scale is {scale}, not 2 to {MAX_SCALE}")
        shapes = (
            (atoms, 3, 3, 3),
            (steps, atoms, atoms, 3, 3),
            (steps + 1, atoms),
            (steps + 1, atoms, 3),
            (3 * scale**2, atoms, 3, 3),
        )
        for name, shape in zip(ARRAYS, shapes, strict=True):
            array = getattr(self, name)
            if array.shape != shape:
                raise ModelError(f"the model's {name} has shape {array.shape}, not {shape}")
            if not np.isfinite(array).all():
                raise ModelError(f"the model's {name} holds values that are not finite")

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
    def digest(self) -> str:
        """Equal for models with equal weights."""
        return hashlib.sha256(
            b"".join(getattr(self, name).tobytes() for name in ARRAYS)
        ).hexdigest()

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in ARRAYS}

    def settings(self) -> dict:
        return {"scale": self.scale, "atoms": self.atoms, "steps": self.steps}

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray], settings: dict, training: str) -> Self:
        return cls(**{name: arrays[name] for name in ARRAYS}, training=training)
