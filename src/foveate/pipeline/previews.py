"""Looking at part of a file's result, at any magnification, while its settings change."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Literal

import numpy as np

from foveate.compute.workers import Workers, available_cores
from foveate.errors import OptionError
from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.pictures.encoding import Encoding, Sheet
from foveate.pictures.formats import PNG
from foveate.pictures.limits import Limits
from foveate.pictures.metadata import Metadata
from foveate.pictures.picture import Frame
from foveate.pictures.reading import open_picture
from foveate.pictures.writing import write
from foveate.pipeline.files import Conversion
from foveate.pipeline.memo import Memo
from foveate.pipeline.options import Options
from foveate.pipeline.output import Output
from foveate.pipeline.plan import Plan, Progress
from foveate.pipeline.subjects import SIDE, Sight, Subject, find_in
from foveate.upscaling.resampling import BILINEAR, LANCZOS
from foveate.upscaling.resizing import STRIP_PIXELS, resized

if TYPE_CHECKING:
    from foveate.subject.strokes import Stroke

Shown = Literal["original", "result", "subject", "effort"]

LARGEST_VIEW = 2048**2  # pixels
LARGEST_WINDOW = 64 << 20  # the pixels that one row of a view is made from
_NOTHING = Layer.of(np.zeros((1, 1, 1), np.uint8))


@dataclass(frozen=True)
class Recipe:
    """All that a result depends on. Work is reused for as long as `options` is the same object."""

    options: Options
    output: Output
    strokes: tuple["Stroke", ...] = ()

    @property
    def for_matte(self) -> "Recipe":
        """The subject's alpha at the picture's size, as `cutout --matte` makes it."""
        options = Options(task="matte", subject=self.options.subject, limits=self.options.limits)
        return Recipe(options, Output(), self.strokes)


@dataclass(frozen=True)
class View:
    """The `area` of what is shown, when the whole of it is brought to `size`.

    A `draft` is quick at any size of picture. Of the result, it is the same settings applied to a
    reduced copy, without the solver. Of the subject, it is the finder's answer, without matting.
    """

    shown: Shown
    size: Size
    area: Rectangle
    draft: bool = False

    def __post_init__(self) -> None:
        if self.area.grown(0, self.size) != self.area or min(self.area.size) < 1:
            raise OptionError(f"{tuple(self.area)} is not a rectangle within {self.size}")
        width, height = self.size if self.draft else self.area.size
        if width * height > LARGEST_VIEW:
            raise OptionError(f"a view has at most {LARGEST_VIEW:,} pixels")


class Preview:
    """Of a file's first frame. Each stage is kept, so that a change repeats only the later ones."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self._path, self._limits = path, limits
        self._frames: Memo[Frame] = Memo(2)
        self._copies: Memo[Frame] = Memo(2)
        self._sights: Memo[Sight] = Memo(2)
        self._found: Memo[Subject] = Memo(2)
        self._corrected: Memo[Subject] = Memo(2)
        self._plans: Memo[Plan] = Memo(3)

    def conversion(self, recipe: Recipe) -> Conversion:
        """What makes the file. With no strokes it is the command's own, frame by frame."""
        conversion = self._checked(recipe)
        return self._with_subject(conversion, recipe) if recipe.strokes else conversion

    def png(self, recipe: Recipe, view: View, progress: Progress) -> bytes:
        """In the colour profile that a saved result has. `progress` may raise to cancel."""
        workers, metadata = Workers(available_cores(), progress), Metadata()
        if view.shown == "original":
            whole = view.area == view.size.rectangle
            frame = self._copy(False, view.size) if whole else self._frame(False)
            layer, metadata = frame.layer, frame.metadata
        elif view.shown == "subject":
            layer = self._alpha(recipe, view)
        elif view.shown == "effort":
            layer = self._plan(recipe).effort or _NOTHING
        else:
            layer = self._plan(recipe, view.size if view.draft else None).result
            metadata = self._frame(self._rgb(self._checked(recipe))).metadata
        pixels = converted(_sampled(layer, view.size, view.area, workers), np.uint8)
        return _encoded(pixels, metadata.stripped())

    def _checked(self, recipe: Recipe) -> Conversion:
        return Conversion.of(self._path, recipe.options, recipe.output)

    def _rgb(self, conversion: Conversion) -> bool:
        """Whether a grey picture must be decoded again, as RGB."""
        return conversion.rgb and self._frame(False).layer.colours == 1

    def _frame(self, rgb: bool) -> Frame:
        return self._frames.get(
            rgb, lambda: next(open_picture(self._path, self._limits).frames(rgb=rgb))
        )

    def _copy(self, rgb: bool, size: Size) -> Frame:
        def reduce() -> Frame:
            frame, workers = self._frame(rgb), Workers(available_cores())
            pixels = _sampled(frame.layer, size, size.rectangle, workers)
            return replace(frame, layer=Layer.of(pixels))

        return self._copies.get((rgb, size), reduce)

    def _subject(self, conversion: Conversion, recipe: Recipe) -> Subject:
        if recipe.strokes and len(conversion.picture.sizes) > 1:
            raise OptionError("has several frames, and strokes correct a still picture")
        rgb, wanted = self._rgb(conversion), conversion.options.subject
        frame, workers = self._frame(rgb), Workers(available_cores())
        sight = self._sights.get(
            rgb, lambda: Sight.of(frame.layer, frame.metadata.profile, workers)
        )
        found = self._found.get((sight, wanted), lambda: find_in(sight, wanted))
        if not recipe.strokes:
            return found
        return self._corrected.get((found, recipe.strokes), lambda: found.corrected(recipe.strokes))

    def _with_subject(self, conversion: Conversion, recipe: Recipe) -> Conversion:
        options = replace(conversion.options, subject=self._subject(conversion, recipe))
        return replace(conversion, options=options)

    def _plan(self, recipe: Recipe, draft: Size | None = None, *, matte: bool = False) -> Plan:
        def make() -> Plan:
            conversion = self._checked(recipe.for_matte if matte else recipe)
            if conversion.options.subject:
                conversion = self._with_subject(conversion, recipe)
            if draft is None:
                return conversion.plan(self._frame(self._rgb(conversion)))
            options, size = replace(conversion.options, scale=1, width=None, height=None), draft
            if not options.is_sized_by_source:
                options = replace(options, scale=None, width=draft.width)
                size = conversion.picture.sizes[0].within(SIDE)
            copy = self._copy(self._rgb(conversion), size)
            return replace(conversion, options=options).plan(copy, solve=False)

        return self._plans.get((recipe, draft, matte), make)

    def _alpha(self, recipe: Recipe, view: View) -> Layer:
        """Black if nothing was found, so that strokes can say what should have been."""
        subject = self._subject(self._checked(recipe.for_matte), recipe)
        if view.draft or subject.is_empty:
            inside = Layer.of((subject.probability[..., None] > 0.5) * np.uint8(255))
            return resized(inside, view.size, BILINEAR)
        if not recipe.strokes:
            _ = subject.corrector.pieces  # ahead of the first stroke
        return self._plan(recipe, matte=True).result


def _sampled(layer: Layer, size: Size, area: Rectangle, workers: Workers) -> np.ndarray:
    """Only a strip of the layer is rendered at a time, however far it is reduced."""
    if layer.has_alpha and layer.size != size:
        small = resized(layer.mapped(_premultiplied), size, LANCZOS).mapped(
            lambda pixels: converted(_straight(pixels), layer.dtype)
        )
    else:
        small = resized(layer, size, LANCZOS)
    behind_a_row = area.size.width * layer.size.width * layer.size.height / size.width / size.height
    if (
        min(2 * LANCZOS.radius * behind_a_row, layer.size.width * layer.size.height)
        > LARGEST_WINDOW
    ):
        raise OptionError(f"is too large to be brought to {size}; ask for a part, or a larger size")
    strips = area.strips(max(int(STRIP_PIXELS / behind_a_row), 1))
    return np.concatenate([small.render(strip, workers) for strip in strips])


def _premultiplied(pixels: np.ndarray) -> np.ndarray:
    exact = converted(pixels, np.float32)
    return np.dstack([exact[..., :-1] * exact[..., -1:], exact[..., -1:]])


def _straight(pixels: np.ndarray) -> np.ndarray:
    colour = pixels[..., :-1] / np.maximum(pixels[..., -1:], np.float32(1e-6))
    return np.dstack([np.minimum(colour, 1), pixels[..., -1:]])


def _encoded(pixels: np.ndarray, metadata: Metadata) -> bytes:
    size = Layer.of(pixels).size
    sheet = Sheet(size, pixels.shape[2], pixels.dtype, iter([pixels]), metadata)
    with TemporaryFile() as file:
        write(file, iter([sheet]), Encoding(PNG, [size]))
        file.seek(0)
        return file.read()
