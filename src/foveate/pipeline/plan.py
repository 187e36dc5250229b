"""The pipeline's two steps: analyse a picture once, then render any rectangle of its result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from foveate.compute.workers import Workers, available_cores
from foveate.errors import OptionError
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer
from foveate.pipeline.assessing import assess
from foveate.pipeline.backgrounds import composed
from foveate.pipeline.enlarging import Pass, Selector, models_for, resized, restored
from foveate.pipeline.masks import read_mask
from foveate.pipeline.options import TOLERANCES, Colour, Options
from foveate.pipeline.selectors import least_of, subject_selector, where_it_varies
from foveate.pipeline.transparency import (
    halved_towards,
    joined,
    over_colour,
    split,
)
from foveate.upscaling.damage import Damage
from foveate.upscaling.resampling import LANCZOS

Area = tuple[int, int, int, int]  # left, top, right, bottom
Progress = Callable[[float], None]

# Strips are tall because the blocks along a cut are solved on both sides of it.
STRIP_BYTES = 112 << 20
STRIP_INPUT_ROWS = 896


@dataclass(frozen=True)
class Plan:
    """Everything that is decided about one picture. It may be rendered from many threads."""

    result: Layer
    passes: list[Pass]
    strip_rows: int
    threads: int

    @property
    def size(self) -> Size:
        return self.result.size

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
) -> Plan:
    """`quantiser` and `profile` are the file's; with `flatten`, transparency shows that colour."""
    size, threads = options.result_size(source.size), int(options.threads or available_cores())
    options.limits.check_output([size])
    mask = None if options.mask is None else read_mask(options.mask, source.size, options.limits)
    factor = max(size.width / source.size.width, size.height / source.size.height)
    passes = []
    if factor >= 1 or options.asks_for_repair:
        passes = _passes(factor, damage or assess([source], 1, options, quantiser), options)

    colour, alpha = split(source if passes else halved_towards(source, size))
    selectors: list[Selector] = [subject_selector(mask)] if mask else []
    if source.dtype == np.uint16:
        selectors.append(where_it_varies)
    colour = _enlarged(colour, size, passes, least_of(selectors))
    if alpha:
        alpha = _enlarged(
            alpha, size, [replace(step, damage=Damage()) for step in passes], where_it_varies
        )
    if mask and options.hides_background:
        background = options.background
        background = (
            _in_profile(background, profile) if isinstance(background, tuple) else background
        )
        colour, alpha = composed(colour, alpha, mask, background, source, Workers(threads))
    if alpha and flatten:
        colour, alpha = over_colour(colour, alpha, _in_profile(flatten, profile)), None

    crowded = source.has_alpha or options.hides_background
    return Plan(joined(colour, alpha), passes, _strip_rows(source, size, passes, crowded), threads)


def _passes(factor: float, damage: Damage, options: Options) -> list[Pass]:
    """The first removes the damage, and hands a clean picture to the next."""
    return [
        Pass(model, TOLERANCES[options.effort], Damage() if index else damage, options.device)
        for index, model in enumerate(models_for(factor, options.model))
    ]


def _enlarged(layer: Layer, size: Size, passes: list[Pass], select: Selector | None) -> Layer:
    for step in passes:
        layer = restored(layer, step, select)
    return resized(layer, size, LANCZOS)


def _in_profile(colour: Colour, profile: bytes | None) -> Colour:
    if not profile:
        return colour
    from foveate.pictures.colour import in_profile

    return in_profile(colour, profile)


def _strip_rows(source: Layer, size: Size, passes: list[Pass], crowded: bool) -> int:
    """Sized by the largest layer. Compositing keeps several of those at once."""
    largest = source.size.times(prod(step.model.scale for step in passes))
    row_bytes = largest.width * source.channels * source.dtype.itemsize * (2 if crowded else 1)
    last_scale = passes[-1].model.scale if passes else 1
    rows = min(max(STRIP_BYTES // row_bytes, 64 * last_scale), STRIP_INPUT_ROWS * last_scale)
    return max(rows * size.height // largest.height, 1)
