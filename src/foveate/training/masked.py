"""Reading many pictures with their masks."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from foveate.errors import PictureError, naming
from foveate.evaluation.protocol import read_original
from foveate.image.geometry import Size
from foveate.image.layers import converted
from foveate.image.resampling import resize
from foveate.io.inputs import read_picture
from foveate.io.limits import Limits
from foveate.io.masks.reading import read_true_mask
from foveate.pipeline.mask_folders import mask_for

SIDE = 640  # the head sees no more than this

log = logging.getLogger(__name__)


def check_masks(paths: list[Path], masks: Path) -> None:
    """That each picture has one in the folder, before any slow work."""
    for path in paths:
        with naming(path):
            mask_for(path, masks)


def masked_pictures(paths: list[Path], masks: Path) -> Iterator[np.ndarray]:
    """Each as uint8 [height, width, 4]: RGB, and the mask of the same name in a folder.

    Large ones are reduced.
    """
    for path in paths:
        with naming(path):
            mask_path = mask_for(path, masks)
        try:
            picture = read_original(path, Limits())
            size = Size(picture.shape[1], picture.shape[0])
            mask = resize(read_true_mask(mask_path, size, Limits()), size)
        except PictureError as error:
            log.warning("skipped: %s", error)
        else:
            yield resize(np.dstack([picture, mask]), SIDE)


def read_cut_out(path: Path) -> Image.Image:
    """As RGBA."""
    with naming(path):
        pixels = converted(resize(read_picture(path, Limits(), rgb=True).layer, SIDE), np.uint8)
        if pixels.shape[2] != 4:
            raise PictureError("has no transparency, so it is not a cut-out")
    return Image.fromarray(pixels)
