"""The exact solver as an upscaler of layers."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.degradation.prefilter import prefiltered_layer
from foveate.image.layers import Layer
from foveate.models.dictionaries import DictionaryModel, Region
from foveate.models.file import model_digest
from foveate.upscalers.protocol import Weights, WorkMap
from foveate.upscalers.scsr.regions import region_map
from foveate.upscalers.scsr.solver import restored


@dataclass(frozen=True)
class ScsrUpscaler:
    keeps_tiles: ClassVar[bool] = False

    model: DictionaryModel
    regions: np.ndarray | None = None  # which of its dictionaries serves where

    @property
    def scale(self) -> int:
        return self.model.scale

    @property
    def digest(self) -> str:
        return model_digest(self.model)

    def for_picture(self, source: Layer, workers: Workers) -> Self:
        return (
            replace(self, regions=region_map(source, workers)) if self.model.has_regions else self
        )

    def enlarge(
        self, source: Layer, degradation: Degradation, weights: Weights | None = None
    ) -> Layer:
        """Of the degradation, only the sharpness is corrected."""
        sharpened = prefiltered_layer(source, degradation.softening)
        return restored(sharpened, self.model, weights, self.regions)

    def work_map(
        self, source: Layer, degradation: Degradation, weights: Weights | None
    ) -> WorkMap | None:
        if self.regions is None:
            return None
        names = tuple(region.name.lower() for region in Region)
        return WorkMap(Layer.of(self.regions[..., None]), dictionaries=names)
