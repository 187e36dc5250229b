"""The pipeline from file to file."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import NoSubjectError, OptionError, naming
from foveate.image.geometry import Size
from foveate.io.atomic import Inheritance
from foveate.io.encoders.encoding import Encoding, OutputFrame
from foveate.io.encoders.writing import write
from foveate.io.formats import (
    PICTURE_SUFFIXES,
    Contents,
    default_format,
    format_named,
    suffix_for,
)
from foveate.io.inputs import read_picture
from foveate.io.metadata.placement import Placement
from foveate.io.metadata.record import Metadata
from foveate.io.metadata.updating import for_result
from foveate.io.picture import Frame, Picture, decoding
from foveate.io.reading import open_picture
from foveate.options import Options
from foveate.options.checks import Colour, parse_colour
from foveate.options.output import Output
from foveate.pipeline.estimate import Assessment, estimate
from foveate.pipeline.mask_folders import with_masks_for
from foveate.pipeline.matte import MaskCache
from foveate.pipeline.plan import Plan, Progress
from foveate.pipeline.resolve import ResolvedOptions, resolve
from foveate.pipeline.stages import make_plan


@dataclass(frozen=True, kw_only=True)
class FileConversion(ABC):
    """One file's job, checked as far as its header allows."""

    options: ResolvedOptions
    output: Output
    label: str
    notes: list[str] = field(default_factory=list)  # what the user should know; grows during `run`
    styles: list[str] = field(default_factory=list)  # those that `run` has used

    @property
    @abstractmethod
    def megapixels(self) -> float:
        """Of the input that is held at once."""

    @abstractmethod
    def suffix_for(self, source: Path) -> str: ...

    @abstractmethod
    def run(self, file: BinaryIO, progress: Progress | None = None) -> None: ...

    def name_for(self, source: Path) -> str:
        return f"{source.stem}_{self.label}{self.suffix_for(source)}"

    def inheritance(self, source: Path | bytes) -> Inheritance:
        """What the result's file takes over from the files whose pixels it shows."""
        own = [source] if isinstance(source, Path) else []
        onto = [path for name, path in self.options.files.items() if name == "onto"]
        with decoding():
            statuses = tuple(map(os.stat, own + onto))
        timed = own and self.output.keep_time
        return Inheritance(statuses, statuses[0].st_mtime_ns if timed else None)


@dataclass(frozen=True)
class Conversion(FileConversion):
    """Of a picture, which may have several frames or pages."""

    picture: Picture
    encoding: Encoding

    @staticmethod
    def of(
        source: Path | bytes, options: Options, output: Output, target_suffix: str = ""
    ) -> "Conversion":
        options, picture = resolve(options), open_picture(source, options.limits)
        options = with_masks_for(source, options) if isinstance(source, Path) else options
        label, canvases = label_for(options, output), _canvases(picture, options)
        options = _sized_for_print(options, output, canvases[0])
        sizes = [options.result_size(size) for size in canvases]
        options.limits.check_output(sizes)
        animated = picture.plays is not None
        if animated and options.crop is not None:
            raise OptionError("an animation cannot be cropped to its subject")
        alpha = options.background == "transparent" or (picture.alpha and not options.is_opaque)
        hdr = picture.hdr and options.task != "matte"
        contents = Contents(alpha, animated, paged=len(sizes) > 1 and not animated, hdr=hdr)
        if asked := target_suffix or output.format_for(options):
            format = format_named(asked)
            if output.format and format is not format_named(output.format):
                raise OptionError(
                    f"a file named *{target_suffix} cannot be in the format {output.format}"
                )
        else:
            named = isinstance(source, Path) and source.suffix.lower() in PICTURE_SUFFIXES
            format = default_format(
                source.suffix if isinstance(source, Path) and named else picture.suffix, contents
            )
        format.check(contents, sizes)
        if animated:
            options.limits.check_animation(sizes)
        lossless = picture.lossless and output.quality is None and format.name == "WebP"
        notes = list(picture.notes)
        if alpha and not format.alpha and options.task != "matte":
            notes.append(
                f"{format.name} has no transparency, so it is flattened on {output.flatten}"
            )
        encoding = Encoding(format, sizes, output.quality, lossless, picture.plays)
        return Conversion(
            picture, encoding, options=options, output=output, label=label, notes=notes
        )

    @property
    def megapixels(self) -> float:
        return max(width * height for width, height in self.picture.sizes) / 1e6

    def suffix_for(self, source: Path) -> str:
        return suffix_for(source.suffix, self.encoding.format)

    @property
    def rgb(self) -> bool:
        """Whether a grey picture needs three channels."""
        tinted = self._flatten is not None and len(set(self._flatten)) > 1
        return not self.encoding.format.grey or self.options.paints_in_colour or tinted

    @property
    def _flatten(self) -> Colour | None:
        see_through = self.picture.alpha or self.options.background == "transparent"
        opaque = not self.encoding.format.alpha
        return parse_colour(self.output.flatten) if see_through and opaque else None

    @cached_property
    def _shared_assessment(self) -> Assessment | None:
        """One estimate serves a whole animation, which would otherwise flicker."""
        if self.picture.plays is None:
            return None
        layers = (frame.layer for frame in self.picture.frames())
        return estimate(layers, len(self.picture.sizes), self.options)

    @cached_property
    def _masks(self) -> MaskCache:
        return MaskCache(self.options)

    def plan(self, frame: Frame, *, solve: bool = True) -> Plan:
        """For one of `picture.frames(rgb=self.rgb)`."""
        return make_plan(
            frame.layer,
            self.options,
            quantiser=self.picture.quantiser,
            profile=frame.metadata.profile,
            flatten=self._flatten,
            assessment=self._shared_assessment,
            masks=self._masks,
            solve=solve,
        )

    def run(self, file: BinaryIO, progress: Progress | None = None) -> None:
        write(
            file,
            self._output_frames(Workers(1, progress) if progress else Workers()),
            self.encoding,
        )

    def _plans(self) -> Iterator[tuple[Frame, Plan]]:
        """A frame with no subject is all background, unless every frame is so."""
        empty, count = 0, len(self.picture.sizes)
        for index, frame in enumerate(self.picture.frames(rgb=self.rgb)):
            try:
                yield frame, self.plan(frame)
            except NoSubjectError:
                if (empty := empty + 1) == count:
                    raise
                nothing = np.zeros(frame.layer.size[::-1], np.uint8)
                options = replace(self.options, subject=None, method=None, rule=None, mask=nothing)
                with naming(f"frame {index + 1}"):
                    plan = replace(self, options=options).plan(frame)
                yield frame, plan

    def _output_frames(self, listener: Workers) -> Iterator[OutputFrame]:
        format, count = self.encoding.format, len(self.encoding.sizes)
        for index, (frame, plan) in enumerate(self._plans()):
            format.check(Contents(), [plan.size])
            if plan.style and plan.style not in self.styles:
                self.styles.append(plan.style)
            metadata = self._metadata(frame, plan)
            lost = [f"metadata left out: {', '.join(metadata.left_out)}"] * bool(metadata.left_out)
            self.notes.extend(note for note in (*plan.notes, *lost) if note not in self.notes)
            if index == 0 and frame.layer.dtype == np.uint16 and format.bits == 8:
                self.notes.append(f"{format.name} holds 8 bits; write PNG or TIFF to keep them all")
            yield OutputFrame(
                plan.size,
                plan.result.channels,
                plan.result.dtype,
                plan.strips(listener.part(index / count, (index + 1) / count).report),
                metadata,
                frame.milliseconds,
            )

    def _metadata(self, frame: Frame, plan: Plan) -> Metadata:
        options, metadata = self.options, frame.metadata
        placement = Placement(
            plan.frame.size if options.onto is None else plan.size,  # else no scale is known
            plan.size,
            metadata.orientation,
            whole=options.is_sized_by_source and not options.effect,
        )
        if self.output.strip:
            metadata = metadata.stripped()
        if options.task == "matte":  # it is no picture of anything
            metadata = Metadata(dpi=metadata.dpi)
        return for_result(
            metadata,
            placement,
            self.encoding.format,
            private=options.is_private,
            dpi=self.output.dpi,
        )


def label_for(options: ResolvedOptions, output: Output) -> str:
    """What a result's name gains. Tasks and effects are named as such, whatever their size."""
    named_by_size = options.task == "upscale" and not options.effect
    return output.print_size if output.print_size and named_by_size else options.label


def _sized_for_print(options: ResolvedOptions, output: Output, size: Size) -> ResolvedOptions:
    if not output.print_size:
        return options
    output.check_with(options)
    width, height = sorted(output.print_pixels(), reverse=size.width > size.height)
    return replace(options, width=width, height=height)


def _canvases(picture: Picture, options: ResolvedOptions) -> list[Size]:
    """What each frame's result is an enlargement of. A crop is not known yet."""
    if options.onto is None:
        return picture.sizes
    if (onto := options.files.get("onto")) is None:
        return [read_picture(options.onto, options.limits).layer.size] * len(picture.sizes)
    with naming(onto):
        return open_picture(Path(onto), options.limits).sizes[:1] * len(picture.sizes)
