"""From the probability that a pixel is the subject to its opacity.

The two differ: where a finder hesitates, the subject is seldom translucent. A U-Net sees the
pixels, the probability and the head's codes, and corrects the probability's logit. It runs only
on the cells along the edge.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import label, maximum_filter

from foveate.compute.workers import ONE_THREAD, Workers
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, blurred, resize, resized
from foveate.image.tiles import tiled
from foveate.io.masks.levels import UNKNOWN
from foveate.matting.coarse import in_levels
from foveate.matting.unet import CELL, UNet, by_cell
from foveate.models.refiner import RefinerModel, bundled_refiner

SURE = 0.01  # the probability, of subject or of background, below which nothing is in doubt
SUREST = 0.002  # the prior is clipped this far from 0 and 1, so that it can be overruled
SOFTEST, FIRM = 1.0, 0.9  # pixels to a unit of logit: alpha's, and the head's in its own pixels
HAZE_REACH, MOST_GAIN = 2.5, 40
MATTE_REACH = 4  # pixels; a small matte is nearly right
FAINT, GAP = 0.01, 8  # the least alpha that shows, and the pixels that a broken strand may skip


class Features(NamedTuple):
    """The head's codes, [rows, columns, width], and the window of the picture that they cover."""

    codes: np.ndarray
    window: Rectangle

    def blank(self) -> "Features":
        """For a mask that has been changed, so that the head's codes would speak against it."""
        code = bundled_refiner().weights["mask_code"]
        return self._replace(codes=np.broadcast_to(code, self.codes.shape))

    def moved(self, right: int, down: int) -> "Features":
        return self._replace(window=self.window.moved(right, down))

    def at(self, y: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Interpolated at places in the picture."""
        (left, top, _, _), (width, height) = self.window, self.window.size
        last = np.subtract(self.codes.shape[:2], 1)
        places = np.stack([(y - top) / height, (x - left) / width], -1) * (last + 1) - 0.5
        whole, part = np.divmod(places.clip(0, last), 1)
        y0, x0 = np.moveaxis(whole.astype(int), -1, 0)
        y1, x1 = np.minimum(y0 + 1, last[0]), np.minimum(x0 + 1, last[1])
        down, across = np.split(part.astype(np.float32), 2, -1)
        upper = (1 - across) * self.codes[y0, x0] + across * self.codes[y0, x1]
        lower = (1 - across) * self.codes[y1, x0] + across * self.codes[y1, x1]
        return upper + down * (lower - upper)


def refine_mask(
    picture: np.ndarray, probability: np.ndarray, features: Features, workers: Workers
) -> np.ndarray:
    """Float32 alpha [h, w], for an 8-bit RGB picture.

    The network sees too little to judge a whole part that the head has hesitantly kept, and would
    tear holes in it. So the head's probability is made firm there first.
    """
    pitch = features.window.size.width / (CELL * features.codes.shape[1])  # of the head's pixels
    firm = np.maximum(probability, _steepened(probability.clip(0, 1), pitch * FIRM))
    alpha = refined_by(bundled_refiner(), picture, firm, features, workers)
    return _without_islands(_steepened(alpha, SOFTEST), probability)


def refine_matte(source: Layer, small: np.ndarray) -> Layer:
    """uint8 alpha at the source's size, from the float32 alpha of a smaller copy."""
    model, prior = bundled_refiner(), resized(Layer.of(small[..., None]), source.size, BICUBIC)
    if (plain := Layer.of(in_levels(small))).size == source.size:
        return plain

    def solve(window: Rectangle) -> np.ndarray:
        under = plain.render(_under(window, source.size, plain.size), ONE_THREAD)
        if under.min() == under.max():
            return np.full((*window.size[::-1], 1), under.min())
        picture = converted(source.render(window, ONE_THREAD), np.uint8)
        alpha, code = prior.render(window, ONE_THREAD)[..., 0], model.weights["matte_code"]
        return in_levels(refined_by(model, picture, alpha, code, ONE_THREAD, MATTE_REACH))

    return tiled(source.size, 1, np.dtype(np.uint8), CELL, solve)


def refined_by(
    model: RefinerModel,
    picture: np.ndarray,
    prior: np.ndarray,
    features: Features | np.ndarray,
    workers: Workers,
    reach: int = CELL,
) -> np.ndarray:
    """In place of features, one code may serve every cell."""
    (height, width), prior = prior.shape, _in_whole_cells(prior)
    chosen, alpha = _doubtful_cells(prior, reach), (prior > 0.5).astype(np.float32)
    if chosen.any():
        pixels = by_cell(_in_whole_cells(picture))[chosen]
        inputs, logits = network_inputs(pixels, by_cell(prior)[chosen])
        if isinstance(features, Features):
            codes = features.at(*(CELL * (index + 0.5) for index in chosen.nonzero()))
        else:
            codes = np.tile(features, (len(pixels), 1))
        logits += _unet(model).logits(inputs, codes, chosen, workers)
        by_cell(alpha)[chosen] = 0.5 + 0.5 * np.tanh(logits / 2)
    return alpha[:height, :width]


def _steepened(alpha: np.ndarray, softest: float) -> np.ndarray:
    """In place. Doubt shows as haze, whose logit takes more than `softest` pixels to gain 1.

    For a sigmoid, alpha (1 - alpha) over its slope is that distance.
    """
    rows, columns = (np.flatnonzero(((alpha > 0) & (alpha < 1)).any(axis)) for axis in (1, 0))
    if min(len(rows), len(columns)) < 2:
        return alpha
    box = alpha[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    down, across = np.gradient(box)
    small = Size.of(box).scaled(1 / max(HAZE_REACH * softest, 1))
    parts = box * (1 - box), np.sqrt(down**2 + across**2)
    mixed, slope = (blurred(resize(part, small), 0.8) for part in parts)
    gain = resize(np.minimum(mixed / (softest * slope + 1e-4), MOST_GAIN), Size.of(box))
    y, x = np.nonzero((gain > 1) & (parts[0] > 0))
    # In doubt, the network's last layer leaves a chequer of two pixels, which this mean cancels.
    padded, taps = np.pad(box, 1, "edge"), np.outer([1, 2, 1], [1, 2, 1]) / np.float32(16)
    mean = sum(tap * padded[y + i, x + j] for (i, j), tap in np.ndenumerate(taps))
    level, power = box[y, x], gain[y, x]
    level = (level + np.minimum(3 * (power - 1), 1) * (mean - level)).clip(0, 1)
    box[y, x] = level**power / (level**power + (1 - level) ** power)
    return alpha


def _without_islands(alpha: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """In place. What the network adds must be within a short gap of what the head found."""
    shown, found = (_in_whole_cells(mask) for mask in (alpha > FAINT, probability > 0.5))
    shown, found = (_largest(mask, GAP) for mask in (shown, found))
    labels, _ = label(shown, np.ones((3, 3)))
    stray = shown & ~np.isin(labels, labels[found])
    alpha[stray.repeat(GAP, 0).repeat(GAP, 1)[: len(alpha), : alpha.shape[1]]] = 0
    return alpha


def _largest(plane: np.ndarray, side: int) -> np.ndarray:
    """In each square of that side."""
    strips = plane.reshape(-1, side, plane.shape[1]).max(1)
    return strips.reshape(len(strips), -1, side).max(2)


def refiner_trimap(probability: np.ndarray) -> np.ndarray:
    """uint8 [h, w]: UNKNOWN where the refiner decides, and elsewhere 0 or 255."""
    unknown = _doubtful_cells(_in_whole_cells(probability), CELL).repeat(CELL, 0).repeat(CELL, 1)
    known = (probability > 0.5) * np.uint8(255)
    return np.where(unknown[Size.of(known).rectangle.slices], np.uint8(UNKNOWN), known)


def _in_whole_cells(picture: np.ndarray) -> np.ndarray:
    spare = [(0, -side % CELL if axis < 2 else 0) for axis, side in enumerate(picture.shape)]
    return np.pad(picture, spare, "edge")


def _doubtful_cells(prior: np.ndarray, reach: int) -> np.ndarray:
    """Those that are within about `reach` pixels of the edge or of any doubt."""
    subject, background = (_largest(mask, reach) for mask in (prior > SURE, prior < 1 - SURE))
    return _largest(maximum_filter(subject, 3) & maximum_filter(background, 3), CELL // reach)


def network_inputs(pixels: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From 8-bit grey or RGB and a prior: four channels, and the logits that they correct."""
    prior = prior.clip(SUREST, 1 - SUREST)
    logits, inputs = np.log(prior / (1 - prior)), np.empty((*prior.shape, 4), np.float32)
    inputs[..., :3], inputs[..., 3] = pixels * np.float32(1 / 48) - 2.4, logits / 4
    return inputs, logits


def _under(window: Rectangle, size: Size, small: Size) -> Rectangle:
    """The pixels of the small copy that bear on a window."""
    corners = np.multiply(window, np.tile(np.divide(small, size), 2)).astype(int)
    return Rectangle(*corners.tolist()).grown(3, small)


@lru_cache(maxsize=2)
def _unet(model: RefinerModel) -> UNet:
    return UNet(model.weights)
