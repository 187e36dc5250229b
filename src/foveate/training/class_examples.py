"""Reading the pictures that a class is learnt from."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import PictureError
from foveate.layers import Layer
from foveate.pipeline.masks import marks_subject
from foveate.subject.planes import scaled
from foveate.training.masked import masked_pictures
from foveate.training.pictures import read_pictures
from foveate.upscaling.resizing import shrunk

SIDE, LEAST_SIDE = 640, 64  # in pixels

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Example:
    picture: np.ndarray  # 8-bit RGB
    mask: np.ndarray  # float32 [height, width], 1 on the subject

    def within(self, side: int) -> "Example":
        picture = shrunk(Layer.of(self.picture), side, Workers())
        return Example(picture, scaled(self.mask, *picture.shape[:2]))


def read_examples(paths: Sequence[Path], masks: Path, workers: Workers) -> Iterator[Example]:
    """Each picture with the mask of its name, one at a time."""
    for done, path in enumerate(paths):
        workers.report(done / len(paths))
        for both in masked_pictures([path], masks):
            height, width = both.shape[:2]
            if min(height, width) < max(LEAST_SIDE, max(height, width) / 8):
                log.warning("skipped: %s: is too small or too narrow to learn from", path)
            else:
                mask = marks_subject(both[..., 3]).astype(np.float32)
                yield Example(both[..., :3], mask).within(SIDE)


def read_unmasked(paths: Sequence[Path], workers: Workers) -> Iterator[np.ndarray]:
    for done, path in enumerate(paths):
        workers.report(done / len(paths))
        for picture in read_pictures([path], LEAST_SIDE):
            yield shrunk(Layer.of(picture), SIDE, workers.silent)


def check_sides(figure: int, ground: int) -> None:
    if not figure + ground:
        raise PictureError("there is no picture with a mask to learn from")
    if not figure:
        raise PictureError("the masks mark no subject, or a tiny one; paint it white on black")
    if not ground:
        raise PictureError("the masks leave no background; paint it black")
