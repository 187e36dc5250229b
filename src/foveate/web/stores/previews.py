"""Looking at part of a file's result, at any magnification, while its settings change."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal, NamedTuple

import numpy as np

from foveate.compute.workers import Workers, available_cores
from foveate.errors import OptionError
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BILINEAR, LANCZOS, STRIP_PIXELS, resized
from foveate.io.encoders.encoding import Encoding, OutputFrame
from foveate.io.encoders.writing import write
from foveate.io.formats import PNG
from foveate.io.limits import Limits
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Frame
from foveate.io.reading import open_picture
from foveate.options import MAX_EDGE, Options
from foveate.options.output import Output
from foveate.pipeline.files import Conversion
from foveate.pipeline.plan import Plan, Progress
from foveate.pipeline.resolve import ResolvedOptions, resolve
from foveate.pipeline.segment import segment
from foveate.segmentation.scribbles.strokes import Stroke
from foveate.segmentation.subject import SIDE, Subject, Thumbnail, find_in
from foveate.web.findings import Findings
from foveate.web.stores.memo import Memo

Shown = Literal["original", "result", "subject", "effort"]

LARGEST_VIEW = 2048**2  # pixels
LARGEST_WINDOW = 64 << 20  # the pixels that one row of a view is made from
_NOTHING = Layer.of(np.zeros((1, 1, 1), np.uint8))


@dataclass(frozen=True)
class RenderSettings:
    """All that a result depends on. Work is reused for as long as `options` is the same object."""

    options: ResolvedOptions
    output: Output
    strokes: tuple[Stroke, ...] = ()

    @property
    def for_matte(self) -> "RenderSettings":
        """The subject's alpha at the picture's size, as `cutout --matte` makes it."""
        given = self.options
        options = Options(task="matte", subject=given.subject, box=given.box, limits=given.limits)
        return RenderSettings(resolve(options), Output(), self.strokes)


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


class Rendered(NamedTuple):
    png: bytes
    findings: Findings


class Preview:
    """Of a file's first frame. Each stage is kept, so that a change repeats only the later ones."""

    def __init__(self, path: Path, limits: Limits) -> None:
        self._path, self._limits = path, limits
        self._frames: Memo[Frame] = Memo(2)
        self._copies: Memo[Frame] = Memo(2)
        self._thumbnails: Memo[Thumbnail] = Memo(2)
        self._found: Memo[Subject] = Memo(2)
        self._corrected: Memo[Subject] = Memo(2)
        self._plans: Memo[tuple[Plan, Findings]] = Memo(3)

    def conversion(self, rendering: RenderSettings) -> Conversion:
        """What makes the file. With no strokes it is the command's own, frame by frame."""
        conversion = self._checked(rendering)
        return self._with_subject(conversion, rendering) if rendering.strokes else conversion

    def render(self, rendering: RenderSettings, view: View, progress: Progress) -> Rendered:
        """In the colour profile that a saved result has. `progress` may raise to cancel."""
        workers, metadata = Workers(available_cores(), progress), Metadata()
        if view.shown == "original":
            whole = view.area == view.size.rectangle
            frame = self._copy(False, view.size) if whole else self._frame(False)
            layer, metadata, findings = frame.layer, frame.metadata, Findings()
        elif view.shown == "subject":
            subject = self._subject(self._checked(rendering.for_matte), rendering)
            layer = self._alpha(subject, rendering, view)
            findings = Findings(found=not subject.is_empty)
        elif view.shown == "effort":
            plan, findings = self._plan(rendering)
            layer = plan.work.layer if plan.work else _NOTHING
        else:
            plan, findings = self._plan(rendering, view.size if view.draft else None)
            layer = plan.result
            metadata = self._frame(self._rgb(self._checked(rendering))).metadata
        pixels = converted(_sampled(layer, view.size, view.area, workers), np.uint8)
        return Rendered(_encoded(pixels, metadata.stripped()), findings)

    def _checked(self, rendering: RenderSettings) -> Conversion:
        return Conversion.of(self._path, rendering.options, rendering.output)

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

    def _subject(self, conversion: Conversion, rendering: RenderSettings) -> Subject:
        if rendering.strokes and len(conversion.picture.sizes) > 1:
            raise OptionError("has several frames, and strokes correct a still picture")
        rgb, options = self._rgb(conversion), conversion.options
        found = self._found.get(
            (rgb, options.subject, options.box), lambda: self._find(rgb, options)
        )
        if not rendering.strokes:
            return found
        return self._corrected.get(
            (found, rendering.strokes), lambda: found.corrected(rendering.strokes)
        )

    def _find(self, rgb: bool, options: ResolvedOptions) -> Subject:
        """Without a box, every class shares one thumbnail and its descriptors."""
        layer, profile = (frame := self._frame(rgb)).layer, frame.metadata.profile
        if options.box and (boxed := segment(layer, options, profile)):
            return boxed
        workers = Workers(available_cores())
        thumbnail = self._thumbnails.get(rgb, lambda: Thumbnail.of(layer, profile, workers))
        return find_in(thumbnail, options.subject)

    def _with_subject(self, conversion: Conversion, rendering: RenderSettings) -> Conversion:
        subject = self._subject(conversion, rendering)
        return replace(conversion, options=replace(conversion.options, subject=subject, box=None))

    def _plan(
        self, rendering: RenderSettings, draft: Size | None = None, *, matte: bool = False
    ) -> tuple[Plan, Findings]:
        def make() -> Plan:
            conversion = self._checked(rendering.for_matte if matte else rendering)
            if conversion.options.subject:
                conversion = self._with_subject(conversion, rendering)
            if draft is None:
                return conversion.plan(self._frame(self._rgb(conversion)))
            options, size = _drafted(conversion.options, conversion.picture.sizes[0], draft)
            copy = self._copy(self._rgb(conversion), size)
            return replace(conversion, options=options).plan(copy, solve=False)

        def with_findings(plan: Plan) -> tuple[Plan, Findings]:
            if matte:
                return plan, Findings()
            return plan, Findings.of(plan, rendering.options, draft=draft is not None)

        return self._plans.get((rendering, draft, matte), lambda: with_findings(make()))

    def _alpha(self, subject: Subject, rendering: RenderSettings, view: View) -> Layer:
        """Black if nothing was found, so that strokes can say what should have been."""
        if view.draft or subject.is_empty:
            inside = Layer.of((subject.probability[..., None] > 0.5) * np.uint8(255))
            return resized(inside, view.size, BILINEAR)
        if not rendering.strokes:
            _ = subject.corrector.superpixels  # ahead of the first stroke
        return self._plan(rendering, matte=True)[0].result


def _drafted(options: ResolvedOptions, source: Size, draft: Size) -> tuple[ResolvedOptions, Size]:
    """The options that give a result of the draft's size, and the size of the copy they are for."""
    size = draft if options.is_sized_by_source else source.within(SIDE)
    feather, shrink = (
        min(pixels * size.width / source.width, MAX_EDGE)
        for pixels in (options.feather, options.shrink)
    )
    options = replace(options, scale=None, width=None, height=None, feather=feather, shrink=shrink)
    if options.canvas:
        return replace(options, canvas=draft), size
    return replace(options, width=draft.width), size


def _sampled(layer: Layer, size: Size, area: Rectangle, workers: Workers) -> np.ndarray:
    """Only a strip of the layer is rendered at a time, however far it is reduced."""
    if layer.has_alpha and layer.size != size:
        small = (
            resized(layer.mapped(_premultiplied), size, LANCZOS)
            .clamped()
            .mapped(lambda pixels: converted(_straight(pixels), layer.dtype))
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
    output_frame = OutputFrame(size, pixels.shape[2], pixels.dtype, iter([pixels]), metadata)
    with TemporaryFile() as file:
        write(file, iter([output_frame]), Encoding(PNG, [size]))
        file.seek(0)
        return file.read()
