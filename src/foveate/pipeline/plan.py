"""A picture that has been analysed, and whose result can be rendered a rectangle at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.effects.scene import Foreground
from foveate.errors import OptionError
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer
from foveate.segmentation.subject import Subject
from foveate.upscalers.protocol import Upscaler, WorkMap

Area = tuple[int, int, int, int]  # left, top, right, bottom
Progress = Callable[[float], None]

# Strips are tall because the blocks along a cut are solved on both sides of it. An
# upscaler that keeps its tiles needs the memory for those instead.
STRIP_BYTES = 112 << 20
STRIP_INPUT_ROWS = 896


@dataclass(frozen=True)
class Plan:
    """Everything that is decided about one picture. It may be rendered from many threads."""

    result: Layer
    damage: Degradation  # what is being put right, whether it was stated or estimated
    style: str | None  # that was asked for or chosen; None if the picture is only resampled
    subject: Subject | None  # what was found, which another plan of the picture may be given
    foreground: Foreground | None
    passes: list[Upscaler]
    work: WorkMap | None  # of the first pass
    frame: Rectangle  # the part of the source that the result shows
    place: Rectangle  # where the source, or for compose its subject, lies on the result
    notes: tuple[str, ...]  # what the user should know
    strip_rows: int
    threads: int

    @property
    def size(self) -> Size:
        return self.result.size

    def render(self, area: Area | None = None, progress: Progress | None = None) -> np.ndarray:
        """The result's pixels in (left, top, right, bottom), as [height, width, channels].

        They are the same however the rectangles are cut. `progress` is given the share that is
        done, and may raise to cancel.
        """
        rectangle = self._checked(area)
        strips, (width, height) = self.strips(progress, rectangle), rectangle.size
        if height <= self.strip_rows:
            (only,) = strips
            return only if only.flags.owndata else only.copy()
        out, top = np.empty((height, width, self.result.channels), self.result.dtype), 0
        for strip in strips:
            out[top : top + len(strip)], top = strip, top + len(strip)
        return out

    def strips(
        self, progress: Progress | None = None, area: Area | None = None
    ) -> Iterator[np.ndarray]:
        """The result from top to bottom, in memory that does not grow with its height."""
        workers = Workers(self.threads, progress) if progress else Workers(self.threads)
        areas = self._checked(area).strips(self.strip_rows)
        for index, strip in enumerate(areas):
            yield self.result.render(
                strip, workers.part(index / len(areas), (index + 1) / len(areas))
            )
        workers.report(1)

    def _checked(self, area: Area | None) -> Rectangle:
        rectangle = self.size.rectangle if area is None else Rectangle(*map(int, area))
        if rectangle.grown(0, self.size) != rectangle or min(rectangle.size) < 1:
            raise OptionError(f"{area} is not a rectangle within the {self.size} result")
        return rectangle


def strip_rows(source: Size, result: Layer, passes: list[Upscaler], planes: int) -> int:
    """Sized by the largest layer, of which this many planes are kept at once."""
    largest = max(source.times(prod(step.scale for step in passes)), result.size)
    last_scale = passes[-1].scale if passes else 1
    rows = STRIP_BYTES // (largest.width * planes * result.dtype.itemsize)
    most = STRIP_INPUT_ROWS // (4 if passes and all(step.keeps_tiles for step in passes) else 1)
    rows = min(max(rows, 64 * last_scale), most * last_scale)
    return max(rows * result.size.height // largest.height, 1)
