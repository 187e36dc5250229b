"""The head that finds the salient subject, in NumPy. `training.head` has it in PyTorch.

A few transformer blocks over the descriptors decide what the subject is. A convolutional decoder,
which also sees the pixels at each level, then draws its outline (Ronneberger et al. 2015).
"""

import numpy as np

from foveate.compute.convolution import convolve
from foveate.compute.workers import Workers
from foveate.image.geometry import Size
from foveate.image.resampling import resize
from foveate.models.blocks import blocks_in
from foveate.models.head import CELL, LEVELS, HeadModel
from foveate.segmentation.dinov2.descriptors import Descriptors, standardised
from foveate.segmentation.dinov2.transformer import encode, in_panels, in_rows, linear, normalised


def head_logits(
    head: HeadModel, picture: np.ndarray, descriptors: Descriptors, workers: Workers
) -> np.ndarray:
    """With CELL by CELL pixels to each cell of the descriptors."""
    _, rows, columns, _ = descriptors.stages.shape
    count = rows * columns

    def layer(name: str, x: np.ndarray) -> np.ndarray:
        """A 1x1 or 3x3 convolution of [height, width, channels]."""
        weight, bias = head.layer(name)
        filters = weight.T[None, None] if weight.ndim == 2 else weight.transpose(2, 3, 1, 0)
        return convolve(x[None], filters, bias, workers, padding=len(filters) // 2)[0]

    skips = [standardised(picture, rows * CELL, columns * CELL, workers)]
    for level in range(LEVELS):
        x = _relu(layer(f"merge.{level}", _pixel_unshuffle(skips[-1])))
        skips.append(_relu(layer(f"look.{level}", x)))
    cells = in_panels(np.concatenate(list(descriptors.stages), 2).reshape(count, -1))
    x = in_rows(linear(head.layer("gather"), cells), count).reshape(rows, columns, -1)
    panels = in_panels((x + layer("local", np.maximum(x, 0))).reshape(count, -1))
    list(encode(panels, count, blocks_in(head.weights), workers))
    x = in_rows(normalised(head.layer("norm"), panels), count).reshape(rows, columns, -1)
    coarse = _pixel_shuffle(_pixel_shuffle(layer("sketch", x)))[..., 0]
    for level in reversed(range(LEVELS)):
        x = _pixel_shuffle(layer(f"split.{level}", x)) + skips.pop()
        x = _relu(x + layer(f"second.{level}", _relu(layer(f"first.{level}", x))))
    detail = _pixel_shuffle(layer("logits", x))[..., 0]
    return detail + resize(coarse, Size.of(detail))


def _relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0, out=x)


def _pixel_unshuffle(x: np.ndarray) -> np.ndarray:
    """Each two by two pixels as one, with four times the channels."""
    height, width = (side // 2 for side in x.shape[:2])
    return x.reshape(height, 2, width, 2, -1).swapaxes(1, 2).reshape(height, width, -1)


def _pixel_shuffle(x: np.ndarray) -> np.ndarray:
    height, width, _ = x.shape
    return x.reshape(height, width, 2, 2, -1).swapaxes(1, 2).reshape(2 * height, 2 * width, -1)
