"""Finding the subject. It is found on a small copy of the picture, and serves any size of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import NoSubjectError
from foveate.image.compositing import on_white, split
from foveate.image.layers import Layer, converted
from foveate.image.resampling import resize

if TYPE_CHECKING:
    from foveate.matting.mattes import Matte
    from foveate.segmentation.dinov2.descriptors import Descriptors
    from foveate.segmentation.scribbles import Corrector, Stroke

SIDE = 1024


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
    _mattes: dict[Any, "Matte"] = field(default_factory=dict, init=False, repr=False)

    @property
    def picture(self) -> np.ndarray:
        return self.thumbnail.picture

    @property
    def is_empty(self) -> bool:
        return not self.probability.max() > 0.5

    def matte(self, source: Layer, workers: Workers) -> "Matte":
        """For the picture at any size. It is kept for the next to ask of the same layer."""
        from foveate.matting.mattes import refined

        if self.is_empty:
            raise NoSubjectError(f"no {self.name} found")
        if (matte := self._mattes.get(source)) is None:
            matte = refined(split(source)[0], self.picture, self.probability, workers)
            for stale in list(self._mattes)[:-1]:
                self._mattes.pop(stale, None)
            self._mattes[source] = matte
        return matte

    @cached_property
    def corrector(self) -> "Corrector":
        from foveate.segmentation.scribbles import Corrector

        return Corrector(self.picture, self.thumbnail.descriptors, self.probability)

    def corrected(self, strokes: Sequence["Stroke"]) -> "Subject":
        """With brush strokes applied, each to the whole region that looks like it."""
        return replace(self, probability=self.corrector.corrected(strokes))


def find_in(thumbnail: Thumbnail, wanted: Any, **separation: str) -> Subject:
    """`wanted` is `auto`, or a tuple of class models."""
    picture, workers = thumbnail.picture, thumbnail.workers
    if wanted == "auto":
        from foveate.segmentation.salient import salient_probability

        return Subject(thumbnail, salient_probability(picture, thumbnail.descriptors, workers))
    name = " or ".join(model.name for model in wanted)
    if wanted[0].solver == "exact":
        from foveate.segmentation.exact import separate

        return Subject(
            thumbnail, separate(picture, wanted, workers=workers, **separation).probability, name
        )
    from foveate.segmentation.classes import class_probability

    each = [class_probability(picture, thumbnail.descriptors, model, workers) for model in wanted]
    return Subject(thumbnail, np.maximum.reduce(each), name)
