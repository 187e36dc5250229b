"""What tells one class of subject from everything else."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import ClassVar, Self

import numpy as np

from foveate.errors import ModelError
from foveate.models.dictionaries import DictionaryModel, Patching
from foveate.models.file import BUNDLED, Arrays, as_stored, read_arrays, read_model

ANIMALS = ("cow", "horse", "sheep", "cat", "dog")
CLASSES = ("person", *ANIMALS)
PATCHING = Patching(scale=3, patch=6, overlap=4)  # 3x3 pixels of the input, around each pixel
DESCRIPTOR = 384
LONGEST_NAME, MOST_GROUPS, MOST_AXES, MOST_ATOMS = 100, 8, 128, 4096


@dataclass(frozen=True, eq=False)
class PatchDictionaries:
    """The exact solver's: coupled dictionaries of the object, and of its usual background."""

    figure: DictionaryModel
    ground: DictionaryModel

    def __post_init__(self) -> None:
        if any(part.patching != PATCHING or part.has_regions for part in vars(self).values()):
            raise ModelError("a class needs one dictionary a side, of 3x3 patches at x3")


@dataclass(frozen=True, eq=False)
class DescriptorDictionaries:
    """Dictionaries of DINOv2 descriptors, and a check that a figure they find is of the class."""

    basis: np.ndarray = field(repr=False)  # [384, axes]: the space that the atoms are in
    atoms: np.ndarray = field(repr=False)  # [groups, atoms, axes]: the object, then other things
    centre: np.ndarray = field(repr=False)  # [384]: the mean descriptor of things in general
    signature: np.ndarray = field(repr=False)  # [384]: a figure passes if it scores 1 against this

    def __post_init__(self) -> None:
        for name, array in vars(self).items():
            object.__setattr__(self, name, as_stored(name, np.asarray(array)))
        groups, atoms, axes = self.atoms.shape if self.atoms.ndim == 3 else (0, 0, 0)
        if not (2 <= groups <= MOST_GROUPS and 0 < atoms <= MOST_ATOMS and 0 < axes <= MOST_AXES):
            raise ModelError(f"the model's atoms cannot have shape {self.atoms.shape}")
        shapes = {"basis": (DESCRIPTOR, axes), "centre": (DESCRIPTOR,), "signature": (DESCRIPTOR,)}
        for name, shape in shapes.items():
            if (found := getattr(self, name).shape) != shape:
                raise ModelError(f"the model's {name} has shape {found}, not {shape}")


@dataclass(frozen=True, eq=False)
class ClassModel:
    KIND: ClassVar[str] = "class"

    name: str
    dictionaries: PatchDictionaries | DescriptorDictionaries
    training: str = ""  # where the training pictures came from

    def __post_init__(self) -> None:
        check_name(self.name)

    @property
    def solver(self) -> str:
        return "exact" if self.restorer else "unrolled"

    @property
    def restorer(self) -> DictionaryModel | None:
        """The object's own dictionary, which enlarges it x3."""
        parts = self.dictionaries
        return parts.figure if isinstance(parts, PatchDictionaries) else None

    @property
    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        """The atoms that code the object, and those that code its usual background."""
        parts = self.dictionaries
        if isinstance(parts, PatchDictionaries):
            return parts.figure.low[0], parts.ground.low[0]
        return parts.atoms[0], parts.atoms[1]

    def arrays(self) -> Arrays:
        parts = vars(self.dictionaries)
        if not self.restorer:
            return {name: array.astype(np.float16) for name, array in parts.items()}
        return {
            f"{side}_{name}": array
            for side, part in parts.items()
            for name, array in part.arrays().items()
        }

    def settings(self) -> dict:
        patching = self.restorer.settings() if self.restorer else {}
        return {"name": self.name, "solver": self.solver} | patching

    @classmethod
    def of(cls, arrays: Arrays, settings: dict, training: str) -> Self:
        if settings["solver"] == "unrolled":
            parts = (arrays[part.name] for part in fields(DescriptorDictionaries))
            return cls(settings["name"], DescriptorDictionaries(*parts), training)
        if settings["solver"] != "exact":
            raise ModelError(f"the model's solver is {settings['solver']!r}; upgrade Foveate")
        figure, ground = (
            DictionaryModel.of(
                {name: arrays[f"{side}_{name}"] for name in ("low", "high")}, settings, training
            )
            for side in ("figure", "ground")
        )
        return cls(settings["name"], PatchDictionaries(figure, ground), training)


def check_name(name: object) -> None:
    if not (isinstance(name, str) and name.strip() and name.isprintable()) or (
        len(name) > LONGEST_NAME
    ):
        raise ModelError(f"a class's name must be 1 to {LONGEST_NAME} printable characters")


@cache
def bundled_class(name: str) -> ClassModel:
    """One of CLASSES. Their terms are in the README beside them."""
    return read_model(BUNDLED / "classes" / f"{name}.safetensors", ClassModel)


@cache
def bundled_things() -> np.ndarray:
    """Typical descriptors of things and scenery in general, float32 [atoms, 384]."""
    arrays, _ = read_arrays(BUNDLED / "classes" / "things.safetensors", "things")
    return arrays["atoms"].astype(np.float32)
