"""Reading the pictures that a class is learnt from."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import PictureError
from foveate.image.geometry import Size
from foveate.image.resampling import resize
from foveate.io.masks.reading import marks_subject
from foveate.training.masked import masked_pictures
from foveate.training.pictures import read_pictures

SIDE, LEAST_SIDE = 640, 64  # in pixels

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class MaskedExample:
    picture: np.ndarray  # 8-bit RGB
    mask: np.ndarray  # float32 [height, width], 1 on the subject

    def within(self, side: int) -> "MaskedExample":
        picture = resize(self.picture, side)
        return MaskedExample(picture, resize(self.mask, Size.of(picture)))


def read_examples(paths: Sequence[Path], masks: Path, workers: Workers) -> Iterator[MaskedExample]:
    """Each picture with the mask of its name, one at a time."""
    for done, path in enumerate(paths):
        workers.report(done / len(paths))
        for both in masked_pictures([path], masks):
            height, width = both.shape[:2]
            if min(height, width) < max(LEAST_SIDE, max(height, width) / 8):
                log.warning("skipped: %s: is too small or too narrow to learn from", path)
            else:
                mask = marks_subject(both[..., 3]).astype(np.float32)
                yield MaskedExample(both[..., :3], mask).within(SIDE)


def read_unmasked(paths: Sequence[Path], workers: Workers) -> Iterator[np.ndarray]:
    for done, path in enumerate(paths):
        workers.report(done / len(paths))
        for picture in read_pictures([path], LEAST_SIDE):
            yield resize(picture, SIDE, workers=workers.silent)


def check_sides(figure: int, ground: int) -> None:
    if not figure + ground:
        raise PictureError("there is no picture with a mask to learn from")
    if not figure:
        raise PictureError("the masks mark no subject, or a tiny one; paint it white on black")
    if not ground:
        raise PictureError("the masks leave no background; paint it black")
