"""A model is one safetensors file that describes itself. `docs/model-format.md` is the contract."""

import json
import os
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from foveate.atomic import written_atomically
from foveate.errors import ModelError
from foveate.models.unrolled import ARRAYS, UnrolledModel

FORMAT_VERSION = 1
BUNDLED_SCALES = (2, 3, 4)


def _settings(model: UnrolledModel) -> dict[str, int]:
    return {"scale": model.scale, "atoms": model.atoms, "steps": model.steps}


def save_model(
    model: UnrolledModel, path: str | os.PathLike[str], *, overwrite: bool = False
) -> None:
    """Write the model atomically. An existing file is replaced only with `overwrite`."""
    metadata = {
        "format": "foveate",
        "format_version": str(FORMAT_VERSION),
        "kind": "unrolled",
        "settings": json.dumps(_settings(model)),
        "training": model.training,
    }
    with written_atomically(Path(path), overwrite=overwrite) as file:
        file.write(save({name: getattr(model, name) for name in ARRAYS}, metadata))


def load_model(path: str | os.PathLike[str]) -> UnrolledModel:
    """Read and check a model file. Nothing in it is executed."""
    if not Path(path).is_file():
        raise ModelError(f"{path}: no such model file")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            _check_kind(metadata)
            arrays = {name: file.get_tensor(name) for name in ARRAYS}
        model = UnrolledModel(**arrays, training=metadata.get("training", ""))
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except (SafetensorError, OSError, TypeError) as error:
        raise ModelError(f"{path}: not a readable Foveate model ({error})") from error
    return model


def _check_kind(metadata: dict[str, str]) -> None:
    version, kind = metadata.get("format_version"), metadata.get("kind")
    if metadata.get("format") != "foveate":
        raise ModelError("a safetensors file, but not a Foveate model")
    if version != str(FORMAT_VERSION):
        raise ModelError(
            f"its format version is {version!r}, not {FORMAT_VERSION}; upgrade Foveate"
        )
    if kind != "unrolled":
        raise ModelError(f"a model of kind {kind!r}, which this Foveate cannot upscale with")


@cache
def bundled_model(scale: int) -> UnrolledModel:
    """The model that ships with Foveate for a scale of 2, 3 or 4."""
    return load_model(Path(__file__).parent / "bundled" / f"x{scale}.safetensors")
