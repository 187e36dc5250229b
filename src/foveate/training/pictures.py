"""Reading a folder of training pictures."""

import logging
from pathlib import Path

import numpy as np

from foveate.errors import PictureError
from foveate.evaluation.protocol import read_original
from foveate.io.limits import Limits
from foveate.training.crops import with_reductions
from foveate.training.drawings import drawing

BUDGET = 400_000_000  # pixels that are kept in memory
DRAWINGS = 32
MOST_HELD_OUT = 8

log = logging.getLogger(__name__)


def read_pictures(paths: list[Path], least_side: int) -> list[np.ndarray]:
    """As 8-bit RGB. If they do not fit the budget, the middle of each stands for it."""
    side = max(int((BUDGET / max(len(paths), 1)) ** 0.5), least_side, 256)
    pictures, allowance = [], 0  # what a small picture leaves of its share goes to the next
    for path in paths[:: -(-len(paths) * side**2 // (2 * BUDGET)) or 1]:
        allowance += side**2
        try:
            picture = read_original(path, Limits(), most_pixels=allowance)
        except PictureError as error:
            log.warning("skipped: %s", error)
            continue
        if min(picture.shape[:2]) < least_side:
            log.warning("skipped: %s: is less than %d pixels one way", path, least_side)
        else:
            pictures.append(picture)
            allowance -= picture.size // 3
    return pictures


def read_to_learn_and_test(paths: list[Path], least_side: int) -> tuple[list[np.ndarray], int]:
    """The pictures, and how many of them to hold out: a fifth, but at least one."""
    pictures = read_pictures(paths, least_side)
    if len(pictures) < 2:
        raise PictureError(f"learning needs at least two pictures of {least_side} pixels each way")
    return pictures, min(max(len(pictures) // 5, 1), MOST_HELD_OUT)


def middle(picture: np.ndarray, side: int) -> np.ndarray:
    top, left = (max(length - side, 0) // 2 for length in picture.shape[:2])
    return picture[top : top + side, left : left + side]


def general_pool(pictures: list[np.ndarray]) -> list[np.ndarray]:
    """For a model of everything: with smaller copies, and drawings."""
    drawn = [drawing(seed) for seed in range(min(DRAWINGS, len(pictures) // 4))]
    return [copy for picture in pictures + drawn for copy in with_reductions(picture)]
