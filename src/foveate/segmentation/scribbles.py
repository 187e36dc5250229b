"""Correcting a mask with a brush: a short stroke changes the whole region that looks like it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np

from foveate.errors import OptionError
from foveate.segmentation.dinov2.descriptors import Descriptors
from foveate.segmentation.propagation import Scribble, propagate
from foveate.segmentation.superpixels import Superpixels

MOST_POINTS = 10_000


@dataclass(frozen=True)
class Stroke:
    """A line that says "keep this" or "remove this".

    Its points are (x, y), as shares of the picture's width and height. Its radius is a share of
    the width.
    """

    keep: bool
    points: Sequence[tuple[float, float]]
    radius: float

    def __post_init__(self) -> None:
        try:
            points = tuple((float(x), float(y)) for x, y in self.points)
            radius = float(self.radius)
        except (TypeError, ValueError):
            raise OptionError("a stroke needs points that are (x, y), and a radius") from None
        if not 1 <= len(points) <= MOST_POINTS:
            raise OptionError(f"a stroke has from 1 to {MOST_POINTS} points, not {len(points)}")
        if not (0 < radius <= 1 and all(0 <= x <= 1 and 0 <= y <= 1 for x, y in points)):
            raise OptionError("a stroke's points and radius are shares of the picture, from 0 to 1")
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "radius", radius)

    def cover(self, height: int, width: int) -> np.ndarray:
        """The pixels under it, however thin it is: bool [height, width]."""
        places = np.array(self.points) * (width, height)
        radius, covered = max(self.radius * width, 0.75), np.zeros((height, width), bool)
        for start, end in pairwise([places[0], *places]):
            left, top = np.maximum(np.minimum(start, end) - radius, 0).astype(int)
            right, bottom = np.minimum(np.maximum(start, end) + radius + 1, (width, height)).astype(
                int
            )
            x, y = (
                np.arange(left, right) + 0.5 - start[0],
                np.arange(top, bottom)[:, None] + 0.5 - start[1],
            )
            across, down = end - start
            along = ((x * across + y * down) / max(across**2 + down**2, 1e-9)).clip(0, 1)
            covered[top:bottom, left:right] |= (x - along * across) ** 2 + (
                y - along * down
            ) ** 2 <= radius**2
        return covered


class _Step(NamedTuple):
    """After a stroke, a pixel's probability is `added` + `kept` * the first, by superpixel."""

    stroke: Stroke
    cover: np.ndarray  # the pixels under it, as packed bits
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
        """The probability after these strokes, in their order. Fewer of them undo the rest."""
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
                result, np.unpackbits(step.cover, count=result.size).view(bool), step.stroke.keep
            )
        return result

    def _after(self, steps: list[_Step], stroke: Stroke) -> _Step:
        superpixels, (height, width) = self.superpixels, self.probability.shape
        cover = stroke.cover(height, width)
        shares = superpixels.means(cover.astype(np.float32))
        kept, added = (steps[-1].kept, steps[-1].added) if steps else (1, 0)
        now = added + kept * self._before
        against = 0 * shares
        for step in steps:
            against = np.maximum(
                against - step.shares, step.shares * (step.stroke.keep != stroke.keep)
            )
        breadth = 2 * stroke.radius * width / height
        brushed = Scribble(stroke.keep, breadth, shares, now if stroke.keep else 1 - now, against)
        change = propagate(superpixels, brushed)
        return _Step(
            stroke,
            np.packbits(cover),
            shares,
            kept * (1 - change),
            added + change * (stroke.keep - added),
        )
