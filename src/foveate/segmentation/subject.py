"""Finding the subject. It is found on a small copy of the picture, and serves any size of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import NoSubjectError
from foveate.image.compositing import flat, on_white, split
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import resize

if TYPE_CHECKING:
    from foveate.matting.mattes import Matte
    from foveate.matting.refiner import Features
    from foveate.segmentation.dinov2.descriptors import Descriptors
    from foveate.segmentation.scribbles import Corrector, Stroke

SIDE = 1024
CONTEXT = 0.1  # of a box's longer side: the picture around it that the finder also sees

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the picture


@dataclass(frozen=True, eq=False)
class Thumbnail:
    """A picture as the subject finders see it. Each costly view of it is made once."""

    picture: np.ndarray  # 8-bit sRGB on white, of at most SIDE pixels a side
    workers: Workers

    @staticmethod
    def of(source: Layer, profile: bytes | None, workers: Workers) -> "Thumbnail":
        picture = converted(resize(on_white(source), SIDE, workers=workers), np.uint8)
        if profile:
            from foveate.io.metadata.colour import recoloured

            picture = recoloured(picture, profile, None)
        return Thumbnail(picture.repeat(3 // picture.shape[2], 2), workers)

    @cached_property
    def descriptors(self) -> "Descriptors":
        from foveate.segmentation.dinov2.descriptors import describe

        return describe(self.picture, self.workers)


@dataclass(frozen=True, eq=False)
class Subject:
    """What was found. As `Options.subject`, it saves looking again."""

    thumbnail: Thumbnail
    probability: np.ndarray  # float32, of the thumbnail's size
    name: str = "subject"
    features: "Features | None" = None  # the head's, if it found this
    _mattes: dict[Any, "Matte"] = field(default_factory=dict, init=False, repr=False)

    @property
    def picture(self) -> np.ndarray:
        return self.thumbnail.picture

    @property
    def is_empty(self) -> bool:
        return not self.probability.max() > 0.5

    def matte(self, source: Layer, workers: Workers) -> "Matte":
        """For the picture at any size. It is kept for the next to ask of the same layer."""
        from foveate.matting.mattes import Matte

        if self.is_empty:
            raise NoSubjectError(f"no {self.name} found")
        if (matte := self._mattes.get(source)) is None:
            matte = Matte(split(source)[0], self._alpha(source, workers), workers)
            for stale in list(self._mattes)[:-1]:
                self._mattes.pop(stale, None)
            self._mattes[source] = matte
        return matte

    @cached_property
    def corrector(self) -> "Corrector":
        from foveate.segmentation.scribbles import Corrector

        return Corrector(self.picture, self.thumbnail.descriptors, self.probability)

    def corrected(self, strokes: Sequence["Stroke"]) -> "Subject":
        """With brush strokes applied, in their order."""
        if not strokes:
            return self
        spreads = any(stroke.spread for stroke in strokes)  # the corrector needs descriptors
        spread = self.corrector.corrected(strokes) if spreads else self.probability
        probability = spread.copy()
        for stroke in strokes:
            probability[stroke.coverage(*probability.shape)] = stroke.keep
        features = self.features and self.features.blank()
        return _Corrected(
            self.thumbnail,
            probability,
            self.name,
            features,
            base=self,
            strokes=tuple(strokes),
            spread=spread,
        )

    def within(self, box: Box) -> "Subject":
        """With nothing left outside the box."""
        inside, probability = _pixels_of(box, Size.of(self.picture)).slices, 0 * self.probability
        probability[inside] = self.probability[inside]
        return _Boxed(self.thumbnail, probability, self.name, self.features, base=self, box=box)

    def _alpha(self, source: Layer, workers: Workers) -> Layer:
        if self._is_cut_out(source):  # a second matte would thin its edge
            return source.mapped(lambda pixels: converted(pixels[..., -1:], np.uint8))
        return self._refined(source, self.probability, workers)

    def _refined(self, source: Layer, probability: np.ndarray, workers: Workers) -> Layer:
        from foveate.matting.mattes import refined

        if not probability.max() > 0.5:
            return flat(source.size, 0)
        return refined(split(source)[0], self.picture, probability, workers, self.features).alpha

    def _is_cut_out(self, source: Layer) -> bool:
        """Whether the picture's own alpha already leaves just the subject."""
        if (alpha := split(source)[1]) is None:
            return False
        opaque = converted(resize(alpha, SIDE), np.uint8)[..., 0] > 127
        found = resize(self.probability, Size.of(opaque)) > 0.5
        return bool(opaque.mean() <= 0.97 and (found & opaque).sum() > 0.93 * opaque.sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class _Boxed(Subject):
    base: Subject
    box: Box

    def _alpha(self, source: Layer, workers: Workers) -> Layer:
        inside = _pixels_of(self.box, source.size)
        alpha = self.base.matte(source, workers).alpha.framed(inside)
        return alpha.framed(source.size.rectangle.relative_to(inside), "constant")


@dataclass(frozen=True, eq=False, kw_only=True)
class _Corrected(Subject):
    """Matting has no say under a stroke, and away from the strokes' regions nothing changes."""

    base: Subject
    strokes: tuple["Stroke", ...]
    spread: np.ndarray  # the probability without the strokes of the plain brush

    @property
    def corrector(self) -> "Corrector":
        return self.base.corrector

    def corrected(self, strokes: Sequence["Stroke"]) -> Subject:
        return self.base.corrected([*self.strokes, *strokes]) if strokes else self

    def _alpha(self, source: Layer, workers: Workers) -> Layer:
        from foveate.segmentation.scribbles.painting import changed_zone, firmed, painted, patched

        base = self.base
        alpha = flat(source.size, 0) if base.is_empty else base.matte(source, workers).alpha
        if spreading := [stroke for stroke in self.strokes if stroke.spread]:
            zone = changed_zone(base.probability, self.spread)
            alpha = patched(alpha, self._refined(source, self.spread, workers), zone)
            alpha = firmed(alpha, self.spread, spreading, workers)
        return painted(alpha, self.strokes)


def _pixels_of(box: Box, size: Size) -> Rectangle:
    """At least one."""
    left, top, right, bottom = (round(a * b) for a, b in zip(box, (*size, *size), strict=True))
    left, top = min(left, size.width - 1), min(top, size.height - 1)
    return Rectangle(left, top, max(right, left + 1), max(bottom, top + 1))


def find_within(thumbnail: Thumbnail, box: Box, wanted: Any, **separation: str) -> Subject:
    """As `find_in`, but it looks at the box alone, so what stands out elsewhere does not count."""
    size = Size.of(thumbnail.picture)
    inside = _pixels_of(box, size)
    window = inside.grown(round(CONTEXT * max(inside.size)), size)
    part = Thumbnail(thumbnail.picture[window.slices], thumbnail.workers)
    found = find_in(part, wanted, **separation)
    probability = np.zeros(size[::-1], np.float32)
    probability[window.slices] = found.probability
    features = found.features and found.features.moved(window.left, window.top)
    return Subject(thumbnail, probability, found.name, features).within(box)


def find_in(thumbnail: Thumbnail, wanted: Any, **separation: str) -> Subject:
    """`wanted` is `auto`, or a tuple of class models."""
    picture, workers = thumbnail.picture, thumbnail.workers
    if wanted == "auto":
        from foveate.segmentation.salient import find_salient

        probability, features = find_salient(picture, thumbnail.descriptors, workers)
        return Subject(thumbnail, probability, features=features)
    name = " or ".join(model.name for model in wanted)
    if wanted[0].solver == "exact":
        from foveate.segmentation.exact import separate

        return Subject(
            thumbnail, separate(picture, wanted, workers=workers, **separation).probability, name
        )
    from foveate.segmentation.classes import class_probability
    from foveate.segmentation.person import PERSON, outlined_by_head

    each = [class_probability(picture, thumbnail.descriptors, model, workers) for model in wanted]
    probability = np.maximum.reduce(each)
    if probability.max() > 0.5 and any(model.name == PERSON for model in wanted):
        salient = find_in(thumbnail, "auto")
        outlined = outlined_by_head(probability, salient.probability)
        return Subject(thumbnail, outlined, name, salient.features)
    return Subject(thumbnail, probability, name)
