"""The weights of the degradation estimator."""

from dataclasses import dataclass, fields

import numpy as np


@dataclass(frozen=True, eq=False)
class EstimatorModel:
    """The arrays of the network in `foveate.degradation.estimation`, as float32."""

    filters: list[np.ndarray]  # [3, 3, inputs, outputs] for each layer
    biases: list[np.ndarray]
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    head: np.ndarray
    head_bias: np.ndarray
    softening: np.ndarray
    softening_bias: np.ndarray

    @staticmethod
    def from_arrays(arrays: dict[str, np.ndarray]) -> "EstimatorModel":
        layers = range(sum(name.startswith("filters.") for name in arrays))
        return EstimatorModel(
            [arrays[f"filters.{i}"] for i in layers],
            [arrays[f"biases.{i}"] for i in layers],
            *(arrays[name] for name in (part.name for part in fields(EstimatorModel)[2:])),
        )
