"""The upscalers that ship with Foveate, and which one serves each effort."""

from functools import cache

import numpy as np

from foveate.models.estimator import EstimatorModel
from foveate.models.file import BUNDLED, Arrays, read_arrays, read_model
from foveate.models.unrolled import UnrolledModel

BUNDLED_SCALES = (2, 3, 4)
BUNDLED_STYLES = ("faithful", "crisp", "drawing")
SPECIALISTS = {(2, "fast")}  # the scales and efforts that have a model of their own


def bundled_model(scale: int, effort: str = "balanced", style: str = "faithful") -> UnrolledModel:
    """The model for a scale of 2, 3 or 4. It is run at the effort's tolerance, as any model is."""
    if style != "faithful":
        return _read(style, scale)
    return _read(f"x{scale}-{effort}" if (scale, effort) in SPECIALISTS else f"x{scale}", scale)


@cache
def _read(name: str, scale: int) -> UnrolledModel:
    return read_model(BUNDLED / f"{name}.safetensors", UnrolledModel).reduced_to(scale)


@cache
def bundled_estimator() -> EstimatorModel:
    return EstimatorModel.from_arrays(
        read_arrays(BUNDLED / "estimator.safetensors", "estimator")[0]
    )


@cache
def bundled_classifier() -> Arrays:
    """The weights of `foveate.degradation.classifier`."""
    arrays = read_arrays(BUNDLED / "classifier.safetensors", "classifier")[0]
    return {name: array.astype(np.float32) for name, array in arrays.items()}
