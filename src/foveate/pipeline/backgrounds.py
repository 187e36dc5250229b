"""What becomes of the picture off the subject."""

from dataclasses import replace

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.pipeline.enlarging import resized
from foveate.pipeline.options import Colour
from foveate.pipeline.transparency import over, over_colour
from foveate.upscaling.blending import blend
from foveate.upscaling.resampling import BICUBIC, BILINEAR, blurred

BLUR = 0.012  # sigma, as a share of the picture's longer side
THUMBNAIL_SIDE = 256  # the blur is done at this size, where its sigma is three pixels
THUMBNAIL_ROWS = 16


def composed(
    colour: Layer,
    alpha: Layer | None,
    mask: Layer,
    background: str | Colour,
    source: Layer,
    workers: Workers,
) -> tuple[Layer, Layer | None]:
    """The colour and alpha of the enlarged picture, with its background replaced."""
    subject = resized(mask, colour.size, BICUBIC)
    if background == "blur":
        backdrop = resized(
            _blurred_background(source, mask, colour.dtype, workers), colour.size, BICUBIC
        )
        return over(colour, subject, backdrop.render), alpha
    opacity = over_colour(alpha, subject, (0,)) if alpha else subject
    if isinstance(background, tuple):
        return over_colour(colour, opacity, background), None
    return colour, opacity


def _blurred_background(source: Layer, mask: Layer, dtype: np.dtype, workers: Workers) -> Layer:
    """A small blurred picture of the background alone, so that the subject leaves no halo in it."""
    inside, colours = resized(mask, source.size, BILINEAR), source.colours

    def weighted(area: Rectangle, workers: Workers) -> np.ndarray:
        picture = source.render(area, workers)
        planes = np.ones((*picture.shape[:2], colours + 1), np.float32)
        planes[..., :colours] = converted(picture[..., :colours], np.float32)
        # Squared, since a half-covered pixel holds much of the subject's colour.
        weight = (1 - converted(inside.render(area, workers), np.float32)) ** 2
        if source.has_alpha:
            weight *= converted(picture[..., -1:], np.float32)
        return blend(planes, weight, np.zeros((1, 1, colours + 1), np.float32), workers)

    factor = min(THUMBNAIL_SIDE / max(source.size), 1)
    size = Size(*(max(round(side * factor), 1) for side in source.size))
    large = replace(source, channels=colours + 1, dtype=np.dtype(np.float32), render=weighted)
    small = resized(large, size, BILINEAR)
    thumbnail = np.concatenate(
        [small.render(area, workers) for area in size.rectangle.strips(THUMBNAIL_ROWS)]
    )
    # Far inside the subject no background is near, and a wider blur takes over.
    sigma = max(BLUR * max(size), 1)
    total = (
        blurred(thumbnail, sigma)
        + 1e-3 * blurred(thumbnail, 4 * sigma)
        + 1e-6 * thumbnail.mean((0, 1))
    )
    return Layer.of(
        converted(np.minimum(total[..., :-1] / np.maximum(total[..., -1:], 1e-20), 1), dtype)
    )
