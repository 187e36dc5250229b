"""Mattes of any size: solved whole on a small copy, then a tile at a time along the edge."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import TYPE_CHECKING

import numpy as np

from foveate.compute.workers import ONE_THREAD, Workers
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.planes import packed
from foveate.image.resampling import resize
from foveate.io.masks.levels import UNKNOWN, known_and_unknown
from foveate.matting.automatic.solve import matted_mask
from foveate.matting.coarse import CoarseMatte

if TYPE_CHECKING:
    from foveate.matting.refiner import Features

COARSE_SIDE = 1024
WHOLE_PIXELS, WHOLE_UNKNOWN = 4 << 20, 1 << 20  # the most that is solved for at once
ROWS_PER_SCAN = 256


@dataclass(frozen=True)
class Matte:
    """A subject that is ready to be laid over another background.

    `alpha` is one uint8 channel at the source's size. All else follows from it and the source, so
    a saved alpha gives the same result as the matte that it came from.
    """

    source: Layer
    alpha: Layer
    workers: Workers

    @cached_property
    def coarse(self) -> np.ndarray:
        """A float32 [h, w] copy of alpha, of at most COARSE_SIDE pixels a side."""
        return _copy(self.alpha, self.source.size.within(COARSE_SIDE), self.workers)[..., 0]

    @cached_property
    def colour(self) -> Layer:
        """The source where alpha is 255, and freed of the background elsewhere.

        Under alpha 0 it is a blur of the subject's colours.
        """
        picture = _copy(self.source, Size.of(self.coarse), self.workers)
        return CoarseMatte(self.source, picture, self.coarse).colour_under(self.alpha)


def refined(
    source: Layer,
    picture: np.ndarray,
    probability: np.ndarray,
    workers: Workers,
    features: "Features | None" = None,
) -> Matte:
    """From the probability that each pixel of `picture` is the subject.

    The picture is 8-bit sRGB, and shows the source at its size or smaller. The head's masks, which
    have features, go to the learnt refiner. Others are coarser, and get closed-form matting.
    """
    if features:
        from foveate.matting.refiner import refine_mask, refine_matte  # SciPy is slow to import

        small = refine_mask(picture, probability, features, workers)
        return Matte(source, refine_matte(source, small), workers)
    coarse = matted_mask(packed(picture), probability, workers)
    alpha = Layer.of(converted(coarse, np.uint8)[..., None])
    if alpha.size != source.size:
        alpha = CoarseMatte(source, _copy(source, alpha.size, workers), coarse).alpha_along_edge()
    return Matte(source, alpha, workers)


def from_trimap(source: Layer, trimap: Layer, workers: Workers) -> Matte:
    """The trimap is one uint8 channel at the source's size, as `closed_form` takes it."""
    from foveate.matting.sampling import sampled_closed_form  # SciPy is slow to import

    unknown = sum(
        np.count_nonzero(known_and_unknown(trimap.render(strip, ONE_THREAD))[1])
        for strip in source.size.rectangle.strips(ROWS_PER_SCAN)
    )
    excess = max(source.size.width * source.size.height / WHOLE_PIXELS, unknown / WHOLE_UNKNOWN)
    if excess <= 1:
        whole = sampled_closed_form(source.whole(), trimap.whole()[..., 0], workers)
        return Matte(source, Layer.of(converted(whole, np.uint8)[..., None]), workers)
    size = source.size.scaled(1 / sqrt(excess))
    picture = _copy(source, size, workers)
    solution = sampled_closed_form(picture, _smaller_trimap(trimap, size, workers), workers)
    small_matte = CoarseMatte(source, picture, solution)
    alpha = small_matte.alpha_within(lambda window: trimap.render(window, ONE_THREAD)[..., 0])
    return Matte(source, alpha, workers)


def _smaller_trimap(trimap: Layer, size: Size, workers: Workers) -> np.ndarray:
    """A pixel is known if it covers a thin scribble of one kind, and less of the other."""
    least = 0.45 * size.width / trimap.size.width
    background, subject = (
        _copy(trimap.mapped(levels.take), size, workers)[..., 0] > least
        for levels in np.eye(256, dtype=np.uint8)[[0, 255]] * np.uint8(255)
    )
    return np.where(subject == background, np.uint8(UNKNOWN), subject * np.uint8(255))


def _copy(layer: Layer, size: Size, workers: Workers) -> np.ndarray:
    return converted(resize(layer, size, workers=workers), np.float32)
