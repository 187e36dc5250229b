"""Sizes and rectangles, in pixels."""

import math
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Size(NamedTuple):
    width: int
    height: int

    @staticmethod
    def of(picture: "np.ndarray") -> "Size":
        return Size(picture.shape[1], picture.shape[0])

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"

    def times(self, factor: int) -> "Size":
        return Size(self.width * factor, self.height * factor)

    def scaled(self, factor: float) -> "Size":
        """To the nearest pixel, and at least one."""
        return Size(*(max(math.floor(side * factor + 0.5), 1) for side in self))

    def within(self, longest: int) -> "Size":
        """Reduced, if need be, to this longer side."""
        return self.scaled(min(longest / max(self), 1))

    @property
    def rectangle(self) -> "Rectangle":
        return Rectangle(0, 0, self.width, self.height)


class Rectangle(NamedTuple):
    """The pixels with left <= x < right and top <= y < bottom."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> Size:
        return Size(self.right - self.left, self.bottom - self.top)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def grown(self, margin: int, within: Size) -> "Rectangle":
        return Rectangle(
            max(self.left - margin, 0),
            max(self.top - margin, 0),
            min(self.right + margin, within.width),
            min(self.bottom + margin, within.height),
        )

    def times(self, factor: int) -> "Rectangle":
        return Rectangle(*(edge * factor for edge in self))

    def cells(self, side: int) -> "Rectangle":
        """The squares of a grid with this side that the rectangle touches."""
        return Rectangle(
            self.left // side, self.top // side, -(-self.right // side), -(-self.bottom // side)
        )

    def moved(self, x: int, y: int) -> "Rectangle":
        return Rectangle(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def relative_to(self, other: "Rectangle") -> "Rectangle":
        return self.moved(-other.left, -other.top)

    def strips(self, rows: int) -> list["Rectangle"]:
        """Horizontal strips of nearly equal height, none taller than `rows`."""
        height = self.size.height
        count = -(-height // rows)
        edges = [self.top + height * i // count for i in range(count + 1)]
        return [self._replace(top=edges[i], bottom=edges[i + 1]) for i in range(count)]

    def tiles(self, side: int) -> list["Rectangle"]:
        """Pieces of nearly equal size, none larger than `side` either way."""
        columns = Rectangle(0, self.left, 1, self.right).strips(side)
        return [
            row._replace(left=c.top, right=c.bottom) for row in self.strips(side) for c in columns
        ]
