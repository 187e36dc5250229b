"""Selectivity in time: which parts of a frame differ from what was last enlarged there."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from foveate.compute.jit import kernel
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import converted

CELL = 16  # pixels
# Grey levels in a cell, below which a difference is the codec's noise and would only flicker.
MEAN_NOISE, PEAK_NOISE = 1.0, 10
CUT = 28  # the mean difference between two frames that belong to different shots
MOST_AREAS, MOST_SHARE = 12, 0.7  # past which the whole frame is the quicker to enlarge


class Change(NamedTuple):
    cells: np.ndarray  # those that take the new result
    areas: list[Rectangle]  # of cells, which together cover those
    is_cut: bool


class ChangeTracker:
    def __init__(self) -> None:
        self._reference: np.ndarray | None = None  # each cell as it was when it last changed

    def advance(self, pixels: np.ndarray) -> Change:
        frame, grid = converted(pixels, np.uint8), Size.of(pixels).rectangle.cells(CELL)
        if self._reference is None:
            self._reference = frame.copy()
            return Change(np.ones(grid.size[::-1], bool), [grid], True)
        changed = np.empty(grid.size[::-1], bool)
        new, old = (picture.reshape(len(frame), -1) for picture in (frame, self._reference))
        is_cut = _update(new, old, changed) > CUT
        # A pixel's result also depends on the pixels around it.
        cells = ndimage.binary_dilation(changed, np.ones((3, 3), bool)) | is_cut
        groups = ndimage.label(ndimage.binary_dilation(cells))[0]  # near ones share a rectangle
        boxes = ndimage.find_objects(groups * cells)
        areas = [Rectangle(x.start, y.start, x.stop, y.stop) for y, x in boxes]
        share = sum(area.size.width * area.size.height for area in areas) / cells.size
        return Change(
            cells, [grid] if len(areas) > MOST_AREAS or share > MOST_SHARE else areas, is_cut
        )


@kernel
def _update(frame: np.ndarray, reference: np.ndarray, changed: np.ndarray) -> float:
    """Mark the cells that differ, and copy them to the reference. Gives the mean difference.

    Each row of a picture has its RGB samples side by side.
    """
    overall = 0
    for row in range(changed.shape[0]):
        top, bottom = row * CELL, min((row + 1) * CELL, len(frame))
        for column in range(changed.shape[1]):
            left, right = 3 * CELL * column, min(3 * CELL * (column + 1), frame.shape[1])
            total = peak = np.int32(0)
            for y in range(top, bottom):
                new, old = frame[y, left:right], reference[y, left:right]
                for i in range(len(new)):
                    difference = np.int32(abs(np.int32(new[i]) - np.int32(old[i])))
                    total, peak = np.int32(total + difference), max(peak, difference)
            overall += int(total)
            differs = peak > PEAK_NOISE or total > MEAN_NOISE * (bottom - top) * (right - left)
            changed[row, column] = differs
            for y in range(top, bottom if differs else top):
                new, old = frame[y, left:right], reference[y, left:right]
                for i in range(len(new)):
                    old[i] = new[i]
    return overall / frame.size
