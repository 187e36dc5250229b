"""Compositing of [height, width, channels] pictures with straight alpha."""

import numpy as np

from foveate.compute.workers import Workers
from foveate.image._blending import attach_rows, blend_rows
from foveate.image._rows import as_bytes

ROWS_PER_TASK = 256


def _tasks(picture: np.ndarray) -> list[slice]:
    return [slice(top, top + ROWS_PER_TASK) for top in range(0, len(picture), ROWS_PER_TASK)]


def _rows(picture: np.ndarray, rows: slice) -> np.ndarray:
    return as_bytes(np.ascontiguousarray(picture[rows] if len(picture) > 1 else picture))


def blend(front: np.ndarray, alpha: np.ndarray, back: np.ndarray, workers: Workers) -> np.ndarray:
    """`front` over `back`, which may be a single pixel, in the type of `front`."""
    out = np.empty(front.shape, front.dtype)

    def fill(rows: slice) -> None:
        scratch = np.empty((3, front[0].size), np.float32)
        blend_rows(
            _rows(front, rows), _rows(alpha, rows), _rows(back, rows), as_bytes(out[rows]), scratch
        )

    workers.each(fill, _tasks(out))
    return out


def attach(colour: np.ndarray, alpha: np.ndarray, workers: Workers) -> np.ndarray:
    """One picture from both, with no colour left under transparent pixels."""
    out = np.empty((*colour.shape[:2], colour.shape[2] + 1), colour.dtype)
    workers.each(
        lambda rows: attach_rows(_rows(colour, rows), _rows(alpha, rows), as_bytes(out[rows])),
        _tasks(out),
    )
    return out
