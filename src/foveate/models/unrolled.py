"""The weights of the unrolled solver."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from foveate.errors import ModelError
from foveate.models.arrays import CONDITIONS, checked, loaded_response, stored_response
from foveate.models.exit_predictor import ExitPredictor

REQUIRED = ("encoder", "inhibition", "thresholds", "response", "decoder")
OPTIONAL = {"intake": 0.5, "feedback": 0.0, "compute_budget": 1.0}  # each one's value if absent
_STORED_NAMES = {"compute_budget": "appetite"}
MAX_SCALE = 8


def _cosines(length: int) -> np.ndarray:
    """The matrix of the orthonormal discrete cosine transform."""
    rows = np.cos(np.outer(np.arange(length), np.arange(length) + 0.5) * np.pi / length)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def _absent() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class UnrolledModel:
    """The arrays of the equations in `foveate.upscalers.lista.solver`, checked, as float32."""

    KIND: ClassVar[str] = "unrolled"

    encoder: np.ndarray = field(repr=False)  # [atoms, 3, 3, 3]
    inhibition: np.ndarray = field(repr=False)  # [steps, atoms, atoms, 3, 3]
    thresholds: np.ndarray = field(repr=False)  # [steps + 1, atoms]
    response: np.ndarray = field(repr=False)  # [steps + 1, atoms, CONDITIONS]
    decoder: np.ndarray = field(repr=False)  # [3 scale^2, atoms, 3, 3]
    training: str = ""  # where the training pictures came from
    intake: np.ndarray = field(default_factory=_absent, repr=False)  # [steps, atoms]
    feedback: np.ndarray = field(default_factory=_absent, repr=False)  # [steps, atoms]
    compute_budget: np.ndarray = field(default_factory=_absent, repr=False)  # [1]
    exit_predictor: ExitPredictor | None = field(
        default=None, repr=False
    )  # without it, detail sets depth

    def __post_init__(self) -> None:
        atoms, steps, scale = self.atoms, self.steps, self.scale
        if atoms == 0 or atoms % 16:
            raise ModelError(f"the model has {atoms} atoms, which is not a multiple of 16")
        if not 2 <= scale <= MAX_SCALE:
            raise ModelError(f"the model's scale is {scale}, not 2 to {MAX_SCALE}")
        shapes = {
            "encoder": (atoms, 3, 3, 3),
            "inhibition": (steps, atoms, atoms, 3, 3),
            "thresholds": (steps + 1, atoms),
            "response": (steps + 1, atoms, CONDITIONS),
            "decoder": (3 * scale**2, atoms, 3, 3),
            "intake": (steps, atoms),
            "feedback": (steps, atoms),
            "compute_budget": (1,),
        }
        for name, shape in shapes.items():
            values = getattr(self, name)
            if name in OPTIONAL and not np.size(values):
                values = np.full(shape, OPTIONAL[name])
            object.__setattr__(self, name, checked(name, values, shape))
        if self.compute_budget[0] <= 0:
            raise ModelError("the model's appetite (its compute budget) is not positive")
        if self.exit_predictor and self.exit_predictor.exits[-1] != steps:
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
        return 2 if self.exit_predictor else 1

    def reduced_to(self, scale: int) -> Self:
        """For a smaller scale. The decoder is linear, so reducing its atoms reduces the result.

        The square that each input pixel becomes keeps the lowest terms of its cosine transform.
        """
        if scale == self.scale:
            return self
        reduction = _cosines(scale).T @ _cosines(self.scale)[:scale] * (scale / self.scale) ** 0.5
        atoms = self.decoder.reshape(3, self.scale, self.scale, -1)
        decoder = np.einsum("iy,jx,pyxn->pijn", reduction, reduction, atoms)
        return replace(self, decoder=decoder.reshape(-1, *self.decoder.shape[1:]))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            _STORED_NAMES.get(name, name): getattr(self, name) for name in (*REQUIRED, *OPTIONAL)
        }
        arrays |= self.exit_predictor.arrays() if self.exit_predictor else {}
        return arrays | {"response": stored_response(self.response)}

    def settings(self) -> dict:
        return {"scale": self.scale, "atoms": self.atoms, "steps": self.steps}

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray], settings: dict, training: str) -> Self:
        weights = {name: arrays[name] for name in REQUIRED}
        weights |= {name: arrays.get(_STORED_NAMES.get(name, name), _absent()) for name in OPTIONAL}
        weights["response"] = loaded_response(arrays["response"])
        return cls(**weights, training=training, exit_predictor=ExitPredictor.among(arrays))
