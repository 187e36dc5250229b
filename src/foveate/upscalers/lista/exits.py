"""Depth by predicted gain: edges and patterns repay many steps, and grass or gravel few.

    f_0     = (1 + mean over a block of |probes * luma|) ^ 1/4 - 1
    f_k     = layers[k] * relu(f_(k-1)) + biases[k] + response[k] @ degradation
    error_j = exp(f_last[j])
    depth   = the exits[j] with the least error_j + price/100 (nearby + unseen) exits[j]

Luma is in grey levels, with its edge repeated, and features are zero outside the picture. error_j
is the squared error that stopping at exit j adds. The last exit adds none, so its output is instead
the error that no depth removes, and `nearby` is the mean of that: it hides smaller errors.
"""

from functools import lru_cache

import numpy as np

from foveate.compute.convolution import RUN
from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image._rows import as_bytes
from foveate.models.exit_predictor import FEATURES, LAYERS, ExitPredictor
from foveate.upscalers.lista._exits import NEARBY, choose_exits, predict_errors

REACH = 1 + LAYERS + NEARBY  # in blocks
ROWS_PER_TASK = 64
UNSEEN = 10.0  # squared grey levels, so that a faint error is not worth many steps


def predicted_depth(
    picture: np.ndarray,
    exit_predictor: ExitPredictor,
    price: float,
    degradation: Degradation,
    workers: Workers,
) -> np.ndarray:
    """Of each 4x4 block, if a step must remove `price` percent of the error to be worth running."""
    rows, columns = (-(-side // 4) for side in picture.shape[:2])
    errors, source = (
        np.empty((rows, columns, len(exit_predictor.exits)), np.float32),
        as_bytes(picture),
    )
    network = (
        *_filters(exit_predictor),
        exit_predictor.biases + (exit_predictor.response * degradation.vector).sum(2),
    )

    def fill(first: int) -> None:
        band = errors[first : first + ROWS_PER_TASK]
        lines = np.zeros((6 + FEATURES, 4 * columns + 2 * RUN), np.float32)
        shape = (LAYERS + 1, len(band) + 2 * LAYERS, columns + RUN + 2, FEATURES)
        predict_errors(source, first, network, band, lines, np.zeros(shape, np.float32))

    workers.each(fill, range(0, rows, ROWS_PER_TASK))
    depth = np.empty((rows, columns), np.int32)
    # JPEG blocks show more than their squared error says, above all in a smooth sky.
    price, unseen = price / (1 + 2 * degradation.jpeg**2), UNSEEN * max(1 - degradation.jpeg, 0)
    exits = exit_predictor.exits
    errors[..., :-1][..., exits[:-1] < 8 * degradation.jpeg - 4.5] = (
        np.inf
    )  # too shallow to deblock
    choose_exits(errors, exits, price, unseen, depth, np.empty(columns))
    return depth


@lru_cache(maxsize=8)
def _filters(exit_predictor: ExitPredictor) -> tuple[np.ndarray, np.ndarray]:
    return exit_predictor.probes.transpose(1, 2, 0)[
        :, :, None
    ].copy(), exit_predictor.layers.transpose(0, 3, 4, 2, 1).copy()
