"""The subject as a thing to place: from a mask, a trimap or a search."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import NoSubjectError
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.pipeline.masks import Mask, read_mask
from foveate.pipeline.options import Options
from foveate.pipeline.subjects import SIDE, Subject, find
from foveate.pipeline.transparency import split
from foveate.pipeline.trimaps import along_the_edge, read_trimap
from foveate.upscaling.resampling import BICUBIC, BILINEAR
from foveate.upscaling.resizing import resized, shrunk

if TYPE_CHECKING:
    from foveate.subject.mattes import Matte

FAINT = 24  # of 255; a fainter alpha does not count towards the subject's box


@dataclass(frozen=True)
class Figure:
    """`cover` and `outline` are one uint8 channel, of the picture's shape but any size."""

    colour: Layer  # the picture's, with the background's share taken out along the edge
    cover: Layer  # the subject's alpha
    outline: Layer  # the same, rougher and quick to render
    matted: bool = False  # `cover` follows the picture's pixels, and is enlarged as they are
    subject: Subject | None = None

    @cached_property
    def box(self) -> Rectangle:
        """Around the subject, in the picture's pixels."""
        seen = shrunk(self.outline, SIDE, Workers())[..., 0] > FAINT
        if not seen.any():
            raise NoSubjectError("no subject found")
        (width, height), (rows, columns) = self.colour.size, seen.shape
        x, y = (np.flatnonzero(seen.any(axis))[[0, -1]].tolist() for axis in (0, 1))
        return Rectangle(
            x[0] * width // columns,
            y[0] * height // rows,
            -(-(x[1] + 1) * width // columns),
            -(-(y[1] + 1) * height // rows),
        )

    def framed(self, frame: Rectangle) -> "Figure":
        size = self.colour.size
        return replace(
            self,
            colour=self.colour.framed(frame),
            cover=resized(self.cover, size, BICUBIC).framed(frame, "constant"),
            outline=resized(self.outline, size, BILINEAR).framed(frame, "constant"),
        )


class Markings:
    """The options' mask or trimap, which is read once for all the frames of one size."""

    def __init__(self, options: Options) -> None:
        self.mask: Callable[[Size], Mask] = lru_cache(1)(
            lambda size: read_mask(options.mask, size, options.limits)
        )
        self.trimap: Callable[[Size], Layer] = lru_cache(1)(
            lambda size: read_trimap(options.trimap, size, options.limits)
        )


def figure_in(
    source: Layer, options: Options, profile: bytes | None, markings: Markings
) -> Figure | None:
    """None if the options name no subject."""
    colour, workers = split(source)[0], Workers(options.cores)
    if options.subject is not None:
        subject = find(source, options, profile)
        return _already_cut_out(source, subject) or _matted(subject.matte(source, workers), subject)
    if options.trimap is not None:
        return _from_trimap(colour, markings.trimap(source.size), workers)
    if options.mask is None:
        return None
    mask = markings.mask(source.size)
    if options.hides_background and not mask.is_hard:
        from foveate.subject.mattes import from_alpha

        colour = from_alpha(colour, resized(mask.layer, source.size, BILINEAR), workers).colour
    elif options.task != "upscale" or options.effect:
        return _from_trimap(colour, along_the_edge(mask.layer), workers)
    return Figure(colour, mask.layer, mask.layer)


def _from_trimap(colour: Layer, trimap: Layer, workers: Workers) -> Figure:
    from foveate.subject.mattes import from_trimap

    return _matted(from_trimap(colour, resized(trimap, colour.size, BILINEAR), workers))


def _matted(matte: "Matte", subject: Subject | None = None) -> Figure:
    outline = Layer.of(converted(matte.coarse, np.uint8)[..., None])
    return Figure(matte.colour, matte.alpha, outline, True, subject)


def _already_cut_out(source: Layer, subject: Subject) -> Figure | None:
    """If the picture's own alpha leaves just the subject, a second matte would thin its edge."""
    colour, alpha = split(source)
    if alpha is None:
        return None
    own = converted(shrunk(alpha, SIDE, Workers()), np.uint8)
    size, opaque = Layer.of(own).size, own > 127
    found = resized(Layer.of(subject.probability[..., None]), size, BILINEAR).whole() > 0.5
    if opaque.mean() > 0.97 or (found & opaque).sum() <= 0.93 * opaque.sum():
        return None
    return Figure(colour, Layer.of(np.full_like(own, 255)), Layer.of(own), subject=subject)
