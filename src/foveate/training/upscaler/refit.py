"""Refitting the high-resolution dictionary by ridge regression, with the codes held fixed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foveate.compute.workers import Workers
from foveate.image.colour import YCBCR
from foveate.image.layers import converted
from foveate.models import UnrolledModel
from foveate.training.upscaler.examples import Example, Examples
from foveate.upscalers.lista.solver import sparse_codes

SIDE = 96  # of a small picture
ROUNDS, PER_ROUND = 5, 32
RIDGE = 1e-4  # towards the decoder as it was, as a share of the mean code energy


def refit(
    model: UnrolledModel, examples: Examples, random: np.random.Generator, workers: Workers
) -> UnrolledModel:
    """Minimise |original - result - change * z|^2 + ridge |change|^2."""
    gram, cross = np.zeros((9 * model.atoms,) * 2), np.zeros((9 * model.atoms, len(model.decoder)))

    def solve(example: Example) -> tuple[np.ndarray, np.ndarray]:
        codes, result = sparse_codes(example.small, model, example.tolerance, example.degradation)
        missed = converted(example.original, np.float32) - result
        error = np.einsum("oc,yxc->oyx", YCBCR.astype(np.float32), missed)
        by_pixel = error.reshape(3, SIDE, model.scale, SIDE, model.scale).transpose(1, 3, 0, 2, 4)
        # Weighed as a mean of PSNRs weighs pictures, and a degraded one's large error counts less.
        weight = np.float32((np.mean(error[0] ** 2) + 1e-4) ** -0.25)
        return codes * weight, by_pixel[1:-1, 1:-1].reshape(-1, len(model.decoder)) * weight

    with ThreadPoolExecutor(workers.threads) as pool:
        for index in range(ROUNDS):
            # All are solved first, since BLAS's threads and the solver's would fight.
            for codes, error in list(
                pool.map(solve, [examples.draw(random) for _ in range(PER_ROUND)])
            ):
                around = sliding_window_view(codes, (3, 3, model.atoms)).reshape(
                    -1, 9 * model.atoms
                )
                gram += around.T @ around
                cross += around.T @ error
            workers.report((index + 1) / ROUNDS)
    change = np.linalg.solve(
        gram + (RIDGE * gram.diagonal().mean() + 1e-9) * np.eye(len(gram)), cross
    )
    return replace(
        model, decoder=model.decoder + change.reshape(3, 3, model.atoms, -1).transpose(3, 2, 0, 1)
    )
