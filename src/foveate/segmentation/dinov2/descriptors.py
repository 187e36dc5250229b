"""What each part of a picture shows, as DINOv2-small describes it."""

from dataclasses import dataclass

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.resampling import BICUBIC, resize
from foveate.segmentation.dinov2.backbone import PATCH, WIDTH, load_backbone
from foveate.segmentation.dinov2.transformer import encode, in_panels, in_rows, linear, normalised

PATCHES = 768  # about this many cover a picture: 24 by 32 for the usual shape
LEAST_SIDE = 8  # in patches
STAGES = 4  # descriptors are taken after each quarter of the blocks
MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255


@dataclass(frozen=True, eq=False)
class Descriptors:
    """`stages` is float32 [STAGES, rows, columns, 384]: after blocks 3, 6, 9 and 12, normalised.

    The cells are equal, and cover the whole picture.
    """

    stages: np.ndarray

    @property
    def grid(self) -> np.ndarray:
        """The last stage, which says most about what a thing is and least about how it looks."""
        return self.stages[-1]


def grid_shape(aspect: float, patches: int = PATCHES) -> tuple[int, int]:
    """Rows and columns for a picture that is `aspect` times as wide as it is high."""
    rows = min(max(round((patches / aspect) ** 0.5), LEAST_SIDE), patches // LEAST_SIDE)
    return rows, patches // rows


def standardised(picture: np.ndarray, height: int, width: int, workers: Workers) -> np.ndarray:
    """8-bit RGB, stretched to a size, as float32 with ImageNet's mean and spread taken out."""
    return (resize(picture, Size(width, height), BICUBIC, workers) - MEAN) / SPREAD


def describe(picture: np.ndarray, workers: Workers, patches: int = PATCHES) -> Descriptors:
    """Of an 8-bit RGB picture of any size. The first call on a machine downloads the weights."""
    backbone = load_backbone()
    rows, columns = grid_shape(picture.shape[1] / picture.shape[0], patches)
    count = rows * columns
    pixels = standardised(picture, rows * PATCH, columns * PATCH, workers)
    cells = pixels.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
    embedded = in_rows(linear(backbone.projection, in_panels(cells.reshape(count, -1))), count)
    panels = in_panels(
        np.vstack([embedded + backbone.positions_for(rows, columns), backbone.summary])
    )
    stages = np.empty((STAGES, count, WIDTH), np.float32)
    ends = np.ceil(np.arange(1, STAGES + 1) * len(backbone.blocks) / STAGES)
    for done in encode(panels, count + 1, backbone.blocks, workers):
        if done in ends:
            stages[ends == done] = in_rows(normalised(backbone.norm, panels), count)
    return Descriptors(stages.reshape(STAGES, rows, columns, WIDTH))
