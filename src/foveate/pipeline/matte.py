"""The subject's alpha, and its colour freed of the background's: from a mask or a trimap."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from foveate.compute.workers import Workers
from foveate.effects.scene import Foreground
from foveate.image.compositing import split
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BILINEAR, resize, resized
from foveate.io.masks.reading import Mask, read_mask
from foveate.io.masks.trimaps import along_the_edge, read_trimap
from foveate.pipeline.resolve import ResolvedOptions
from foveate.segmentation.subject import SIDE, Subject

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
    """From the subject that was found, or else the user's trimap or mask, if there is one."""
    colour, workers = split(source)[0], Workers(options.cores)
    if subject:
        return _already_cut_out(source, subject) or _matted(subject.matte(source, workers))
    if options.trimap is not None:
        return _from_trimap(colour, masks.trimap(source.size), workers)
    if options.mask is None:
        return None
    mask = masks.mask(source.size)
    if options.hides_background and not mask.is_hard:
        from foveate.matting.mattes import from_alpha

        colour = from_alpha(colour, resized(mask.layer, source.size), workers).colour
    elif options.task != "upscale" or options.effect:
        return _from_trimap(colour, along_the_edge(mask.layer), workers)
    return Foreground(colour, mask.layer, mask.layer)


def _from_trimap(colour: Layer, trimap: Layer, workers: Workers) -> Foreground:
    from foveate.matting.mattes import from_trimap

    return _matted(from_trimap(colour, resized(trimap, colour.size, BILINEAR), workers))


def _matted(matte: "Matte") -> Foreground:
    outline = Layer.of(converted(matte.coarse, np.uint8)[..., None])
    return Foreground(matte.colour, matte.alpha, outline, matted=True)


def _already_cut_out(source: Layer, subject: Subject) -> Foreground | None:
    """If the picture's own alpha leaves just the subject, a second matte would thin its edge."""
    colour, alpha = split(source)
    if alpha is None:
        return None
    own = converted(resize(alpha, SIDE), np.uint8)
    size, opaque = Layer.of(own).size, own > 127
    found = resized(Layer.of(subject.probability[..., None]), size, BILINEAR).whole() > 0.5
    if opaque.mean() > 0.97 or (found & opaque).sum() <= 0.93 * opaque.sum():
        return None
    return Foreground(colour, Layer.of(np.full_like(own, 255)), Layer.of(own))
