"""The overlapping patches of a picture, as J. Yang et al.'s ScSR describes and rebuilds them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from foveate.compute.workers import Workers
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer
from foveate.image.resampling import BICUBIC, resized
from foveate.models.dictionaries import Patching

PATCHES_PER_TASK = 4096
FILTER_REACH = 2


class Patches:
    """The patches that overlap an `area` of the input; by default, all of them.

    They lie on a grid of `shape` (rows, columns), one around each square of `stride` pixels of the
    input enlarged twice. With a stride of 2, patch [y, x] is centred on the input's pixel [y, x].
    An argument `where` is a NumPy index into that grid. Values are 8-bit grey levels.
    """

    def __init__(self, luma: Layer, patching: Patching, area: Rectangle | None = None) -> None:
        self._patching, self._size, self._area = patching, luma.size, area or luma.size.rectangle
        patch, stride, scale = patching.patch, patching.stride, patching.scale
        lead = patching.overlap // 2
        self._lead = lead - lead % 2 * (scale % 2)  # a whole number of the result's pixels
        grid = luma.size.times(2).rectangle.cells(stride).size
        left, top, right, bottom = (edge + self._lead for edge in self._area.times(2))
        reaching = Rectangle(left - patch + stride, top - patch + stride, right, bottom)
        self._cells = reaching.cells(stride).grown(0, grid)
        self.shape = self._cells.size[::-1]
        doubled = 255 * self._plane(resized(luma, luma.size.times(2), BICUBIC), FILTER_REACH)
        middle = doubled[2:-2, 2:-2]
        derivatives = np.stack(
            [
                doubled[2:-2, 3:-1] - doubled[2:-2, 1:-3],
                doubled[3:-1, 2:-2] - doubled[1:-3, 2:-2],
                doubled[2:-2, 4:] + doubled[2:-2, :-4] - 2 * middle,
                doubled[4:, 2:-2] + doubled[:-4, 2:-2] - 2 * middle,
            ],
            axis=2,
        )
        self._features = sliding_window_view(derivatives, (patch, patch, 4))[::stride, ::stride, 0]
        self._plain = 255 * self._plane(resized(luma, luma.size.times(scale), BICUBIC))
        self.bicubic = self._windows(self._plain)

    def features(self, where: Any = ...) -> np.ndarray:
        """float32 [..., 4 patch^2], no longer than 1: four derivatives at each pixel in turn.

        They are [-1, 0, 1] across and down, and then [1, 0, -2, 0, 1] across and down.
        """
        chosen = self._features[where]
        flat = chosen.reshape(*chosen.shape[:-3], 4 * self._patching.patch**2)
        return flat / np.maximum(_lengths(flat), 1)

    def contrasts(self, rows: slice) -> np.ndarray:
        """The standard deviation of each bicubic patch in some rows of the grid."""
        side, step = self._patching.side, self._patching.stride * self._patching.scale // 2
        first, last, _ = rows.indices(self.shape[0])
        plane = self._plain[first * step : (last - 1) * step + side].astype(float)
        moments = np.stack([plane, plane * plane])
        for count in last - first, self.shape[1]:
            moments = (
                np.add.reduce([moments[:, i::step][:, :count] for i in range(side)]).swapaxes(1, 2)
                / side
            )
        return np.sqrt((moments[1] - moments[0] ** 2).clip(0))

    def chequered(self, rows: slice) -> np.ndarray:
        """True for every second patch in some rows, on a board that covers the whole picture."""
        left, top, right, bottom = self._cells
        return (np.arange(top, bottom)[rows, None] + np.arange(left, right)) % 2 == 0

    def cut(self, large: Layer) -> np.ndarray:
        """The same patches of a luma of the result's size: a view, [rows, columns, side, side]."""
        return self._windows(255 * self._plane(large))

    def _windows(self, plane: np.ndarray) -> np.ndarray:
        side, step = self._patching.side, self._patching.stride * self._patching.scale // 2
        return sliding_window_view(plane, (side, side))[::step, ::step]

    def at_centres(self, plane: np.ndarray, window: Rectangle | None = None) -> np.ndarray:
        """For each patch, the value under it of a plane that covers a `window` of the input."""
        left, top, right, bottom = window or self._size.rectangle
        cells, stride = self._cells, self._patching.stride
        rows = (np.arange(cells.top, cells.bottom) * stride + stride // 2) // 2
        columns = (np.arange(cells.left, cells.right) * stride + stride // 2) // 2
        return plane[np.ix_(rows.clip(top, bottom - 1) - top, columns.clip(left, right - 1) - left)]

    def synthesised(
        self,
        directions: Callable[[slice], tuple[np.ndarray, np.ndarray]],
        contrast: float,
        workers: Workers,
    ) -> np.ndarray:
        """The enlarged luma of the area, float32 [height, width, 1] in about 0..1.

        `directions` gives codes times a high dictionary, [rows, columns, side^2], for a slice of
        the grid's rows. Each gets `contrast` times the length of the bicubic patch about its mean,
        and that mean; a direction of zero keeps the bicubic patch. Overlaps are averaged, by
        weights of [rows, columns] that `directions` gives too.
        """
        (rows, columns), scale, side = self.shape, self._patching.scale, self._patching.side
        step, covered = self._patching.stride * scale // 2, self._covered(scale)
        lines = np.zeros((rows, side, covered.size.width), np.float32)
        weights = np.zeros((rows, covered.size.width), np.float32)

        def add_across(band: slice) -> None:
            found, weight = directions(band)
            patches, coded = self.bicubic[band].reshape(found.shape).copy(), found.any(2)
            plain, found = patches[coded], found[coded]
            mean = plain.mean(1, keepdims=True)
            patches[coded] = found * (contrast * _lengths(plain - mean) / _lengths(found)) + mean
            patches = (patches * weight[..., None]).reshape(-1, columns, side, side)
            for x in range(side):
                lines[band, :, x::step][..., :columns] += patches[..., x].swapaxes(1, 2)
                weights[band, x::step][:, :columns] += weight

        height = max(PATCHES_PER_TASK // columns, 1)
        bands = [slice(top, top + height) for top in range(0, rows, height)]
        for first in range(0, len(bands), 8 * workers.threads):
            workers.report(first / len(bands))
            workers.each(add_across, bands[first : first + 8 * workers.threads])
        total, weight = np.zeros((2, *covered.size[::-1]), np.float32)
        for y in range(side):
            total[y::step][:rows] += lines[:, y]
            weight[y::step][:rows] += weights
        total /= 255 * weight
        return total[self._area.times(scale).relative_to(covered).slices][..., None]

    def _covered(self, scale: int) -> Rectangle:
        """By the patches, in a picture of `scale` times the input. It may jut out."""
        left, top, right, bottom = (
            edge - self._lead for edge in self._cells.times(self._patching.stride)
        )
        overlap = self._patching.overlap
        return Rectangle(*(e * scale // 2 for e in (left, top, right + overlap, bottom + overlap)))

    def _plane(self, layer: Layer, margin: int = 0) -> np.ndarray:
        """What the patches cover of an enlarged luma, with its edge repeated."""
        left, top, right, bottom = self._covered(layer.size.width // self._size.width)
        wanted = Rectangle(left - margin, top - margin, right + margin, bottom + margin)
        return layer.framed(wanted).whole()[..., 0]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    # Not einsum, whose order of summing may depend on where a row lies in memory.
    return np.sqrt(np.square(vectors).sum(-1, keepdims=True))
