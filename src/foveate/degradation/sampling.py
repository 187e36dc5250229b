"""The few crops from which a picture's degradation is estimated."""

import math

import numpy as np

from foveate.compute.workers import Workers
from foveate.image.colour import LUMA
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer, white

SIDE = 32  # crops lie on a grid of this pitch, and so on a JPEG's grid too
CANDIDATES = 192
PLANES = 4


def candidates(layer: Layer, most: int = CANDIDATES) -> np.ndarray:
    """[crops, SIDE, SIDE, colours], spread evenly over the picture, in its own type of sample."""
    across, down = (side // SIDE for side in layer.size)
    if not across * down:
        return np.empty((0, SIDE, SIDE, layer.colours), layer.dtype)
    rows = min(down, max(round(math.sqrt(most * down / across)), math.ceil(most / across)), most)
    columns = min(across, most // rows)
    bands = []
    for row in _spread(rows, down):
        band = layer.render(Rectangle(0, row * SIDE, across * SIDE, (row + 1) * SIDE), Workers())
        bands.append(band.reshape(SIDE, across, SIDE, -1).swapaxes(0, 1)[_spread(columns, across)])
    crops = np.concatenate(bands)
    # What is stored under transparency is no evidence, and the edge of it would mislead.
    return crops[crops[..., -1].min((1, 2)) > 0, ..., :-1] if layer.has_alpha else crops


def _spread(count: int, among: int) -> list[int]:
    return [(2 * i + 1) * among // (2 * count) for i in range(count)]


def detail(crops: np.ndarray) -> np.ndarray:
    """The RMS step between neighbouring pixels of each crop, in grey levels."""
    green = crops[..., crops.shape[3] // 2].astype(np.float32)
    steps = (
        green[:, 1::2] - green[:, ::2],
        green[:, :, 1::2] - green[:, :, ::2],
    )
    return np.sqrt(sum(np.einsum("nyx,nyx->n", step, step) for step in steps)) * (
        255 / white(crops.dtype) / SIDE
    )


def chosen(crops: np.ndarray, detailed: int, flat: int) -> np.ndarray:
    """The most detailed, which show sharpness, and then the flattest, which show noise."""
    order = np.argsort(-detail(crops), kind="stable")
    return crops[np.concatenate([order[:detailed], order[len(order) - flat :]])]


def colours(crops: np.ndarray) -> np.ndarray:
    """Luma and the two colour differences, [3, crops, SIDE, SIDE], in grey levels."""
    samples = np.moveaxis(crops, 3, 0).astype(np.float32, order="C") * np.float32(
        255 / white(crops.dtype)
    )
    red, green, blue = samples if len(samples) == 3 else [samples[0]] * 3
    luma = green + LUMA[0] * (red - green) + LUMA[2] * (blue - green)  # exact on grey
    return np.stack([luma, blue - luma, red - luma])


def grain(crops: np.ndarray) -> float:
    """The sigma of the white noise that would give the flattest crop its finest detail."""
    finest = np.diff(np.diff(crops.astype(np.float32), 2, axis=1), 2, axis=2)
    return float(np.sqrt((finest**2).mean((1, 2, 3)).min())) / 6 * 255 / white(crops.dtype)


def planes(three: np.ndarray) -> np.ndarray:
    """What the network sees of `colours`, [crops, SIDE - 2, SIDE - 2, PLANES].

    Luma at unit contrast shows the shape of edges. The fine detail of all three, on a compressed
    scale of grey levels, shows noise and quantisation.
    """
    luma = three[0]
    fine = three[..., 1:-1, 1:-1] - 0.25 * (
        three[..., :-2, 1:-1] + three[..., 2:, 1:-1] + three[..., 1:-1, :-2] + three[..., 1:-1, 2:]
    )
    centred = luma[:, 1:-1, 1:-1] - luma.mean((1, 2), keepdims=True)
    shape = centred / (centred.std((1, 2), keepdims=True) + 2)
    return np.stack([shape, *(fine / np.sqrt(4 * (np.abs(fine) + 1)))], 3)
