"""Correcting a mask with a brush: a short stroke changes the whole region that looks like it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import OptionError
from foveate.subject.descriptors import Descriptors, stretched
from foveate.subject.pieces import Pieces
from foveate.subject.spreading import region_like
from foveate.upscaling.resampling import BILINEAR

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


@dataclass(frozen=True, eq=False)
class Corrector:
    """Keeps the work that all strokes on one picture share."""

    picture: np.ndarray
    descriptors: Descriptors
    probability: np.ndarray

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(self.picture, self.descriptors, self.probability)

    def corrected(self, strokes: Sequence[Stroke]) -> np.ndarray:
        """The probability after these strokes, in their order. Fewer of them undo the rest."""
        result = self.probability
        shape = height, width = result.shape
        said = np.zeros(shape, np.int8)
        for stroke in strokes:
            cover = stroke.cover(*shape)
            said[cover] = 1 if stroke.keep else -1
            agreement = result if stroke.keep else 1 - result
            against = said == (-1 if stroke.keep else 1)
            region = region_like(
                self.pieces,
                *(self.pieces.means(m.astype(np.float32)) for m in (cover, against, agreement)),
            )
            change = region.astype(np.float32)[self.pieces.labels, None]
            change = stretched(change, height, width, BILINEAR, Workers())[..., 0]
            result = result + change * (stroke.keep - result)
            result = np.where(said, said > 0, result)
        return result


def corrected(
    picture: np.ndarray,
    descriptors: Descriptors,
    probability: np.ndarray,
    strokes: Sequence[Stroke],
) -> np.ndarray:
    """float32 [h, w], which is 0 or 1 under each stroke. For many calls, keep a Corrector."""
    return Corrector(picture, descriptors, probability).corrected(strokes)
