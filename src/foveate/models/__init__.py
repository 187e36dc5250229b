"""The model file, and the models that ship with Foveate."""

import os
from typing import Any

from foveate.models.estimator import EstimatorModel
from foveate.models.file import read_model
from foveate.models.file import write_model as save_model
from foveate.models.unrolled import UnrolledModel
from foveate.models.upscalers import (
    BUNDLED_SCALES,
    BUNDLED_STYLES,
    bundled_estimator,
    bundled_model,
)

__all__ = [
    "BUNDLED_SCALES",
    "BUNDLED_STYLES",
    "EstimatorModel",
    "UnrolledModel",
    "bundled_estimator",
    "bundled_model",
    "load_model",
    "read_model",
    "save_model",
]


def load_model(path: str | os.PathLike[str]) -> Any:
    """Read and check the file of an upscaler, for either solver, or of a class of subject."""
    from foveate.models.classes import ClassModel
    from foveate.models.dictionaries import DictionaryModel

    return read_model(path, UnrolledModel, DictionaryModel, ClassModel)
