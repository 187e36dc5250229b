"""What the rest of Foveate knows of an upscaler."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer

# The share of restored detail, 0..255, that each pixel gets; the rest is plain enlargement. It is
# given a window of a layer, where that lies, and the layer's size. It may look 4 pixels away.
Weights = Callable[[np.ndarray, Rectangle, Size], np.ndarray]


@dataclass(frozen=True)
class WorkMap:
    """Where an upscaler does what: one uint8 channel, of the picture's shape but any size."""

    layer: Layer
    steps: int = 0  # if its values are amounts, the number of steps that 255 stands for
    dictionaries: tuple[str, ...] = ()  # otherwise, the dictionary that each value stands for


class Upscaler(Protocol):
    keeps_tiles: ClassVar[bool]  # whether what it computes beside a cut serves the next strip too

    @property
    def scale(self) -> int: ...

    @property
    def digest(self) -> str:
        """Equal for upscalers with equal weights."""

    def for_picture(self, source: Layer, workers: Workers) -> "Upscaler":
        """Having looked at the whole of a picture, if it must before it enlarges any part."""

    def enlarge(
        self, source: Layer, degradation: Degradation, weights: Weights | None = None
    ) -> Layer:
        """A grey or RGB layer, `scale` times as large, with its degradation removed."""

    def work_map(
        self, source: Layer, degradation: Degradation, weights: Weights | None
    ) -> WorkMap | None:
        """Of `enlarge` with the same arguments. None if it treats every pixel alike."""
