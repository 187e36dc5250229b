"""What a user's mask means."""

import os
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import PictureError, naming
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted, white
from foveate.io.arrays import take
from foveate.io.inputs import is_encoded, read_still
from foveate.io.limits import Limits

_ROWS_PER_SCAN, _SAMPLED_ROWS = 512, 64
_NEARLY_BLACK, _LOSSY_NOISE, _TINT = 16, 40, 24  # grey levels
_MID_GREY = range(116, 141)  # MSRC marks unlabelled scenery 128
_ADVICE = "paint the subject white and the rest black"


class Mask(NamedTuple):
    layer: Layer  # one uint8 channel, 255 on the subject; of the picture's shape, but any size
    levels: list[int]  # as `levels_of` gives them

    @staticmethod
    def of(layer: Layer, levels: list[int], *, lossy: bool) -> "Mask":
        """Cleaned. It is scanned again only if that changes it."""
        clean = cleaned(layer, levels, lossy=lossy)
        return Mask(clean, levels if clean is layer else levels_of(clean))

    @property
    def is_hard(self) -> bool:
        return set(self.levels) <= {0, 255}


def read_mask(mask: Any, size: Size, limits: Limits) -> Mask:
    """From any kind of picture, for a picture of this size."""
    from_file = is_encoded(mask)
    with naming(f"the mask {mask}" if isinstance(mask, str | os.PathLike) else "the mask"):
        layer, lossy = opened_mask(mask, size, limits)
        if layer.has_alpha:
            alpha = layer.mapped(lambda pixels: converted(pixels[..., -1:], np.uint8))
            if (levels := levels_of(alpha))[0] < 128 and not _is_painted_over(sample_of(layer)):
                return Mask.of(alpha, levels, lossy=False)
        grey = _across_colours(layer, np.maximum)
        levels = levels_of(grey)
        all_true = levels == [1] and not from_file
        if all_true or (
            len(levels) == 2 and levels[0] == 0 and (levels[1] == 1 or layer.colours == 3)
        ):
            label = grey.mapped(lambda pixels: (pixels > 0) * np.uint8(255))  # on black
            return Mask(label, [255 * (level > 0) for level in levels])
        if (
            layer.colours == 3
            and levels_of(_across_colours(layer, np.minimum))[0] < levels[0] - _LOSSY_NOISE
        ):
            raise PictureError(f"is in colour, with no black; {_ADVICE}")
        if layer.colours == 3 and _is_a_photo(sample_of(layer)[:, :3]):
            raise PictureError(f"looks like a photo, and has no transparency; {_ADVICE}")
        if from_file and 0 < levels[-1] <= 128 + 64 * (len(levels) == 1):
            raise PictureError(f"has no white in it; {_ADVICE}")
        return Mask.of(grey, levels, lossy=lossy)


def read_true_mask(path: Path, size: Size, limits: Limits) -> Layer:
    """One to score against or learn from. If its only greys are mid-grey, those are background."""
    mask, levels = read_mask(path, size, limits)
    labels = (0, *_MID_GREY, 255)
    if set(levels) <= set(labels) and np.isin(mask.whole(), labels).all():
        return mask.mapped(lambda pixels: marks_subject(pixels) * np.uint8(255))
    return mask


def marks_subject(levels: np.ndarray) -> np.ndarray:
    """A true mask's uint8 levels as yes or no: whether they are lighter than mid-grey."""
    return levels > _MID_GREY[-1]


def opened_mask(mask: Any, size: Size, limits: Limits) -> tuple[Layer, bool]:
    """As it was given, and whether its format is lossy."""
    given = read_still(mask, limits) if is_encoded(mask) else take(_with_range(mask))
    _check_shape(given.layer.size, size)
    return given.layer, given.lossy


def sample_of(layer: Layer) -> np.ndarray:
    """The pixels of rows spread over it, as uint8 [pixels, channels]."""
    rows = range(0, layer.size.height, -(-layer.size.height // _SAMPLED_ROWS))
    areas = (layer.size.rectangle._replace(top=y, bottom=y + 1) for y in rows)
    return converted(np.concatenate([layer.render(area, Workers())[0] for area in areas]), np.uint8)


def _is_painted_over(sample: np.ndarray) -> bool:
    """Whether it is black and white, and what transparency it has is too little to be meant."""
    colours = sample[:, :-1]
    black, light = (colours < _LOSSY_NOISE).all(1), (colours > 255 - _LOSSY_NOISE).all(1)
    opaque = sample[:, -1] == 255
    both = (black & opaque).any() and (light & opaque).any()
    return bool(both and opaque.mean() > 0.98 and (black | light).mean() > 0.9)


def _is_a_photo(colours: np.ndarray) -> bool:
    """A mask that is painted in a colour has its middle tones only along its edge."""
    brightest = colours.max(1)
    tinted = brightest - colours.min(1) > _TINT
    middling = tinted & (brightest < 255 - _LOSSY_NOISE)
    return bool(middling.mean() > 0.005 and middling.sum() > 0.4 * tinted.sum())


def _across_colours(layer: Layer, combine: np.ufunc) -> Layer:
    return layer.mapped(
        lambda pixels: _small_numbers_kept(
            reduce(combine, np.dsplit(pixels[..., : layer.colours], layer.colours))
        )
    )


def cleaned(mask: Layer, levels: list[int], *, lossy: bool) -> Layer:
    """Nearly black becomes black, since the faintest alpha would keep the whole background."""
    noise = _LOSSY_NOISE if lossy else levels[0] if levels[0] <= _NEARLY_BLACK else 0
    if not noise:
        return mask
    table = np.arange(256, dtype=np.uint8)
    table[: noise + 1], table[255 - noise :] = 0, 255
    return mask.mapped(table.take)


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


def levels_of(layer: Layer) -> list[int]:
    """The lowest and highest values, with one between them if there is any."""
    levels: set[int] = set()
    for area in layer.size.rectangle.strips(_ROWS_PER_SCAN):
        pixels = layer.render(area, Workers())
        low, high = pixels.min(), pixels.max()
        levels |= {int(low), int(high), int((pixels * (pixels < high)).max(initial=low))}
    return sorted(levels)
