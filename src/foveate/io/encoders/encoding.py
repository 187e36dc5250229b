"""What an encoder is given."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from foveate.image.geometry import Size
from foveate.io.formats import Format
from foveate.io.metadata.record import Metadata


@dataclass(frozen=True)
class Encoding:
    format: Format
    sizes: list[Size]  # of each frame
    quality: int | None = None  # 1 to 100; None for the format's default
    lossless: bool = False
    plays: int | None = None  # None unless it is an animation


@dataclass(frozen=True)
class OutputFrame:
    """One frame of a result, whose strips are computed as they are taken."""

    size: Size
    channels: int
    dtype: np.dtype
    strips: Iterator[np.ndarray]
    metadata: Metadata
    milliseconds: float = 0
