"""The coupled dictionaries of the exact solver."""

from dataclasses import asdict, dataclass, field, replace
from enum import IntEnum
from functools import cache
from typing import ClassVar, Self

import numpy as np

from foveate.errors import ModelError, OptionError
from foveate.models.file import BUNDLED, Arrays, as_stored, read_model
from foveate.models.unrolled import MAX_SCALE

MOST_ATOMS, LARGEST_PATCH = 4096, 16
LEAST_PENALTY = 0.01


class Region(IntEnum):
    """Each has a dictionary of its own. Where they overlap, the highest counts."""

    GENERAL = 0
    SALIENT = 1
    EDGE = 2


@dataclass(frozen=True)
class Patching:
    """How a picture is cut up. `patch` and `overlap` are pixels of the input enlarged twice."""

    scale: int
    patch: int
    overlap: int

    def __post_init__(self) -> None:
        if any(type(value) is not int for value in (self.scale, self.patch, self.overlap)):
            raise OptionError("the scale, patch and overlap must be whole numbers")
        if not 2 <= self.scale <= MAX_SCALE:
            raise OptionError(f"the scale is {self.scale}, not 2 to {MAX_SCALE}")
        if not 2 <= self.patch <= LARGEST_PATCH:
            raise OptionError(f"the patch is {self.patch} pixels, not 2 to {LARGEST_PATCH}")
        if not 0 <= self.overlap < self.patch:
            raise OptionError(f"the overlap is {self.overlap} pixels, not 0 to {self.patch - 1}")
        if self.scale % 2 and (self.patch % 2 or self.overlap % 2):
            raise OptionError(f"at x{self.scale} the patch and the overlap must be even")

    @staticmethod
    def usual(scale: int, patch: int | None = None, overlap: int | None = None) -> "Patching":
        """By default, patches of 5 (at odd scales, 6) that overlap as far as they can."""
        least_stride = 1 + scale % 2
        patch = 4 + least_stride if patch is None else patch
        return Patching(scale, patch, patch - least_stride if overlap is None else overlap)

    @property
    def stride(self) -> int:
        return self.patch - self.overlap

    @property
    def side(self) -> int:
        """Of a patch in the result."""
        return self.patch * self.scale // 2


@dataclass(frozen=True, eq=False)
class DictionaryModel:
    """One pair of dictionaries for each Region, or the general pair alone."""

    KIND: ClassVar[str] = "dictionaries"

    patching: Patching
    low: np.ndarray = field(repr=False)  # [1 or 3, atoms, 4 patch^2]
    high: np.ndarray = field(repr=False)  # [1 or 3, atoms, side^2]
    penalty: float = 0.2
    contrast: float = 1.2  # of a restored patch, over that of the bicubic one
    training: str = ""  # where the training pictures came from

    def __post_init__(self) -> None:
        shape = np.shape(self.low)[:2]
        if len(shape) < 2 or shape[0] not in (1, len(Region)) or not 1 <= shape[1] <= MOST_ATOMS:
            raise ModelError(f"the model must have 1 or 3 dictionaries of 1 to {MOST_ATOMS} atoms")
        for name, values in ("low", 4 * self.patching.patch**2), ("high", self.patching.side**2):
            array, wanted = np.asarray(getattr(self, name)), (*shape, values)
            if array.shape != wanted:
                raise ModelError(f"the model's {name} has shape {array.shape}, not {wanted}")
            array = np.ascontiguousarray(as_stored(name, array))
            array.flags.writeable = False  # the solver keeps what it derives from them
            object.__setattr__(self, name, array)
        if not (LEAST_PENALTY <= self.penalty <= 1 and 0 < self.contrast <= 4):
            raise ModelError(
                f"the model's penalty must be {LEAST_PENALTY} to 1, and its contrast 0 to 4"
            )

    @property
    def scale(self) -> int:
        return self.patching.scale

    @property
    def atoms(self) -> int:
        return self.low.shape[1]

    @property
    def has_regions(self) -> bool:
        return len(self.low) > 1

    def general_only(self) -> Self:
        """ScSR, the baseline."""
        return replace(self, low=self.low[:1], high=self.high[:1])

    def arrays(self) -> Arrays:
        return {"low": self.low.astype(np.float16), "high": self.high.astype(np.float16)}

    def settings(self) -> dict:
        return asdict(self.patching) | {"penalty": self.penalty, "contrast": self.contrast}

    @classmethod
    def of(cls, arrays: Arrays, settings: dict, training: str) -> Self:
        patching = Patching(settings["scale"], settings["patch"], settings["overlap"])
        penalty, contrast = float(settings["penalty"]), float(settings["contrast"])
        return cls(patching, arrays["low"], arrays["high"], penalty, contrast, training)


@cache
def bundled_dictionaries(scale: int) -> DictionaryModel:
    """The general, saliency and edge dictionaries for a scale of 2, 3 or 4."""
    return read_model(BUNDLED / f"dictionaries-x{scale}.safetensors", DictionaryModel)
