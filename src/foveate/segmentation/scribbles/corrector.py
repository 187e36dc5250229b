"""Correcting a mask with a brush: a short stroke changes the whole region that it touches."""

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from foveate.segmentation.dinov2.descriptors import Descriptors
from foveate.segmentation.scribbles.propagation import Scribble, propagate
from foveate.segmentation.scribbles.strokes import Stroke
from foveate.segmentation.scribbles.superpixels import Superpixels


class _Step(NamedTuple):
    """After a stroke, a pixel's probability is `added` + `kept` * the first, by superpixel."""

    stroke: Stroke
    coverage: np.ndarray  # the pixels under it, as packed bits
    shares: np.ndarray  # of each superpixel that is under it
    kept: np.ndarray
    added: np.ndarray


class Corrector:
    """Keeps the work that strokes on one picture share, so that one more, or fewer, is quick."""

    def __init__(
        self, picture: np.ndarray, descriptors: Descriptors, probability: np.ndarray
    ) -> None:
        self.picture, self.descriptors, self.probability = picture, descriptors, probability
        self._steps: list[_Step] = []

    @cached_property
    def _before(self) -> np.ndarray:
        return self.superpixels.means(self.probability)

    @cached_property
    def superpixels(self) -> Superpixels:
        return Superpixels.of(self.picture, self.descriptors, self.probability)

    def corrected(self, strokes: Sequence[Stroke]) -> np.ndarray:
        """The probability after those that spread, in their order. Fewer of them undo the rest."""
        strokes = [stroke for stroke in strokes if stroke.spread]
        if not strokes:
            return self.probability
        known = zip(self._steps, strokes, strict=False)
        steps = [step for step, _ in takewhile(lambda both: both[0].stroke == both[1], known)]
        for stroke in strokes[len(steps) :]:
            steps.append(self._after(steps, stroke))
            self._steps = steps.copy()
        kept, added = (
            self.superpixels.painted(part, *self.probability.shape)
            for part in (steps[-1].kept, steps[-1].added)
        )
        result = np.minimum(added + kept * self.probability, 1)
        for step in steps:
            np.putmask(
                result, np.unpackbits(step.coverage, count=result.size).view(bool), step.stroke.keep
            )
        return result

    def _after(self, steps: list[_Step], stroke: Stroke) -> _Step:
        superpixels, (height, width) = self.superpixels, self.probability.shape
        coverage = stroke.coverage(height, width)
        shares = superpixels.means(coverage.astype(np.float32))
        kept, added = (steps[-1].kept, steps[-1].added) if steps else (1, 0)
        now = added + kept * self._before
        against = 0 * shares
        for step in steps:
            against = np.maximum(
                against - step.shares, step.shares * (step.stroke.keep != stroke.keep)
            )
        breadth = 2 * stroke.radius * width / height
        agreement, is_click = now if stroke.keep else 1 - now, len(set(stroke.points)) == 1
        brushed = Scribble(stroke.keep, breadth, shares, agreement, against, is_click)
        change = propagate(superpixels, brushed)
        return _Step(
            stroke,
            np.packbits(coverage),
            shares,
            kept * (1 - change),
            added + change * (stroke.keep - added),
        )
