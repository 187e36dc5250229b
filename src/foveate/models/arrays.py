"""The check that weights pass before they reach a kernel, which checks no bounds."""

import numpy as np

from foveate.errors import ModelError


def checked(name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A float32 copy. It is read-only, since the solver keeps filters that it derives from it."""
    array = np.array(values, np.float32, order="C", ndmin=1)
    if array.shape != shape:
        raise ModelError(f"the model's {name} has shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise ModelError(f"the model's {name} holds values that are not finite")
    array.flags.writeable = False
    return array
