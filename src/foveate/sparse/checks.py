"""What the public functions demand of their arguments."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from foveate.compute.workers import available_cores
from foveate.errors import OptionError

MOST_ATOMS = 16384  # their Gram matrix takes a gigabyte


def checked_rows(name: str, values: ArrayLike) -> np.ndarray:
    """A finite matrix of float32, or of float64 if float32 would not hold its type."""
    try:
        rows = np.asarray(values)
    except ValueError as error:
        raise OptionError(f"{name} must be a matrix, with rows of one length") from error
    if rows.dtype.kind not in "fiub":
        raise OptionError(f"{name} must be a dense array of real numbers, not of {rows.dtype}")
    if rows.ndim != 2 or rows.shape[1] == 0:
        raise OptionError(f"{name} must be a matrix of rows; its shape is {rows.shape}")
    rows = np.asarray(rows, np.float32 if np.can_cast(rows.dtype, np.float32) else np.float64)
    if rows.size and not np.isfinite([rows.min(), rows.max()]).all():
        raise OptionError(f"{name} must not hold NaN or infinity")
    return rows


def checked_penalty(penalty: object) -> float:
    if (
        isinstance(penalty, bool)
        or not isinstance(penalty, Real)
        or not 0 < float(penalty) < np.inf
    ):
        raise OptionError(f"the penalty must be a positive number, not {penalty!r}")
    return float(penalty)


def checked_count(name: str, value: object, least: int = 1, most: int = 2**63) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        limits = f"from {least} to {most}" if most < 2**63 else f"of at least {least}"
        raise OptionError(f"{name} must be a whole number {limits}, not {value!r}")
    return int(value)


def checked_threads(threads: int | None) -> int:
    return available_cores() if threads is None else checked_count("threads", threads, 1, 1024)
