"""Enlarging a run of frames, several at a time, and only where they have changed."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer
from foveate.image.resampling import nearest
from foveate.pipeline.estimate import Assessment, estimate
from foveate.pipeline.matte import MaskCache
from foveate.pipeline.resolve import ResolvedOptions
from foveate.pipeline.stages import make_plan
from foveate.video.changes import CELL, Change, ChangeTracker

FADE_IN = 1.5  # the growth in contrast after which a shot is assessed again

Patches = list[tuple[Rectangle, np.ndarray]]


class FrameEnlarger:
    """A shot keeps the style and the estimates of its first frame, so that it cannot flicker."""

    def __init__(self, options: ResolvedOptions, pool: Executor, threads_per_frame: int) -> None:
        # Restoring takes several times as long, which is not what `fast` asks for.
        hurried = options.style == "auto" and options.effort == "fast"
        self._options = replace(
            options, threads=threads_per_frame, style="faithful" if hurried else options.style
        )
        self._pool, self._masks, self._changes = pool, MaskCache(options), ChangeTracker()
        self._assessment: Assessment | None = None
        self._result, self._contrast = np.empty(0), 0.0
        self.styles: list[str] = []

    @property
    def _style(self) -> str | None:
        return self._assessment.style if self._assessment else None

    def start(self, pixels: np.ndarray) -> Callable[[], np.ndarray]:
        """Begin on the next frame. Call what this gives, in the frames' order, for the result."""
        change = self._changes.advance(pixels)
        renew = self._options.hides_background  # a blur reaches across the frame
        contrast = float(pixels[::8, ::8].std())
        # A shot that fades in, or that starts on a blocky title, is not what its first frame was.
        unsettled = contrast > FADE_IN * self._contrast or (
            self._options.style == "auto" and self._style == "pixel"
        )
        if change.is_cut or (change.areas and unsettled):
            before, self._contrast = self._style, contrast
            self._assessment = estimate([Layer.of(pixels)], 1, self._options)
            renew |= self._style != before
            if self._assessment.style not in self.styles:
                self.styles.append(self._assessment.style)
        if change.areas and renew:
            change = Change(np.ones_like(change.cells), [Size.of(change.cells).rectangle], False)
        patches = self._pool.submit(self._patches, pixels, change.areas, self._assessment)
        return lambda: self._pasted(patches.result(), change.cells, Size.of(pixels))

    def _patches(
        self, pixels: np.ndarray, areas: list[Rectangle], assessment: Assessment | None
    ) -> Patches:
        if not areas:
            return []
        plan = make_plan(Layer.of(pixels), self._options, assessment=assessment, masks=self._masks)
        across, down = (
            large / small for large, small in zip(plan.size, Size.of(pixels), strict=True)
        )
        places = [
            Rectangle(
                *(
                    round(CELL * edge * factor)
                    for edge, factor in zip(area, (across, down) * 2, strict=True)
                )
            ).grown(0, plan.size)
            for area in areas
        ]
        return [(place, plan.render(place)) for place in places if min(place.size) > 0]

    def _pasted(self, patches: Patches, cells: np.ndarray, source: Size) -> np.ndarray:
        """A new array if anything has changed, since the encoder may still hold the last one."""
        if cells.all():
            self._result = patches[0][1]
        elif patches:
            self._result, size = self._result.copy(), Size.of(self._result)
            by_pixel = cells.repeat(CELL, 0).repeat(CELL, 1)[source.rectangle.slices]
            for place, pixels in patches:
                new = nearest(by_pixel, size, place).repeat(3, 1).reshape(pixels.shape)
                np.copyto(self._result[place.slices], pixels, where=new)
        return self._result
