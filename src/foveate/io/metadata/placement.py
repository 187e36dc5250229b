"""Where a file's pixels lie in its result."""

from dataclasses import dataclass

import numpy as np

from foveate.image.geometry import Size

# For each Exif orientation, from a stored (x, y, 1) to an upright (x, y), as shares of the sides.
_TURNS = {
    1: ((1, 0, 0), (0, 1, 0)),
    2: ((-1, 0, 1), (0, 1, 0)),
    3: ((-1, 0, 1), (0, -1, 1)),
    4: ((1, 0, 0), (0, -1, 1)),
    5: ((0, 1, 0), (1, 0, 0)),
    6: ((0, -1, 1), (1, 0, 0)),
    7: ((0, -1, 1), (-1, 0, 1)),
    8: ((0, 1, 0), (-1, 0, 1)),
}


@dataclass(frozen=True)
class Placement:
    shown: Size  # the upright part of the source that the result is an enlargement of
    size: Size  # of the result
    orientation: int = 1  # that was applied
    whole: bool = True  # whether that part is all of it, with everything in its place

    @property
    def scale(self) -> tuple[float, float]:
        """Across and down the result."""
        return self.size.width / self.shown.width, self.size.height / self.shown.height

    @property
    def stored(self) -> Size:
        return Size(*self.swapped(*self.shown))

    def swapped(self, across: float, down: float) -> tuple:
        """Two lengths, before or after the turn."""
        return (down, across) if self.orientation > 4 else (across, down)

    def turned(self, x: float, y: float) -> tuple:
        """A point, as shares of the width and height."""
        return tuple(np.dot(_TURNS[self.orientation], (x, y, 1)).tolist())

    def density(self, across: float, down: float) -> tuple[float, float]:
        """The result's pixels for each unit of length, from the stored picture's."""
        across, down = self.swapped(across, down)
        return across * self.scale[0], down * self.scale[1]

    @property
    def matrix(self) -> np.ndarray:
        """From (x, y, 1) in stored pixels to the result's. Both count from the picture's corner."""
        turn = np.array([*_TURNS[self.orientation], (0, 0, 1)])
        return turn * np.array([*self.size, 1])[:, None] / (*self.stored, 1)
