"""A model is one safetensors file that describes itself, as `docs/reference` specifies."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Protocol, Self, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from foveate.errors import ModelError, naming
from foveate.io.atomic import written_atomically

FORMAT_VERSIONS = ("1", "2")
BUNDLED = Path(__file__).parent / "bundled"

Arrays = dict[str, np.ndarray]


class Storable(Protocol):
    """A model that can be kept in a file. `of` raises ModelError if the parts do not fit."""

    KIND: ClassVar[str]

    @property
    def training(self) -> str: ...
    def arrays(self) -> Arrays: ...
    def settings(self) -> dict: ...
    @classmethod
    def of(cls, arrays: Arrays, settings: dict, training: str) -> Self: ...


Model = TypeVar("Model", bound=Storable)


def as_stored(name: str, array: np.ndarray) -> np.ndarray:
    """Float32, rounded as the file will hold it, so that a model does the same once it is saved."""
    if not (abs(array) <= np.finfo(np.float16).max).all():
        raise ModelError(f"the model's {name} holds values that are huge or not finite")
    return array.astype(np.float16).astype(np.float32)


def write_arrays(
    path: Path,
    kind: str,
    arrays: Arrays,
    settings: dict,
    training: str,
    *,
    overwrite: bool,
    version: int = 1,
) -> None:
    metadata = {
        "format": "foveate",
        "format_version": str(version),
        "kind": kind,
        "settings": json.dumps(settings),
        "training": training,
    }
    with written_atomically(path, overwrite=overwrite) as file:
        file.write(
            save(
                {name: np.require(array, requirements="C") for name, array in arrays.items()},
                metadata,
            )
        )


def read_arrays(path: Path, *kinds: str) -> tuple[Arrays, dict[str, str]]:
    """The arrays and metadata of a file of one of these kinds. Nothing in it is executed."""
    if not os.path.isfile(path):
        raise ModelError("no such model file")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_kind(metadata, kinds)
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, metadata
    except (SafetensorError, OSError, TypeError) as error:
        raise ModelError(f"not a readable Foveate model ({error})") from error


def is_model_file(path: Path) -> bool:
    """Whether it starts as a safetensors file does: a length, and then JSON."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(10)[4:] == b'\0\0\0\0{"'
    return False


def _check_kind(metadata: dict[str, str], wanted: tuple[str, ...]) -> None:
    version, kind = metadata.get("format_version"), metadata.get("kind")
    if metadata.get("format") != "foveate":
        raise ModelError(
            "a safetensors file, but not a Foveate model; export other upscalers to ONNX"
        )
    if version not in FORMAT_VERSIONS:
        known = " or ".join(FORMAT_VERSIONS)
        raise ModelError(f"its format version is {version!r}, not {known}; upgrade Foveate")
    if kind not in wanted:
        needed = " or ".join(map(repr, wanted))
        raise ModelError(f"is of kind {kind!r}, where one of kind {needed} is needed")


def write_model(model: Storable, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write the model atomically. An existing file is replaced only with `overwrite`."""
    write_arrays(
        Path(path),
        model.KIND,
        model.arrays(),
        model.settings(),
        model.training,
        overwrite=overwrite,
        version=getattr(model, "format_version", 1),
    )


def read_model(path: str | os.PathLike[str], *classes: type[Model]) -> Model:
    """Read and check a model file of one of these classes."""
    by_kind = {kind.KIND: kind for kind in classes}
    with naming(path):
        arrays, metadata = read_arrays(Path(path), *by_kind)
        try:
            settings = json.loads(metadata.get("settings", "{}"))
            return by_kind[metadata["kind"]].of(arrays, settings, metadata.get("training", ""))
        except ModelError:
            raise
        except KeyError as error:
            raise ModelError(f"the model has no {error.args[0]}") from error
        except (ValueError, TypeError, IndexError) as error:
            raise ModelError(f"the model's parts do not fit together ({error})") from error


def model_digest(model: Storable) -> str:
    """Equal for models with equal weights and settings."""
    digest = hashlib.sha256(json.dumps(model.settings(), sort_keys=True).encode())
    for _, array in sorted(model.arrays().items()):
        digest.update(array.tobytes())
    return digest.hexdigest()
