"""The subject's alpha, and its colour freed of the background's: from a mask or a trimap."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from foveate.compute.workers import Workers
from foveate.effects.scene import Foreground
from foveate.image.compositing import combined, ratio_of, split
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BILINEAR, resized
from foveate.io.masks.reading import Mask, levels_of, read_mask
from foveate.io.masks.trimaps import along_the_edge, read_trimap
from foveate.pipeline.resolve import ResolvedOptions
from foveate.segmentation.subject import Subject

if TYPE_CHECKING:
    from foveate.matting.mattes import Matte


class MaskCache:
    """The options' mask or trimap, which is read once for all the frames of one size."""

    def __init__(self, options: ResolvedOptions) -> None:
        self.mask: Callable[[Size], Mask] = lru_cache(1)(
            lambda size: read_mask(options.mask, size, options.limits)
        )
        self.trimap: Callable[[Size], Layer] = lru_cache(1)(
            lambda size: read_trimap(options.trimap, size, options.limits)
        )


def matte(
    source: Layer, subject: Subject | None, options: ResolvedOptions, masks: MaskCache
) -> Foreground | None:
    """From the subject that was found, or else the user's trimap or mask, if there is one.

    The result depends on the alpha alone, and not on where that came from. So a matte that is
    saved, and given back as the mask, has the same result.
    """
    (colour, own), workers = split(source), Workers(options.cores)
    found = subject and subject.matte(source, workers)
    alpha = found.alpha if found else _given_alpha(colour, own, options, masks)
    if alpha is None:
        return None
    if own:
        alpha = combined(own, resized(alpha, source.size), _lesser)
    if _needs_foreground(alpha, options):
        colour = (found if found and not own else _matte_of(colour, own, alpha, workers)).colour
    if options.shrink or options.feather:
        alpha = _adjusted(_eight_bit(resized(alpha, source.size)), options)
    return Foreground(colour, alpha, workers)


def _given_alpha(
    colour: Layer, own: Layer | None, options: ResolvedOptions, masks: MaskCache
) -> Layer | None:
    if options.trimap is not None:
        trimap = masks.trimap(colour.size)
    elif options.mask is None:
        return None
    else:
        mask = masks.mask(colour.size)
        if not (mask.is_hard and (options.task != "upscale" or options.effect)):
            return mask.layer
        trimap = along_the_edge(mask.layer, own and resized(own, mask.layer.size))
    from foveate.matting.mattes import from_trimap

    return from_trimap(colour, resized(trimap, colour.size, BILINEAR), Workers(options.cores)).alpha


def _needs_foreground(alpha: Layer, options: ResolvedOptions) -> bool:
    """A plain enlargement by a black and white alpha mixes nothing, and keeps its own pixels."""
    if not options.hides_background or options.task == "matte":
        return False
    plain = options.task == "upscale" and not (options.effect or options.feather)
    return not (plain and set(levels_of(_eight_bit(alpha))) <= {0, 255})


def _matte_of(colour: Layer, own: Layer | None, alpha: Layer, workers: Workers) -> "Matte":
    """The picture's own transparency has mixed no background into its colours."""
    from foveate.matting.mattes import Matte

    mixed = _eight_bit(ratio_of(alpha, own)) if own else resized(alpha, colour.size)
    return Matte(colour, mixed, workers)


def _adjusted(alpha: Layer, options: ResolvedOptions) -> Layer:
    from foveate.matting.edges import feathered, shrunk

    alpha = shrunk(alpha, options.shrink) if options.shrink else alpha
    return feathered(alpha, options.feather) if options.feather else alpha


def _lesser(own: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Unlike a product, this leaves a cut-out as it is when it is cut out again."""
    return np.where(alpha < converted(own, np.uint8), converted(alpha, own.dtype), own)


def _eight_bit(alpha: Layer) -> Layer:
    return alpha.mapped(lambda levels: converted(levels, np.uint8))
