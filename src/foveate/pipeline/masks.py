"""What a user's mask means."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import PictureError, naming
from foveate.geometry import Size
from foveate.layers import Layer, converted, white
from foveate.pictures.arrays import take
from foveate.pictures.limits import Limits

_ROWS_PER_SCAN = 512


def read_mask(mask: Any, size: Size, limits: Limits) -> Layer:
    """One uint8 channel, 255 on the subject. It has the picture's shape, but maybe not its size."""
    from_file = isinstance(mask, str | os.PathLike)
    with naming(f"the mask {mask}" if from_file else "the mask"):
        layer = _open(Path(mask), limits) if from_file else take(_with_range(mask)).layer
        _check_shape(layer.size, size)
        if layer.has_alpha:
            alpha = layer.mapped(lambda pixels: converted(pixels[..., -1:], np.uint8))
            if _levels(alpha)[0] < 255:
                return alpha
        grey = layer.mapped(
            lambda pixels: np.maximum.reduce([pixels[..., [i]] for i in range(layer.colours)])
        )
        levels = _levels(grey.mapped(_small_numbers_kept))
        if len(levels) == 2 and levels[0] == 0 and (levels[1] == 1 or layer.colours == 3):
            # A label picture: 1, or a colour, on black.
            return grey.mapped(lambda pixels: (pixels > 0) * np.uint8(255))
        if from_file and 0 < levels[-1] <= 128 + 64 * (len(levels) == 1):
            raise PictureError("has no white in it; paint the subject white and the rest black")
        return grey.mapped(lambda pixels: converted(pixels, np.uint8))


def _open(path: Path, limits: Limits) -> Layer:
    from foveate.pictures.reading import open_picture

    picture = open_picture(path, limits)
    if len(picture.sizes) > 1:
        raise PictureError(f"has {len(picture.sizes)} frames; a mask has one")
    return next(picture.frames()).layer


def _with_range(mask: Any) -> Any:
    """Comparisons and `np.where` give arrays of types that no picture has."""
    if (
        isinstance(mask, np.ndarray)
        and mask.dtype.kind in "bi"
        and mask.size
        and 0 <= mask.min() <= mask.max() <= 255
    ):
        return mask.astype(np.uint8)
    return mask


def _check_shape(mask: Size, picture: Size) -> None:
    """Either may be a resized copy of the other, rounded to whole pixels."""
    small, large = sorted((mask, picture))
    if abs(small.width * large.height - small.height * large.width) > max(large):
        raise PictureError(f"is {mask}, which is not the shape of the upright picture ({picture})")


def _small_numbers_kept(pixels: np.ndarray) -> np.ndarray:
    """As 8 bits, where a 16-bit label of 1 stays 1."""
    grey = converted(pixels, np.uint8)
    return grey | (pixels == 1) if white(pixels.dtype) > 255 else grey


def _levels(layer: Layer) -> list[int]:
    """The lowest and highest values, with one between them if there is any."""
    levels: set[int] = set()
    for area in layer.size.rectangle.strips(_ROWS_PER_SCAN):
        pixels = layer.render(area, Workers())
        low, high = pixels.min(), pixels.max()
        levels |= {int(low), int(high), int((pixels * (pixels < high)).max(initial=low))}
    return sorted(levels)
