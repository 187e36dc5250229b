"""A matte that was solved on a small copy of a picture, and how it is carried to full size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foveate.compute.workers import ONE_THREAD
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer, converted
from foveate.image.planes import outline, packed
from foveate.image.resampling import BICUBIC, BILINEAR, Filter, resized
from foveate.image.tiles import tiled
from foveate.io.masks.levels import UNKNOWN, known_and_unknown
from foveate.matting._foreground import add_detail
from foveate.matting.closed_form import Fit, solved
from foveate.matting.foreground import Colours, estimate_foreground, halved, relaxed

MARGIN = 12
DETAIL = Fit(epsilon=1e-6, tolerance=3e-4, steps=32)
# Towards the carried alpha. It is strong enough that a tile's margin hides its cut.
PULL = 0.05
# Grain would leave a veil over the background, and pinholes in the subject.
GRAIN = 4
LEVELS = np.r_[[0] * GRAIN, GRAIN : 256 - GRAIN, [255] * GRAIN].astype(np.uint8)


def in_levels(alpha: np.ndarray) -> np.ndarray:
    """Float alpha [h, w] as one uint8 channel, without grain."""
    return LEVELS.take(converted(alpha, np.uint8))[..., None]


@dataclass(frozen=True)
class CoarseMatte:
    """`picture` is a copy of the source, and `alpha` its matte; both are float32."""

    source: Layer
    picture: np.ndarray
    alpha: np.ndarray

    def alpha_within(self, trimap: Callable[[Rectangle], np.ndarray]) -> Layer:
        """Alpha at full size, given any window of a trimap.

        Compositing is linear, so the detail that the copy lacks is (F - B) times the detail that
        its alpha lacks. That gives a sharp guess, which closed-form matting then cleans.
        """

        def solve(window: Rectangle) -> np.ndarray:
            known = trimap(window)
            subject, unknown = known_and_unknown(known)
            if not unknown.any():
                return known[..., None]
            pixels = packed(self.source.render(window, ONE_THREAD))
            alpha = np.where(unknown, self.enlarged(self.alpha, window, BICUBIC)[..., 0], subject)
            blurry = self.enlarged(self.picture, window, BICUBIC)
            add_detail(pixels, blurry, *self._colours_in(window), unknown, alpha)
            alpha = solved(pixels, alpha, unknown, np.full_like(alpha, PULL), DETAIL, ONE_THREAD)
            return in_levels(alpha)

        return tiled(self.source.size, 1, np.dtype(np.uint8), MARGIN, solve)

    def alpha_along_edge(self, also: np.ndarray | bool = False) -> Layer:
        """Solved for wherever the small alpha varies, and `also` on a mask of its size."""
        levels = converted(self.alpha, np.uint8)
        trimap = np.where(outline(levels) | also, np.uint8(UNKNOWN), levels)
        return self.alpha_within(lambda window: self.enlarged(trimap, window)[..., 0])

    def colour_under(self, alpha: Layer) -> Layer:
        """The subject's colour at full size: the last level of foreground estimation."""
        source = self.source

        def solve(window: Rectangle) -> np.ndarray:
            opacity = alpha.render(window, ONE_THREAD)
            if not opacity.any():
                return self.enlarged(self._hidden, window)
            pixels = source.render(window, ONE_THREAD)
            if opacity.min() == 255:
                return pixels
            colours = relaxed(pixels, opacity[..., 0], self._colours_in(window))
            return converted(colours.front, source.dtype)

        return tiled(source.size, source.channels, source.dtype, 0, solve)

    def enlarged(
        self, small: np.ndarray, window: Rectangle, shape: Filter = BILINEAR
    ) -> np.ndarray:
        """A window of an array that is stretched over the source, as [h, w, channels]."""
        layer = resized(Layer.of(np.atleast_3d(small)), self.source.size, shape)
        return (layer.clamped() if shape is BICUBIC else layer).render(window, ONE_THREAD).copy()

    def _colours_in(self, window: Rectangle) -> Colours:
        return Colours(*(self.enlarged(part, window) for part in self._colours))

    @cached_property
    def _colours(self) -> Colours:
        return estimate_foreground(*halved(self.picture, self.alpha))

    @cached_property
    def _hidden(self) -> np.ndarray:
        return converted(self._colours.front, self.source.dtype)
