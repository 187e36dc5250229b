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
    from foveate.api import analyse, cutout, find_subject, matte, upscale, upscale_file
    from foveate.io.limits import Limits
    from foveate.models import load_model, save_model
    from foveate.options import Options
    from foveate.options.effect import Effect
    from foveate.options.output import Output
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
    "Effect": "options.effect",
    "Limits": "io.limits",
    "Options": "options",
    "Output": "options.output",
    "Plan": "pipeline.plan",
    "analyse": "api",
    "cutout": "api",
    "find_subject": "api",
    "load_model": "models",
    "matte": "api",
    "save_model": "models",
    "upscale": "api",
    "upscale_file": "api",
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
