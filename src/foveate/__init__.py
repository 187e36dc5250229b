"""Foveate: a fast, faithful photo upscaler that spends its work where people look."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from foveate.errors import (
    FoveateError,
    ModelError,
    NoSubjectError,
    OptionError,
    OutputError,
    PictureError,
)

if TYPE_CHECKING:
    from foveate import sparse
    from foveate.models import load_model, save_model
    from foveate.pictures.limits import Limits
    from foveate.pipeline.analysis import analyse
    from foveate.pipeline.effect import Effect
    from foveate.pipeline.files import upscale_file
    from foveate.pipeline.in_memory import cutout, find_subject, matte, upscale
    from foveate.pipeline.options import Options
    from foveate.pipeline.output import Output
    from foveate.pipeline.plan import Plan

__all__ = [
    "Effect",
    "FoveateError",
    "Limits",
    "ModelError",
    "NoSubjectError",
    "OptionError",
    "Options",
    "Output",
    "OutputError",
    "PictureError",
    "Plan",
    "analyse",
    "cutout",
    "find_subject",
    "load_model",
    "matte",
    "save_model",
    "sparse",
    "upscale",
    "upscale_file",
]

# Imported on first use, so that `foveate --help` does not wait for numba.
_HOMES = {
    "Effect": "pipeline.effect",
    "Limits": "pictures.limits",
    "Options": "pipeline.options",
    "Output": "pipeline.output",
    "Plan": "pipeline.plan",
    "analyse": "pipeline.analysis",
    "cutout": "pipeline.in_memory",
    "find_subject": "pipeline.in_memory",
    "load_model": "models",
    "matte": "pipeline.in_memory",
    "save_model": "models",
    "upscale": "pipeline.in_memory",
    "upscale_file": "pipeline.files",
}


def __getattr__(name: str) -> Any:
    if name == "sparse":
        return import_module("foveate.sparse")
    if name not in _HOMES:
        raise AttributeError(f"module 'foveate' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"foveate.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
