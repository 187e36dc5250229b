"""The model file, and the models that ship with Foveate."""

from foveate.models.file import (
    BUNDLED_SCALES,
    FORMAT_VERSION,
    bundled_model,
    load_model,
    save_model,
)
from foveate.models.unrolled import UnrolledModel

__all__ = [
    "BUNDLED_SCALES",
    "FORMAT_VERSION",
    "UnrolledModel",
    "bundled_model",
    "load_model",
    "save_model",
]
