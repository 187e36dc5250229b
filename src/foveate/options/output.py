"""The description of how a result is saved."""

import re
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TypedDict

from foveate.errors import OptionError
from foveate.image.geometry import Size
from foveate.io.formats import format_named
from foveate.options import MAX_SIDE, Options
from foveate.options.checks import Colour, check_number, parse_colour

PRINT_DPI = 300
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4}
_PRINT_SIZE = re.compile(r"(\d*\.?\d+)x(\d*\.?\d+)(in|cm|mm)")


class OutputKeywords(TypedDict, total=False):
    format: str | None
    quality: int | None
    strip: bool
    flatten: str | Colour
    overwrite: bool
    dpi: float | None
    print_size: str | None
    keep_time: bool


@dataclass(frozen=True)
class Output:
    """How a result is saved.

    Attributes:
        format: `jpeg`, `png`, `webp`, `tiff` or `avif`. The default follows the target's suffix.
        quality: 1 to 100, for JPEG, WebP and AVIF.
        strip: Leave out all metadata but colour.
        flatten: The colour behind transparency in a JPEG.
        overwrite: Replace a file that is in the way, unless it is an input.
        dpi: The resolution that the result states. By default it prints as large as the input.
        print_size: Paper such as `20x30cm` or `8x10in`, instead of a scale. The result fits within
            it at `dpi` (300 by default), with the paper turned to suit the picture.
        keep_time: Give the result its input's modification time.
    """

    format: str | None = None
    quality: int | None = None
    strip: bool = False
    flatten: str | Colour = "white"
    overwrite: bool = False
    dpi: float | None = None
    print_size: str | None = None
    keep_time: bool = False

    def __post_init__(self) -> None:
        check_number("quality", self.quality, Integral, 1, 100, instead=None)
        if self.format is not None:
            object.__setattr__(self, "format", format_named(self.format).name.lower())
        if self.flatten != Output.flatten:
            parse_colour(self.flatten, "flatten must be a colour")
        check_number("dpi", self.dpi, Real, 1, 65_535, instead=None)
        if self.print_size is not None:
            object.__setattr__(self, "print_size", "".join(str(self.print_size).lower().split()))
            object.__setattr__(self, "dpi", self.dpi or PRINT_DPI)
            self.print_pixels()

    def print_pixels(self) -> Size:
        """The paper's size at `dpi`, upright."""
        if match := _PRINT_SIZE.fullmatch(self.print_size or ""):
            density = (self.dpi or PRINT_DPI) / _PER_INCH[match[3]]
            size = Size(*sorted(round(float(side) * density) for side in match.group(1, 2)))
            if size.width and size.height <= MAX_SIDE:
                return size
        raise OptionError(f"print size must be like 20x30cm or 8x10in, not {self.print_size!r}")

    def check_with(self, options: Options) -> None:
        if self.print_size and (options.scale or options.width or options.height or options.canvas):
            raise OptionError(
                "give a print size, or a scale, width, height or canvas, but not both"
            )

    def format_for(self, options: Options) -> str | None:
        """None if it follows the source's. A matte is not to be compressed with loss."""
        return self.format or ("png" if options.task == "matte" else None)
