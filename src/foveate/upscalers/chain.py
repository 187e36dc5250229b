"""The passes of upscalers that take a layer to any size."""

from dataclasses import dataclass

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.image.resampling import BILINEAR, LANCZOS, Filter, resized
from foveate.upscalers.choice import UpscalerChoice
from foveate.upscalers.protocol import Upscaler, Weights


@dataclass(frozen=True)
class Chain:
    """Passes that reach `size` or go beyond it, and then a reduction. There may be no passes."""

    passes: list[Upscaler]
    size: Size
    reduction: Filter = LANCZOS

    @staticmethod
    def of(choice: UpscalerChoice, source: Layer, size: Size, workers: Workers) -> "Chain":
        factor = max(size.width / source.size.width, size.height / source.size.height)
        passes = choice.passes(factor)
        reduction = BILINEAR if choice.style == "pixel" else LANCZOS  # which would ring on it
        return Chain([each.for_picture(source, workers) for each in passes], size, reduction)

    def enlarge(self, layer: Layer, degradation: Degradation, weights: Weights | None) -> Layer:
        """The first pass removes the degradation, and hands a clean picture to the next."""
        for upscaler in self.passes:
            layer, degradation = upscaler.enlarge(layer, degradation, weights), Degradation()
        return resized(layer, self.size, self.reduction).clamped()
