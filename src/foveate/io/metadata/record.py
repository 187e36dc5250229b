"""What a file says about its picture."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from foveate.io.metadata import profiles
from foveate.io.metadata.exif import ORIENTATION, parse_exif, states_adobe_rgb
from foveate.io.metadata.png_chunks import chunk
from foveate.io.metadata.stacks import Stack

_XMP_ORIENTATION = re.compile(rb"""tiff:Orientation\s*(?:=\s*["']|>)\s*([1-8])""")


@dataclass(frozen=True)
class Metadata:
    profile: bytes | None = None
    png_colour: bytes = b""  # the PNG chunks that say exactly what `profile` stands for
    hdr: tuple[int, int] | None = None  # the codes of the primaries, and of PQ or HLG
    converted: bool = False  # whether the pixels have left the colour space of their file
    dpi: tuple[float, float] | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None  # IIM records
    text: dict[str, str] = field(default_factory=dict)  # PNG's keywords; JPEG has Comment
    georeference: dict[int, Any] = field(default_factory=dict)  # GeoTIFF's tags
    stack: Stack | None = None
    left_out: tuple[str, ...] = ()  # names of what the file holds, and this does not

    def stripped(self) -> "Metadata":
        """Colour alone."""
        return Metadata(self.profile, self.png_colour, self.hdr)

    @property
    def orientation(self) -> int:
        """Exif's, or else XMP's."""
        stated = parse_exif(self.exif)[0].get(ORIENTATION)
        if stated is None and (found := _XMP_ORIENTATION.search(self.xmp or b"")):
            return int(found[1])
        return int(stated) if isinstance(stated, int) and 1 <= stated <= 8 else 1

    def with_codes(self, primaries: int, transfer: int, mastering: bytes = b"") -> "Metadata":
        """With the colours that these code points of ITU-T H.273 state.

        `mastering` is PNG's chunks for the light levels of an HDR picture.
        """
        return replace(
            self,
            profile=profiles.coded_profile(primaries, transfer),
            png_colour=chunk(b"cICP", bytes([primaries, transfer, 0, 1])) + mastering,
            hdr=(primaries, transfer) if transfer in profiles.HDR_TRANSFERS else None,
        )

    def with_camera_colour(self) -> "Metadata":
        """Cameras state Adobe RGB in Exif alone, which few programs read."""
        if self.profile or self.png_colour or not states_adobe_rgb(self.exif):
            return self
        return replace(self, profile=profiles.matrix_profile(profiles.ADOBE_RGB, 563 / 256))
