"""Repeating pixels, which keeps pixel art and QR codes exact."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer
from foveate.image.resampling import nearest
from foveate.upscalers.protocol import Weights


@dataclass(frozen=True)
class PixelUpscaler:
    keeps_tiles: ClassVar[bool] = False

    scale: int
    digest: str = "pixel"

    def for_picture(self, source: Layer, workers: Workers) -> Self:
        return self

    def enlarge(
        self, source: Layer, degradation: Degradation, weights: Weights | None = None
    ) -> Layer:
        def render(area: Rectangle, workers: Workers) -> np.ndarray:
            window = area.cells(self.scale)
            large = window.times(self.scale)
            return nearest(source.render(window, workers), large.size, area.relative_to(large))

        return replace(source, size=source.size.times(self.scale), render=render)

    def work_map(self, source: Layer, degradation: Degradation, weights: Weights | None) -> None:
        return None
