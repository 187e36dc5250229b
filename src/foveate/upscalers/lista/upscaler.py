"""The unrolled solver as an upscaler of layers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.degradation.prefilter import prefiltered
from foveate.errors import needing_torch
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer
from foveate.models import UnrolledModel
from foveate.models.file import model_digest
from foveate.upscalers.lista import solver
from foveate.upscalers.lista.depth import BLOCK, depth_reach, select_blocks
from foveate.upscalers.protocol import Weights, WorkMap

LARGE, MOST_DISCOUNT = 1_200_000, 8  # pixels; and the factor by which the price of a step may rise


@dataclass(frozen=True)
class ListaUpscaler:
    keeps_tiles: ClassVar[bool] = False

    model: UnrolledModel
    tolerance: float
    device: str = "cpu"
    # Sharpening raises a picture's detail. With this, the tolerance rises too, and the time stays.
    discounts_sharpening: bool = False
    # The texture that a restoring style adds needs every step, and hardly shows in a large picture.
    discounts_size: bool = False

    @property
    def scale(self) -> int:
        return self.model.scale

    @property
    def digest(self) -> str:
        return model_digest(self.model)

    def for_picture(self, source: Layer, workers: Workers) -> Self:
        if not self.discounts_size:
            return self
        excess = np.clip(source.size.width * source.size.height / LARGE, 1, MOST_DISCOUNT)
        return replace(self, tolerance=self.tolerance * float(excess) ** 2, discounts_size=False)

    def enlarge(
        self, source: Layer, degradation: Degradation, weights: Weights | None = None
    ) -> Layer:
        restore = solver_on(self.device)

        def render(area: Rectangle, workers: Workers) -> np.ndarray:
            blocks = area.cells(BLOCK * self.scale).times(BLOCK)
            window = blocks.grown(BLOCK * solver.reach(self.model), source.size)
            picture, weight = _input(source, window, degradation, weights, workers)
            return restore(
                picture,
                self.model,
                area.relative_to(window.times(self.scale)),
                tolerance=self._tolerance(degradation),
                degradation=degradation,
                weight=weight,
                dtype=source.dtype,
                workers=workers,
            )

        return replace(source, size=source.size.times(self.scale), render=render)

    def work_map(self, source: Layer, degradation: Degradation, weights: Weights | None) -> WorkMap:
        """One value for each block: the share of the model's steps that it runs."""
        model, tolerance = self.model, self._tolerance(degradation)

        def render(area: Rectangle, workers: Workers) -> np.ndarray:
            window = area.times(BLOCK).grown((depth_reach(model) + 1) * BLOCK, source.size)
            picture, weight = _input(source, window, degradation, weights, workers)
            blocks = select_blocks(picture, model, tolerance, degradation, weight, workers)
            depth = blocks.depth[area.relative_to(window.cells(BLOCK)).slices]
            return (depth[..., None] * 255 // max(model.steps, 1)).astype(np.uint8)

        size = source.size.rectangle.cells(BLOCK).size
        return WorkMap(Layer(size, 1, np.dtype(np.uint8), render), steps=model.steps)

    def _tolerance(self, degradation: Degradation) -> float:
        return self.tolerance * (max(degradation.gain, 1) if self.discounts_sharpening else 1)


def solver_on(device: str) -> Callable[..., np.ndarray]:
    if device == "cpu":
        return solver.restore
    with needing_torch(f"--device {device}"):
        from foveate.upscalers.lista import module
    return partial(module.restore, device=module.checked_device(device))


def _input(
    source: Layer,
    window: Rectangle,
    degradation: Degradation,
    weights: Weights | None,
    workers: Workers,
) -> tuple[np.ndarray, np.ndarray | None]:
    """The pixels that the solver is given, and their weights."""
    picture = np.ascontiguousarray(source.render(window, workers.silent))
    weight = weights(picture, window, source.size) if weights else None
    return prefiltered(picture, degradation.softening, weight, workers), weight
