"""The description of how a result is saved."""

from dataclasses import dataclass
from numbers import Integral
from typing import TypedDict

from foveate.io.formats import format_named
from foveate.options import Options
from foveate.options.checks import Colour, check_number, parse_colour


class OutputKeywords(TypedDict, total=False):
    format: str | None
    quality: int | None
    strip: bool
    flatten: str | Colour
    overwrite: bool


@dataclass(frozen=True)
class Output:
    """How a result is saved.

    Attributes:
        format: `jpeg`, `png`, `webp`, `tiff` or `avif`. The default follows the target's suffix.
        quality: 1 to 100, for JPEG, WebP and AVIF.
        strip: Leave out all metadata but colour.
        flatten: The colour behind transparency in a JPEG.
        overwrite: Replace a file that is in the way, unless it is an input.
    """

    format: str | None = None
    quality: int | None = None
    strip: bool = False
    flatten: str | Colour = "white"
    overwrite: bool = False

    def __post_init__(self) -> None:
        check_number("quality", self.quality, Integral, 1, 100, instead=None)
        if self.format is not None:
            object.__setattr__(self, "format", format_named(self.format).name.lower())
        if self.flatten != Output.flatten:
            parse_colour(self.flatten, "flatten must be a colour")

    def format_for(self, options: Options) -> str | None:
        """None if it follows the source's. A matte is not to be compressed with loss."""
        return self.format or ("png" if options.task == "matte" else None)
