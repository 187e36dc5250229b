"""What a user's mask means."""

import os
from collections import defaultdict
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any

import numpy as np

from foveate.atomic import Stamp, folded
from foveate.compute.workers import Workers
from foveate.errors import PictureError, naming
from foveate.geometry import Size
from foveate.layers import Layer, converted, white
from foveate.pictures.arrays import take
from foveate.pictures.formats import PICTURE_SUFFIXES
from foveate.pictures.limits import Limits
from foveate.pipeline.inputs import read_still
from foveate.pipeline.options import Options

_ROWS_PER_SCAN = 512
_NEARLY_BLACK, _LOSSY_NOISE = 16, 40  # grey levels
MASK_ENDINGS = ("_mask", "_matte", "_trimap", "_cutout")
_ADVICE = "paint the subject white and the rest black"


def read_mask(mask: Any, size: Size, limits: Limits) -> Layer:
    """One uint8 channel, 255 on the subject. It has the picture's shape, but maybe not its size."""
    from_file = isinstance(mask, str | os.PathLike)
    with naming(f"the mask {mask}" if from_file else "the mask"):
        layer, lossy = opened_mask(mask, size, limits)
        if layer.has_alpha:
            alpha = layer.mapped(lambda pixels: converted(pixels[..., -1:], np.uint8))
            if (levels := levels_of(alpha))[0] < 128:
                return cleaned(alpha, levels, lossy=False)
        grey = _across_colours(layer, np.maximum)
        levels = levels_of(grey)
        all_true = levels == [1] and not from_file
        if all_true or (
            len(levels) == 2 and levels[0] == 0 and (levels[1] == 1 or layer.colours == 3)
        ):
            return grey.mapped(lambda pixels: (pixels > 0) * np.uint8(255))  # a label on black
        if (
            layer.colours == 3
            and levels_of(_across_colours(layer, np.minimum))[0] < levels[0] - _LOSSY_NOISE
        ):
            raise PictureError(f"is in colour, with no black; {_ADVICE}")
        if from_file and 0 < levels[-1] <= 128 + 64 * (len(levels) == 1):
            raise PictureError(f"has no white in it; {_ADVICE}")
        return cleaned(grey, levels, lossy=lossy)


def opened_mask(mask: Any, size: Size, limits: Limits) -> tuple[Layer, bool]:
    """As it was given, and whether its format is lossy."""
    from_file = isinstance(mask, str | os.PathLike)
    given = read_still(Path(mask), limits) if from_file else take(_with_range(mask))
    _check_shape(given.layer.size, size)
    return given.layer, given.lossy


def is_hard(mask: Layer) -> bool:
    return set(levels_of(mask)) <= {0, 255}


def mask_for(picture: Path, folder: Path) -> Path:
    """The file in a folder with the picture's name, whatever its suffix.

    `photo_mask`, `photo_matte`, `photo_trimap` and `photo_cutout` count too, as does
    `photo.jpg.png`. In the picture's own folder, only those do.
    """
    by_stem = _pictures_by_stem(folder, Stamp.of(folder))
    endings = MASK_ENDINGS if folder.resolve() == picture.parent.resolve() else ("", *MASK_ENDINGS)
    for stem in (picture.name, *(picture.stem + ending for ending in endings)):
        found = [folder / name for name in by_stem.get(folded(stem), [])]
        if len(found) > 1:
            raise PictureError(f"could have {found[0]} or {found[1]} as its mask; keep only one")
        if found:
            return found[0]
    raise PictureError(f"has no mask in {folder}; name one {picture.stem}{endings[0]}.png")


def with_masks_for(picture: Path, options: Options) -> Options:
    """With the picture's own mask or trimap in place of a folder of them."""
    return options.with_files(
        {name: mask_for(picture, Path(folder)) for name, folder in options.mask_folders.items()}
    )


@lru_cache(maxsize=4)
def _pictures_by_stem(folder: Path, _: Stamp | None) -> dict[str, list[str]]:
    """Listed once for a whole batch, and again when the folder's stamp changes."""
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise PictureError(f"the folder {folder} cannot be listed ({error.strerror})") from error
    by_stem = defaultdict(list)
    for name in names:
        stem, suffix = os.path.splitext(name)
        if suffix.lower() in PICTURE_SUFFIXES:
            by_stem[folded(stem)].append(name)
    return by_stem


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
