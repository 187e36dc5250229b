"""The stages that change a layer's size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement, count
from math import prod

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import needing_torch
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer
from foveate.models import BUNDLED_SCALES, UnrolledModel, bundled_model
from foveate.upscaling import unrolled
from foveate.upscaling.damage import Damage
from foveate.upscaling.depth import BLOCK
from foveate.upscaling.prefilter import prefiltered
from foveate.upscaling.resampling import Filter, resample, taps

# From a window of a layer, and where it lies in a picture of what size, the share of restored
# detail that each of its pixels gets. It may look up to a block away.
Selector = Callable[[np.ndarray, Rectangle, Size], np.ndarray]


@dataclass(frozen=True)
class Pass:
    """One run of the solver."""

    model: UnrolledModel
    tolerance: float
    damage: Damage
    device: str = "cpu"


def models_for(factor: float, own: UnrolledModel | None) -> list[UnrolledModel]:
    """The fewest models that together reach `factor`, with as little as possible left to reduce."""
    scales = (own.scale,) if own else BUNDLED_SCALES
    for length in count(1):
        chains = [c for c in combinations_with_replacement(scales, length) if prod(c) >= factor]
        if chains:
            break
    return [own or bundled_model(scale) for scale in sorted(min(chains, key=prod), reverse=True)]


def solver_on(device: str) -> Callable[..., np.ndarray]:
    if device == "cpu":
        return unrolled.restore
    with needing_torch(f"--device {device}"):
        from foveate.upscaling import coder
    return partial(coder.restore, device=coder.checked_device(device))


def restored(source: Layer, step: Pass, select: Selector | None) -> Layer:
    scale, restore = step.model.scale, solver_on(step.device)

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        blocks = area.cells(BLOCK * scale).times(BLOCK)
        window = blocks.grown(BLOCK * unrolled.reach(step.model), source.size)
        picture = source.render(window, workers.silent)
        weight = select(picture, window, source.size) if select else None
        return restore(
            prefiltered(picture, step.damage.softening, weight, workers),
            step.model,
            area.relative_to(window.times(scale)),
            tolerance=step.tolerance,
            damage=step.damage,
            weight=weight,
            dtype=picture.dtype,
            workers=workers,
        )

    return replace(source, size=source.size.times(scale), render=render)


def resized(source: Layer, size: Size, shape: Filter) -> Layer:
    if size == source.size:
        return source

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        across = taps(shape, source.size.width, size.width, area.left, area.right)
        down = taps(shape, source.size.height, size.height, area.top, area.bottom)
        (left, right), (top, bottom) = across.span(source.size.width), down.span(source.size.height)
        picture = source.render(Rectangle(left, top, right, bottom), workers)
        return resample(picture, across.counted_from(left), down.counted_from(top), workers)

    return replace(source, size=size, render=render)
