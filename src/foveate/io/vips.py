"""libvips, set up for files that are read once, with its errors as one line."""

import sys
from typing import Any

import numpy as np
import pyvips

from foveate.io.forking import allow_forking

Image = Any

# Cached operations would keep pixels in memory and files open, and are never asked for twice.
pyvips.cache_set_max(0)
if sys.platform == "linux":
    allow_forking()


def cause(error: Exception) -> str:
    """The first complaint of a codec, without the name of the routine that made it."""
    lines = (getattr(error, "detail", "") or str(error)).strip().splitlines() or [
        type(error).__name__
    ]
    return lines[0].split(": ", 1)[-1] if isinstance(error, pyvips.Error) else lines[0]


def field(image: Image, name: str, default: Any = None) -> Any:
    return image.get(name) if image.get_typeof(name) else default


def from_array(picture: np.ndarray) -> Image:
    """[height, width, channels] of grey or RGB, with or without alpha."""
    deep, grey = picture.dtype == np.uint16, picture.shape[2] < 3
    interpretation = [["srgb", "b-w"], ["rgb16", "grey16"]][deep][grey]
    return pyvips.Image.new_from_array(np.ascontiguousarray(picture), interpretation=interpretation)


def to_array(image: Image) -> np.ndarray:
    samples = np.frombuffer(
        image.write_to_memory(), {"uchar": np.uint8, "ushort": np.uint16}[image.format]
    )
    return samples.reshape(image.height, image.width, image.bands)
