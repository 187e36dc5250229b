"""A picture with its subject marked out, before and after it is enlarged."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foveate.compute.workers import Workers
from foveate.effects.background import ground_of
from foveate.errors import NoSubjectError
from foveate.image.compositing import over, ratio_of
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.planes import over_windows
from foveate.image.resampling import BICUBIC, resize, resized

BOX_SIDE = 1024  # of the copy on which the box is found
SURVEY_SIDE = 256  # at which a background is looked for
SCRAPS = 0.02  # of all that shows; less than this off the subject is its fringe, not a background
CUT = 0.03  # of the subject's side; this much of it along the picture's border was cut off
TRIMMED = 0.4  # less than this along all four borders is a picture that was cropped to fit
FAINT = 24  # of 255; a fainter alpha does not count towards the subject's box


@dataclass(frozen=True)
class Foreground:
    """The matted subject."""

    colour: Layer  # the picture's, with the background's share taken out along the edge
    opacity: Layer  # the subject's alpha, or the picture's own where that is less; of any size
    workers: Workers
    known_cut: tuple[float, ...] | None = None  # of the picture that it has been framed out of

    @property
    def alpha(self) -> Layer:
        """The opacity as uint8, which it need not be in a 16-bit picture."""
        return self.opacity.mapped(lambda levels: converted(levels, np.uint8))

    @cached_property
    def coarse(self) -> Layer:
        """A small uint8 copy of the alpha, which is quick to render."""
        return Layer.of(resize(self.alpha, BOX_SIDE, workers=self.workers))

    @cached_property
    def cut(self) -> tuple[float, ...]:
        """The share of its left, top, right and bottom that the picture's border cuts off, or 0."""
        if self.known_cut:
            return self.known_cut
        solid = self.coarse.whole()[..., 0] > 127
        height, width = (max(solid.any(axis).sum(), 1) for axis in (1, 0))
        borders = solid[:, 0], solid[0], solid[:, -1], solid[-1]
        shares = np.array([border.sum() for border in borders]) / (height, width, height, width)
        trimmed = shares.min() > 0 and shares.max() < TRIMMED
        return tuple(float(share) if share > CUT and not trimmed else 0 for share in shares)

    @property
    def stands(self) -> bool:
        """Whether the place where it meets the ground is in the picture."""
        return not self.cut[3] and bool(self.coarse.whole().max() > FAINT)

    @cached_property
    def box(self) -> Rectangle:
        """Around the subject, in the picture's pixels."""
        seen = self.coarse.whole()[..., 0] > FAINT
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
            opacity=resized(self.opacity, size, BICUBIC).clamped().framed(frame, "constant"),
            known_cut=self.cut,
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
            self.small(self.foreground.coarse, side),
            self.small(self.alpha, side) if self.alpha else None,
        )

    @property
    def lacks_background(self) -> bool:
        """Whether the picture's own transparency already hides what is off the subject."""
        if self.alpha is None:
            return False
        seen, subject = (
            self.small(layer, SURVEY_SIDE)[..., 0] for layer in (self.alpha, self.foreground.coarse)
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
    opacity: Layer  # of the subject by itself

    def over(self, back: Layer) -> Layer:
        """The colour, for a result that keeps the picture's own alpha."""
        own = self.own_alpha
        return over(self.colour, ratio_of(self.opacity, own) if own else self.opacity, back.render)


def with_margin(box: Rectangle, margin: int) -> Rectangle:
    """Unlike `Rectangle.grown`, it may reach past the picture."""
    return Rectangle(box.left - margin, box.top - margin, box.right + margin, box.bottom + margin)


def rescaled(area: Rectangle, size: Size, to: Size) -> Rectangle:
    """An area of a picture, when that is brought to another size. It keeps at least a pixel."""
    left, top, right, bottom = (
        np.rint(np.multiply(area, (*to, *to)) / (*size, *size)).astype(int).tolist()
    )
    return Rectangle(left, top, max(right, left + 1), max(bottom, top + 1))
