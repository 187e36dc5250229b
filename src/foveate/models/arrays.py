"""Weights on their way from a file to a kernel, which checks no bounds."""

import numpy as np

from foveate.errors import ModelError

CONDITIONS = 3  # the numbers that tell a model about a picture's degradation


def checked(name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A float32 copy. It is read-only, since the solver keeps filters that it derives from it."""
    array = np.array(values, np.float32, order="C", ndmin=1)
    if array.shape != shape:
        raise ModelError(f"the model's {name} has shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise ModelError(f"the model's {name} holds values that are not finite")
    array.flags.writeable = False
    return array


def loaded_response(stored: np.ndarray) -> np.ndarray:
    """A file's second column is unused, and the earliest files have no fourth."""
    missing = int(stored.shape[-1] == 3)
    return np.delete(np.pad(stored, ((0, 0), (0, 0), (0, missing))), 1, 2)


def stored_response(response: np.ndarray) -> np.ndarray:
    return np.insert(response, 1, 0, 2)
