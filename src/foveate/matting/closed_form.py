"""Closed-form matting (Levin, Lischinski and Weiss 2008).

In each 3x3 window alpha is taken to be a linear function of colour. Eliminating those functions
leaves the cost alpha' L alpha, where L is the matting Laplacian.
"""

from typing import NamedTuple

import numpy as np

from foveate.compute.lanes import WIDTH
from foveate.compute.memory import aligned
from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.layers import converted
from foveate.image.planes import packed
from foveate.image.resampling import resize
from foveate.matting import _closed_form

STEPS_PER_REPORT = 32
COARSEST = 2000  # unknown pixels that are solved for without a start from a smaller copy


class Fit(NamedTuple):
    """How closely alpha follows colour, and how far the solver goes."""

    epsilon: float  # the cost of a steep function of colour, for colours in 0..1
    tolerance: float  # the root mean square of the scaled residual at which to stop
    steps: int


EXACT = Fit(epsilon=1e-7, tolerance=1e-5, steps=2000)
# Keeps the system definite in single precision, where flat colours leave a pixel untied.
LEAST_PULL = 2e-6


def closed_form(picture: np.ndarray, trimap: np.ndarray, workers: Workers) -> np.ndarray:
    """Float32 alpha [h, w] in 0..1, for a grey or RGB picture [h, w, channels] of any sample type.

    In the uint8 trimap [h, w], 0 is background, 255 is subject, and the rest is unknown. A few
    scribbles will do. Memory grows by 120 bytes for each unknown pixel.
    """
    subject, background = trimap == 255, trimap == 0
    return _from_coarse(converted(picture, np.float32), subject, background, workers)


def _from_coarse(
    picture: np.ndarray, subject: np.ndarray, background: np.ndarray, workers: Workers
) -> np.ndarray:
    """Conjugate gradients move alpha a pixel or two a step, so a half-size solution starts them."""
    unknown = ~(subject | background)
    if not (subject.any() and background.any()):
        return np.where(unknown, subject.any(), subject).astype(np.float32)
    start: np.ndarray | np.float32 = np.float32(0.5)
    if np.count_nonzero(unknown) > COARSEST:
        inside, outside = _any_of_four(subject), _any_of_four(background)
        small = resize(picture, Size.of(inside))
        coarse = _from_coarse(small, inside & ~outside, outside & ~inside, workers.part(0, 0.2))
        start = resize(coarse, Size.of(unknown))
    alpha = np.where(unknown, start, subject)
    pull = np.broadcast_to(np.float32(LEAST_PULL), alpha.shape)
    return solved(picture, alpha, unknown, pull, EXACT, workers.part(0.2, 1))


def solved(
    picture: np.ndarray,
    guess: np.ndarray,
    unknown: np.ndarray,
    pull: np.ndarray,
    fit: Fit,
    workers: Workers,
) -> np.ndarray:
    """The alpha that minimises alpha' L alpha + sum(pull (alpha - guess)^2), clipped to 0..1.

    It differs from the guess only where `unknown`. All but the picture are [h, w].
    """
    alpha, unknown = np.array(guess, np.float32, order="C"), np.ascontiguousarray(unknown)
    height, width = alpha.shape
    runs = np.empty((height * -(-width // WIDTH), 2), np.intp)
    runs = runs[: _closed_form.find_runs(unknown, runs)]
    stencils, state = (
        aligned(len(runs) * n * WIDTH) for n in (_closed_form.TAPS, _closed_form.PARTS)
    )
    scratch = aligned(_closed_form.SCRATCH)
    planes = np.zeros((_closed_form.PLANES, height + 4, width + 4 + WIDTH), np.float32)
    inner = planes[:, 2 : height + 2, 2 : width + 2]
    inner[:3], inner[_closed_form.ALPHA] = converted(picture, np.float32).transpose(2, 0, 1), alpha
    inner[_closed_form.INSIDE, 1:-1, 1:-1] = 1
    _closed_form.assemble(
        planes, unknown, packed(pull), fit.epsilon, runs, stencils, state, scratch
    )
    direction = np.zeros(planes.shape[1:], np.float32)
    error, goal = np.inf, float(fit.tolerance**2 * np.count_nonzero(unknown))
    for done in range(0, fit.steps, STEPS_PER_REPORT):
        workers.report(done / fit.steps)
        steps = min(STEPS_PER_REPORT, fit.steps - done)
        error = _closed_form.conjugate_gradients(
            runs, stencils, state, direction, error, goal, steps, scratch
        )
        if not error:
            break
    _closed_form.apply_change(runs, state, alpha)
    return alpha


def _any_of_four(mask: np.ndarray) -> np.ndarray:
    """At half the size, so that the thinnest scribble survives."""
    even = np.pad(mask, [(0, side % 2) for side in mask.shape])
    rows = even[::2] | even[1::2]
    return rows[:, ::2] | rows[:, 1::2]
