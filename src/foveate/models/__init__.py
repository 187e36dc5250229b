"""The model file, and the models that ship with Foveate."""

from foveate.models.estimator import EstimatorModel
from foveate.models.file import (
    BUNDLED_SCALES,
    bundled_estimator,
    bundled_model,
    load_model,
    save_model,
)
from foveate.models.unrolled import UnrolledModel

__all__ = [
    "BUNDLED_SCALES",
    "EstimatorModel",
    "UnrolledModel",
    "bundled_estimator",
    "bundled_model",
    "load_model",
    "save_model",
]
