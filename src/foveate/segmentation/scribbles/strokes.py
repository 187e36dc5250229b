"""A brush stroke, and the pixels that it covers on a picture of any size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foveate.errors import OptionError
from foveate.image.geometry import Rectangle, Size

MOST_POINTS = 10_000
LEAST_RADIUS = 0.75  # pixels; a thinner line could pass between their centres


@dataclass(frozen=True)
class Stroke:
    """A line that says "keep this" or "remove this".

    Its points are (x, y), as shares of the picture's width and height. Its radius is a share of
    the width. With `spread` it also changes the region that it touches; without, it is a plain
    brush, and changes only the pixels under it.
    """

    keep: bool
    points: Sequence[tuple[float, float]]
    radius: float
    spread: bool = True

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

    def coverage(self, height: int, width: int) -> np.ndarray:
        """The pixels under it, however thin it is: bool [height, width]."""
        size = Size(width, height)
        return self.opacity(size, size.rectangle) == 1

    def opacity(self, size: Size, area: Rectangle) -> np.ndarray:
        """Float32 [h, w] on an area of a picture: 1 under it, falling to 0 a pixel farther out."""
        reach, lines = max(self.radius * size.width, LEAST_RADIUS) + 1, self._lines * size
        lows = np.maximum(lines.min(1) - reach, area[:2]).astype(int)
        highs = np.minimum(lines.max(1) + reach + 1, area[2:]).astype(int)
        opacity = np.zeros(area.size[::-1], np.float32)
        for index in np.flatnonzero((lows < highs).all(1)):
            (start, end), near = lines[index], Rectangle(*lows[index], *highs[index])
            x = np.arange(near.left, near.right) + 0.5 - start[0]
            y = np.arange(near.top, near.bottom)[:, None] + 0.5 - start[1]
            across, down = end - start
            along = ((x * across + y * down) / max(across**2 + down**2, 1e-9)).clip(0, 1)
            depth = reach - np.sqrt((x - along * across) ** 2 + (y - along * down) ** 2)
            part = opacity[near.relative_to(area).slices]
            np.maximum(part, np.minimum(depth, 1), out=part)
        return opacity

    @cached_property
    def _lines(self) -> np.ndarray:
        """[line, start and end, x and y]."""
        return np.stack([[self.points[0], *self.points[:-1]], self.points], 1)
