"""A picture with its subject marked out, before and after it is enlarged."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foveate.compute.workers import Workers
from foveate.effects.background import ground_of
from foveate.errors import NoSubjectError
from foveate.image.compositing import over, over_colour
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.planes import over_windows
from foveate.image.resampling import BICUBIC, BILINEAR, resize, resized

BOX_SIDE = 1024  # of the copy on which the box is found
SURVEY_SIDE = 256  # at which a background is looked for
SCRAPS = 0.02  # of all that shows; less than this off the subject is its fringe, not a background
FAINT = 24  # of 255; a fainter alpha does not count towards the subject's box


@dataclass(frozen=True)
class Foreground:
    """The matted subject. `alpha` and `outline` are one uint8 channel, of any size."""

    colour: Layer  # the picture's, with the background's share taken out along the edge
    alpha: Layer  # the subject's alpha
    outline: Layer  # the same, rougher and quick to render
    matted: bool = False  # `alpha` follows the picture's pixels, and is enlarged as they are

    @cached_property
    def box(self) -> Rectangle:
        """Around the subject, in the picture's pixels."""
        seen = resize(self.outline, BOX_SIDE)[..., 0] > FAINT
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

    def framed(self, frame: Rectangle) -> "Foreground":
        size = self.colour.size
        return replace(
            self,
            colour=self.colour.framed(frame),
            alpha=resized(self.alpha, size, BICUBIC).framed(frame, "constant"),
            outline=resized(self.outline, size, BILINEAR).framed(frame, "constant"),
        )


@dataclass(frozen=True)
class Scene:
    colour: Layer
    alpha: Layer | None  # the picture's own
    foreground: Foreground
    workers: Workers

    def framed(self, frame: Rectangle) -> "Scene":
        return replace(
            self,
            colour=self.colour.framed(frame),
            alpha=self.alpha and self.alpha.framed(frame, "constant"),
            foreground=self.foreground.framed(frame),
        )

    def small(self, layer: Layer, side: int) -> np.ndarray:
        """Any of its layers as float32, with the picture reduced to at most this longer side."""
        size = self.colour.size.within(side)
        return converted(resize(layer, size, workers=self.workers), np.float32)

    def ground(self, side: int) -> np.ndarray:
        return ground_of(
            self.small(self.colour, side),
            self.small(self.foreground.outline, side),
            self.small(self.alpha, side) if self.alpha else None,
        )

    @property
    def lacks_background(self) -> bool:
        """Whether the picture's own transparency already hides what is off the subject."""
        if self.alpha is None:
            return False
        seen, subject = (
            self.small(layer, SURVEY_SIDE)[..., 0]
            for layer in (self.alpha, self.foreground.outline)
        )
        off = over_windows(subject, np.maximum) <= FAINT / 255
        return bool(off.any() and seen[off].sum() < SCRAPS * seen.sum())

    def stretched(self, picture: np.ndarray, size: Size) -> Layer:
        """A small float picture, at the size and in the sample type of a result."""
        return resized(Layer.of(converted(picture, self.colour.dtype)), size, BICUBIC).clamped()


class Layout(NamedTuple):
    """The scene is stretched over `place`, on a result whose size is `canvas`."""

    scene: Scene
    place: Rectangle
    canvas: Size


class Enlarged(NamedTuple):
    """A scene's layers, at the size of its place."""

    colour: Layer
    own_alpha: Layer | None
    subject_alpha: Layer

    @property
    def opacity(self) -> Layer:
        """Of the subject by itself."""
        own = self.own_alpha
        return over_colour(own, self.subject_alpha, (0,)) if own else self.subject_alpha

    def over(self, back: Layer) -> Layer:
        return over(self.colour, self.subject_alpha, back.render)
