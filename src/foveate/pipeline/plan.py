"""The pipeline's two steps: analyse a picture once, then render any rectangle of its result."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import prod

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import NoSubjectError, OptionError
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer
from foveate.pipeline.assessing import assess
from foveate.pipeline.checks import Colour
from foveate.pipeline.enlarging import Pass
from foveate.pipeline.figures import Figure, Markings, figure_in
from foveate.pipeline.options import Options
from foveate.pipeline.passes import Enlarger, Run
from foveate.pipeline.scenes import Scene
from foveate.pipeline.staging import around, notes_on, shown_in, staged
from foveate.pipeline.subjects import Subject
from foveate.pipeline.transparency import halved_towards, joined, over_colour, split
from foveate.upscaling.damage import Damage

Area = tuple[int, int, int, int]  # left, top, right, bottom
Progress = Callable[[float], None]

# Strips are tall because the blocks along a cut are solved on both sides of it.
STRIP_BYTES = 112 << 20
STRIP_INPUT_ROWS = 896


@dataclass(frozen=True)
class Plan:
    """Everything that is decided about one picture. It may be rendered from many threads."""

    result: Layer
    run: Run | None  # of the solver over the subject, or over the whole picture
    strip_rows: int
    threads: int
    frame: Rectangle  # the part of the source that it shows
    figure: Figure | None
    notes: tuple[str, ...]  # what the user should know

    @property
    def size(self) -> Size:
        return self.result.size

    @property
    def passes(self) -> list[Pass]:
        return self.run.passes if self.run else []

    @property
    def subject(self) -> Subject | None:
        """What was found, which another plan of the same picture may be given."""
        return self.figure.subject if self.figure else None

    @property
    def effort(self) -> Layer | None:
        """The share of its steps, 0..255, that the unrolled solver runs in each 4x4 block."""
        return self.run.effort if self.run else None

    @property
    def damage(self) -> Damage:
        """What is being put right, whether it was stated or estimated."""
        return self.passes[0].damage if self.passes else Damage()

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


def make_plan(
    source: Layer,
    options: Options,
    *,
    quantiser: float = 0,
    profile: bytes | None = None,
    flatten: Colour | None = None,
    damage: Damage | None = None,
    markings: Markings | None = None,
    solve: bool = True,
) -> Plan:
    """`quantiser` and `profile` are the file's; with `flatten`, transparency shows that colour.

    Frames share their `damage` and `markings`. Without `solve` it is a quick draft, which is
    only resampled.
    """
    size, workers = options.result_size(source.size), Workers(options.cores)
    options.limits.check_output([size] if options.is_sized_by_source else [])
    enlarger = Enlarger(options, lambda: damage or assess([source], 1, options, quantiser), solve)
    staying = enlarger.solves(source.size, size) or not options.is_sized_by_source
    pixels = source if staying else halved_towards(source, size)
    figure = figure_in(pixels, options, profile, markings or Markings(options))
    frame = source.size.rectangle
    colour, alpha = split(pixels)
    notes: tuple[str, ...] = ()

    if figure is None:
        colour, alpha = enlarger.colour(colour, size), alpha and enlarger.alpha(alpha, size)
    else:
        scene = Scene(colour, alpha, figure, enlarger, workers)
        notes = notes_on(scene, options)
        if options.crop is not None:
            frame = around(figure.box, source.size, options)
            scene, size = scene.framed(frame), options.result_size(frame.size)
        colour, alpha = staged(scene, size, options, profile)
        options.limits.check_output([colour.size])
    if alpha and flatten:
        colour, alpha = over_colour(colour, alpha, shown_in(flatten, profile)), None

    result, run = joined(colour, alpha), enlarger.runs[0] if enlarger.runs else None
    crowded = source.has_alpha or options.hides_background
    rows = _strip_rows(
        frame.size, result, run.passes if run else [], source.channels * (1 + crowded)
    )
    return Plan(result, run, rows, options.cores, frame, figure, notes)


def warm_up(options: Options) -> None:
    """Load or compile the kernels, and load the models, ahead of the first picture."""
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    with suppress(NoSubjectError):
        make_plan(Layer.of(noise), options).render()


def _strip_rows(source: Size, result: Layer, passes: list[Pass], planes: int) -> int:
    """Sized by the largest layer, of which this many planes are kept at once."""
    largest = max(source.times(prod(step.model.scale for step in passes)), result.size)
    last_scale = passes[-1].model.scale if passes else 1
    rows = STRIP_BYTES // (largest.width * planes * result.dtype.itemsize)
    rows = min(max(rows, 64 * last_scale), STRIP_INPUT_ROWS * last_scale)
    return max(rows * result.size.height // largest.height, 1)
