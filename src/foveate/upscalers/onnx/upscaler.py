"""An ONNX model as an upscaler of layers.

It runs on overlapping tiles of a grid that depends on the picture alone, so rectangles, strips and
threads all give the same pixels. Neighbouring tiles are cross-faded, which hides any seam.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise, product
from typing import ClassVar, NamedTuple, Self

import numpy as np

from foveate.compute.workers import ONE_THREAD, Workers
from foveate.degradation.parameters import Degradation
from foveate.degradation.prefilter import prefiltered_layer
from foveate.image.blending import blend
from foveate.image.colour import luma_of
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, resize, resized
from foveate.upscalers.onnx.model import OnnxModel
from foveate.upscalers.protocol import Weights

# Input pixels along a tile. Smaller ones follow a subject more closely, but overlap more.
TILE, SUBJECT_TILE = 224, 112
KEPT_BYTES = 64 << 20  # of finished tiles for the next strip or rectangle


class Span(NamedTuple):
    """A tile's own pixels along one axis, and the wider window that the model is shown."""

    start: int
    stop: int
    window_start: int
    window_stop: int


def _window(x: Span, y: Span) -> Rectangle:
    return Rectangle(x.window_start, y.window_start, x.window_stop, y.window_stop)


@dataclass(frozen=True)
class OnnxUpscaler:
    keeps_tiles: ClassVar[bool] = True

    model: OnnxModel

    @property
    def scale(self) -> int:
        return self.model.scale

    @property
    def digest(self) -> str:
        return self.model.digest

    @property
    def _fade(self) -> int:
        """How many input pixels the cross-fade reaches on each side of a tile's edge."""
        return self.model.halo // 2

    def for_picture(self, source: Layer, workers: Workers) -> Self:
        return self

    def work_map(self, source: Layer, degradation: Degradation, weights: Weights | None) -> None:
        return None

    def enlarge(
        self, source: Layer, degradation: Degradation, weights: Weights | None = None
    ) -> Layer:
        """Of the degradation, only the sharpness is corrected; the rest is the model's affair."""
        source, scale = prefiltered_layer(source, degradation.softening), self.scale
        tile = max(SUBJECT_TILE if weights else TILE, 8 * self.model.halo)
        widest = self.model.fixed or Size(tile, tile).scaled(1 + 2 * self.model.halo / tile)
        columns, rows = map(self._spans, source.size, widest)
        tile_bytes = (
            widest.width * widest.height * scale**2 * source.channels * source.dtype.itemsize
        )

        # A cut between strips may lie where two rows of tiles fade into each other.
        @lru_cache(max(KEPT_BYTES // tile_bytes, 2 * len(columns) + 2))
        def enlarged(tile: tuple[Span, Span]) -> np.ndarray:
            y, x = tile
            picture = source.render(window := _window(x, y), ONE_THREAD)
            if weights is None:
                return self._run(picture, often=len(columns) * len(rows) > 1)
            weight = weights(picture, window, source.size)
            return self._run_on_subject(picture, weight, self._pasted(x, y).relative_to(window))

        # Its threads last as long as the layer, since each new one would hoard what it has freed.
        pool_of = lru_cache(1)(ThreadPoolExecutor)

        def render(area: Rectangle, workers: Workers) -> np.ndarray:
            out = np.empty((*area.size[::-1], source.channels), source.dtype)
            across = [s for s in columns if self._shows(s, area.left, area.right)]
            down = [s for s in rows if self._shows(s, area.top, area.bottom)]
            tiles = list(product(down, across))
            for first in range(0, len(tiles), 4 * workers.threads):
                workers.report(first / len(tiles))
                some = tiles[first : first + 4 * workers.threads]
                results = pool_of(workers.threads).map(enlarged, some)
                for (y, x), result in zip(some, results, strict=True):
                    self._paste(result, x, y, out, area)
            return out

        return replace(source, size=source.size.times(scale), render=render)

    def _spans(self, length: int, widest: int) -> list[Span]:
        """Of nearly equal tiles in equal windows, which start on the model's multiple."""
        if length <= widest:
            return [Span(0, length, 0, length)]
        halo, unit = self.model.halo, self.model.multiple
        count = -(-length // (widest - 2 * halo))
        needed = -(-length // count) + halo * min(count - 1, 2) + unit - 1
        width = widest if self.model.fixed else -(-needed // unit) * unit
        spans = []
        for start, stop in pairwise(length * i // count for i in range(count + 1)):
            first = max(min(start - halo, length - width + unit - 1), 0) // unit * unit
            spans.append(Span(start, stop, first, min(first + width, length)))
        return spans

    def _shows(self, span: Span, start: int, stop: int) -> bool:
        """Whether a tile bears on these pixels of the result."""
        fade = self._fade
        return (span.start - fade) * self.scale < stop and (span.stop + fade) * self.scale > start

    def _pasted(self, x: Span, y: Span) -> Rectangle:
        fade = self._fade
        return Rectangle(x.start - fade, y.start - fade, x.stop + fade, y.stop + fade)

    def _paste(self, tile: np.ndarray, x: Span, y: Span, out: np.ndarray, area: Rectangle) -> None:
        """Fade it in along its left and top, over the tiles that were pasted before it."""
        scale, fade = self.scale, self._fade
        window = _window(x, y).times(scale)
        own = self._pasted(x, y).times(scale)
        part = own.relative_to(area).grown(0, area.size).moved(area.left, area.top)
        across, down = (
            ((np.arange(start, stop) + 0.5 - origin) / (2 * fade * scale) + (span.start == 0)).clip(
                0, 1
            )
            for span, origin, start, stop in zip((x, y), own[:2], part[:2], part[2:], strict=True)
        )
        new, old = tile[part.relative_to(window).slices], out[part.relative_to(area).slices]
        left, top = np.count_nonzero(across < 1), np.count_nonzero(down < 1)
        old[top:, left:] = new[top:, left:]
        for rows, columns in np.s_[:top, :], np.s_[top:, :left]:
            if (share := np.outer(down[rows], across[columns]).astype(np.float32)).size:
                old[rows, columns] = blend(
                    new[rows, columns], share[..., None], old[rows, columns], ONE_THREAD
                )

    def _run_on_subject(
        self, picture: np.ndarray, weight: np.ndarray, pasted: Rectangle
    ) -> np.ndarray:
        """The model is shown only the subject's part of the window; bicubic does the rest."""
        if weight.min() == 255:
            return self._run(picture, often=True)
        size, unit = Size.of(picture), self.model.multiple
        result = resize(picture, size.times(self.scale), BICUBIC)
        pasted = pasted.grown(0, size)
        rows, columns = np.nonzero(weight[pasted.slices])
        if not len(rows):
            return result
        subject = Rectangle(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        shown = subject.moved(pasted.left, pasted.top).grown(self.model.halo, size)
        shown = size.rectangle if self.model.fixed else shown.cells(unit).times(unit).grown(0, size)
        restored = self._run(picture[shown.slices], often=shown == size.rectangle)
        part = shown.times(self.scale).slices
        shares = resized(Layer.of(weight[..., None]), size.times(self.scale))
        share = shares.render(shown.times(self.scale), ONE_THREAD)
        result[part] = blend(restored, share, result[part], ONE_THREAD)
        return result

    def _run(self, picture: np.ndarray, *, often: bool) -> np.ndarray:
        floats = converted(picture, np.float32)
        run = partial(self.model.run, deep=picture.dtype != np.uint8, often=often)
        if picture.shape[2] == self.model.channels:
            result = run(floats)
        elif self.model.channels == 3:
            result = luma_of(run(floats.repeat(3, 2)))
        else:  # a grey model restores the luma, and bicubic the colour
            plain = resize(floats, Size.of(picture).times(self.scale), BICUBIC)
            result = plain + (run(luma_of(floats)) - luma_of(plain))
        return np.ascontiguousarray(converted(result, picture.dtype))
