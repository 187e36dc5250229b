"""One run of a solver, as a stage from a layer to a larger one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import needing_torch
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.models import UnrolledModel
from foveate.upscaling import unrolled
from foveate.upscaling.damage import Damage
from foveate.upscaling.depth import BLOCK, depth_reach, select_blocks
from foveate.upscaling.prefilter import prefiltered

# From a window of a layer, and where it lies in a picture of what size, the share of restored
# detail that each of its pixels gets. It may look up to a block away.
Selector = Callable[[np.ndarray, Rectangle, Size], np.ndarray]


@dataclass(frozen=True)
class Pass:
    """One run of the solver."""

    model: Any  # an UnrolledModel, or a DictionaryModel for the exact solver
    tolerance: float
    damage: Damage
    device: str = "cpu"
    regions: np.ndarray | None = None  # which of the exact solver's dictionaries serves where


def solver_on(device: str) -> Callable[..., np.ndarray]:
    if device == "cpu":
        return unrolled.restore
    with needing_torch(f"--device {device}"):
        from foveate.upscaling import coder
    return partial(coder.restore, device=coder.checked_device(device))


def restored(source: Layer, step: Pass, select: Selector | None) -> Layer:
    if not isinstance(step.model, UnrolledModel):
        from foveate.upscaling import exact

        return exact.restored(_prepared(source, step), step.model, select, step.regions)
    scale, restore = step.model.scale, solver_on(step.device)

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        blocks = area.cells(BLOCK * scale).times(BLOCK)
        window = blocks.grown(BLOCK * unrolled.reach(step.model), source.size)
        picture, weight = _input(source, window, step, select, workers)
        return restore(
            picture,
            step.model,
            area.relative_to(window.times(scale)),
            tolerance=step.tolerance,
            damage=step.damage,
            weight=weight,
            dtype=source.dtype,
            workers=workers,
        )

    return replace(source, size=source.size.times(scale), render=render)


def effort_of(source: Layer, step: Pass, select: Selector | None) -> Layer:
    """One uint8 for each block: the share of the model's steps that it runs."""

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        window = area.times(BLOCK).grown((depth_reach(step.model) + 1) * BLOCK, source.size)
        picture, weight = _input(source, window, step, select, workers)
        depth = select_blocks(
            np.ascontiguousarray(picture),
            step.model,
            step.tolerance,
            step.damage,
            weight,
            workers,
        ).depth[area.relative_to(window.cells(BLOCK)).slices]
        return (depth[..., None] * 255 // max(step.model.steps, 1)).astype(np.uint8)

    return Layer(source.size.rectangle.cells(BLOCK).size, 1, np.dtype(np.uint8), render)


def _input(
    source: Layer, window: Rectangle, step: Pass, select: Selector | None, workers: Workers
) -> tuple[np.ndarray, np.ndarray | None]:
    """The pixels that the solver is given, and their weights."""
    picture = source.render(window, workers.silent)
    weight = select(picture, window, source.size) if select else None
    return prefiltered(picture, step.damage.softening, weight, workers), weight


def _prepared(source: Layer, step: Pass) -> Layer:
    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        window = area.grown(BLOCK, source.size)
        picture = _input(source, window, step, None, workers)[0]
        return converted(picture[area.relative_to(window).slices], source.dtype)

    return replace(source, render=render)
