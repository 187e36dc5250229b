"""The head that finds the salient subject, in NumPy. `training.head` has it in PyTorch.

A few transformer blocks over the descriptors decide what the subject is. A U-Net, which also sees
the pixels, then draws its outline.
"""

from functools import lru_cache

import numpy as np

from foveate.compute.indirect import Filters, convolve_rows
from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.resampling import resize
from foveate.matting.unet import CELL, UNet, by_cell, neighbours
from foveate.models.blocks import blocks_in
from foveate.models.head import HeadModel
from foveate.segmentation.dinov2.descriptors import Descriptors, standardised
from foveate.segmentation.dinov2.transformer import encode, in_panels, in_rows, linear, normalised

COARSE = 4  # points of the coarse map across a cell


def head_codes(head: HeadModel, descriptors: Descriptors, workers: Workers) -> np.ndarray:
    """[rows, columns, width]: what the head makes of each cell of the descriptors."""
    _, rows, columns, _ = descriptors.stages.shape
    count, table = rows * columns, neighbours(np.ones((rows, columns), bool), 1)
    cells = in_panels(np.concatenate(list(descriptors.stages), 2).reshape(count, -1))
    x = np.ascontiguousarray(in_rows(linear(head.layer("gather"), cells), count))
    local = _prepared(head)[0]
    panels = in_panels(convolve_rows(np.maximum(x, 0), local, workers, table, residual=x))
    list(encode(panels, count, blocks_in(head.weights), workers))
    codes = in_rows(normalised(head.layer("norm"), panels), count)
    return np.ascontiguousarray(codes).reshape(rows, columns, -1)


def head_logits(
    head: HeadModel, picture: np.ndarray, codes: np.ndarray, workers: Workers
) -> np.ndarray:
    """With CELL by CELL pixels to each code."""
    (rows, columns, width), (_, sketch, unet) = codes.shape, _prepared(head)
    flat, every = codes.reshape(-1, width), np.ones((rows, columns), bool)
    coarse = convolve_rows(flat, sketch, workers).reshape(rows, columns, 2, 2, 2, 2)
    coarse = coarse.transpose(0, 2, 4, 1, 3, 5).reshape(COARSE * rows, COARSE * columns)
    logits = resize(coarse, Size(columns, rows).times(CELL))
    pixels = by_cell(standardised(picture, rows * CELL, columns * CELL, workers))
    by_cell(logits)[every] += unet.logits(pixels[every], flat, every, workers)
    return logits


@lru_cache(maxsize=2)
def _prepared(head: HeadModel) -> tuple[Filters, Filters, UNet]:
    return Filters.of(*head.layer("local")), Filters.of(*head.layer("sketch")), UNet(head.weights)
