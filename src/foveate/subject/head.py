"""The head that finds the salient subject, in NumPy. `head_twin` is the same in PyTorch.

A few transformer blocks over the descriptors decide what the subject is. A convolutional decoder,
which also sees the pixels at each level, then draws its outline (Ronneberger et al. 2015).
"""

import numpy as np

from foveate.compute.memory import aligned
from foveate.compute.workers import Workers
from foveate.models.blocks import Affine, blocks_in
from foveate.models.head import CELL, LEVELS, HeadModel
from foveate.subject._transformer import PANEL, ROWS, convolve
from foveate.subject.descriptors import Descriptors, standardised, stretched
from foveate.subject.transformer import encode, in_panels, in_rows, linear, normalised
from foveate.upscaling.resampling import BILINEAR


def head_logits(
    head: HeadModel, picture: np.ndarray, descriptors: Descriptors, workers: Workers
) -> np.ndarray:
    """With CELL by CELL pixels to each cell of the descriptors."""
    _, rows, columns, _ = descriptors.stages.shape
    count = rows * columns

    def layer(name: str, planes: np.ndarray) -> np.ndarray:
        return convolved(head.layer(name), planes, workers)

    looks = [standardised(picture, rows * CELL, columns * CELL, workers).transpose(2, 0, 1)]
    for level in range(LEVELS):
        x = _rectified(layer(f"merge.{level}", _merged(looks[-1])))
        looks.append(_rectified(layer(f"look.{level}", x)))
    cells = in_panels(np.concatenate(list(descriptors.stages), 2).reshape(count, -1))
    x = in_rows(linear(head.layer("gather"), cells), count).T.reshape(-1, rows, columns)
    panels = in_panels((x + layer("local", np.maximum(x, 0))).reshape(-1, count).T)
    list(encode(panels, count, blocks_in(head.weights), workers))
    x = in_rows(normalised(head.layer("norm"), panels), count).T.reshape(-1, rows, columns)
    sketch = _split(_split(layer("sketch", x)))[0]
    for level in reversed(range(LEVELS)):
        x = _split(layer(f"split.{level}", x)) + looks.pop()
        x += layer(f"second.{level}", _rectified(layer(f"first.{level}", x)))
        x = _rectified(x)
    detail = _split(layer("logits", x))[0]
    return detail + _enlarged(sketch, detail.shape)


def convolved(layer: Affine, planes: np.ndarray, workers: Workers) -> np.ndarray:
    """[channel, height, width] through a 1x1 or 3x3 filter, with zeros beyond the border."""
    (channels, height, width), outputs = planes.shape, len(layer.bias)
    side = layer.weight.shape[-1] if layer.weight.ndim == 4 else 1
    rim, pitch = side // 2, width + side - 1
    # Rows run on into each other, so the last panel reads a little past the last plane.
    flat = aligned(channels * (height + 2 * rim) * pitch + PANEL + side)
    framed = flat[: -PANEL - side].reshape(channels, -1, pitch)
    framed[:, rim : rim + height, rim : rim + width] = planes
    taps = np.ravel_multi_index(tuple(np.indices((channels, side, side))), framed.shape).ravel()
    rows = np.arange(max(outputs, ROWS)) % outputs
    weight, bias = layer.weight.reshape(outputs, -1)[rows], layer.bias[rows]
    panels = -(-height * pitch // PANEL)
    out = np.empty((len(rows), panels * PANEL), np.float32)

    def fill(part: int) -> None:
        start, stop = (panels * n // workers.threads * PANEL for n in (part, part + 1))
        convolve(weight, bias, flat, taps, (start, stop), out, aligned((ROWS + len(taps)) * PANEL))

    workers.each(fill, range(workers.threads))
    return out[:outputs, : height * pitch].reshape(outputs, height, pitch)[..., :width]


def _enlarged(plane: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Bilinear, for values of any size: the resampler keeps to the range of a picture."""
    low, span = plane.min(), np.ptp(plane) + 1
    return (
        low
        + span
        * stretched((plane[..., None] - low) / span, shape[0], shape[1], BILINEAR, Workers())[
            ..., 0
        ]
    )


def _rectified(planes: np.ndarray) -> np.ndarray:
    return np.maximum(planes, 0, out=planes)


def _merged(planes: np.ndarray) -> np.ndarray:
    """Each two by two pixels as one, with four times the channels."""
    return np.concatenate([planes[:, y::2, x::2] for y, x in np.ndindex(2, 2)])


def _split(planes: np.ndarray) -> np.ndarray:
    channels, height, width = planes.shape
    out = np.empty((channels // 4, 2 * height, 2 * width), np.float32)
    for (y, x), quarter in zip(np.ndindex(2, 2), np.split(planes, 4), strict=True):
        out[:, y::2, x::2] = quarter
    return out
