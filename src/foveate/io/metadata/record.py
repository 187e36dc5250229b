"""What a file says about its picture, and how that changes with the picture."""

import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from threading import Lock
from typing import Any

from foveate.image.geometry import Size

EXIF_IFD, GPS_IFD, INTEROPERABILITY_IFD, ORIENTATION = (
    0x8769,
    0x8825,
    0xA005,
    274,
)
_WARNING_FILTERS = Lock()  # they are global, and batches read on many threads
LONGEST_EXIF = 65_000  # a JPEG segment

# Description, make, model, software, date, artist, copyright, rating, and Windows' five captions.
DESCRIPTIVE_TAGS = frozenset((270, 271, 272, 305, 306, 315, 33432, 18246, *range(40091, 40096)))
# Exposure, aperture, ISO, date taken and focal length, which TIFF/EP allows among the main tags.
CAMERA_TAGS = frozenset((33434, 33437, 34855, 36867, 37386))
# Camera, dates and time zones, credit, exposure, colour space and lens.
_PUBLIC_TAGS = frozenset(
    (
        271,
        272,
        306,
        36867,
        36868,
        36880,
        36881,
        315,
        33432,
        33434,
        33437,
        34855,
        36864,
        37386,
        40961,
        42036,
    )
)
# Where the subject was, and the maker note, which cannot be moved and may hold a preview.
_STALE_TAGS = (37396, 41492, 37500)

# Stale once the picture is turned and enlarged, or describing parts of the file that are not kept.
_STALE_XMP = (
    rb"tiff:(?:Orientation|Image(?:Width|Length)|[XY]Resolution)|exif:Pixel[XY]Dimension|"
    rb"photoshop:DocumentAncestors|"
    rb"(?:xmp|xap):Thumbnails|xmpNote:HasExtendedXMP|(?:hdrgm|Container|GContainer|GDepth|GImage):\w+|"
    rb"G?Camera:(?:MotionPhoto|MicroVideo)\w*"
)


@dataclass(frozen=True)
class Metadata:
    profile: bytes | None = None
    png_colour: bytes = b""  # the PNG chunks that `profile` was made from, if it was
    dpi: tuple[float, float] | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None  # IIM records
    text: dict[str, str] = field(default_factory=dict)  # PNG's keywords

    def stripped(self) -> "Metadata":
        """Colour alone."""
        return Metadata(self.profile, self.png_colour)

    def for_result(
        self, source: Size, result: Size, *, private: bool, stated_dpi: float | None = None
    ) -> "Metadata":
        """For an upright picture of a new size that prints as large as before, with no thumbnail.

        If `private`, part of the picture is hidden, and only what cannot betray it is kept.
        """
        dpi = self.dpi and (
            self.dpi[0] * result.width / source.width,
            self.dpi[1] * result.height / source.height,
        )
        dpi = (stated_dpi, stated_dpi) if stated_dpi else dpi
        kept = replace(
            self, dpi=dpi, exif=self.exif and _updated_exif(self.exif, result, dpi, private)
        )
        if private:
            credit = {
                key: text for key, text in self.text.items() if key in ("Author", "Copyright")
            }
            return replace(kept, xmp=None, iptc=None, text=credit)
        return replace(kept, xmp=self.xmp and _updated_xmp(self.xmp))


@contextmanager
def forgiving_exif() -> Iterator[None]:
    """Cameras write broken blocks, of which Pillow warns, or on which it gives up part-way."""
    faults = (SyntaxError, ValueError, TypeError, OSError, struct.error)
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"), suppress(*faults):
        yield


def parse_exif(block: bytes) -> tuple[dict[int, Any], dict[int, Any], dict[int, Any]]:
    """The main, Exif and GPS tags."""
    from PIL.Image import Exif

    exif, main, details, gps = Exif(), {}, {}, {}
    with forgiving_exif():
        exif.load(block)
        main = dict(exif)
        details = dict(exif.get_ifd(EXIF_IFD))
        if INTEROPERABILITY_IFD in details:
            details[INTEROPERABILITY_IFD] = dict(exif.get_ifd(INTEROPERABILITY_IFD))
        gps = dict(exif.get_ifd(GPS_IFD))
    return main, details, gps


def exif_block(main: dict[int, Any], details: dict[int, Any], gps: dict[int, Any]) -> bytes:
    """The reverse of `parse_exif`, less any tag whose value does not suit its type."""
    groups = {None: main, EXIF_IFD: details, GPS_IFD: gps}
    block = _encoded(groups) or _encoded(
        {
            group: {tag: value for tag, value in tags.items() if _encoded({group: {tag: value}})}
            for group, tags in groups.items()
        }
    )
    if len(block) > LONGEST_EXIF:
        short = (
            {tag: v for tag, v in tags.items() if len(repr(v)) < 1000}
            for tags in (main, details, gps)
        )
        return _encoded(dict(zip(groups, short, strict=True)))
    return block


def stored_bytes(value: Any) -> Any:
    """Pillow reads text tags as Latin-1 and writes them as ASCII, but they are mostly UTF-8."""
    return (
        value.encode("latin-1", "replace")
        if isinstance(value, str) and not value.isascii()
        else value
    )


def exif_dpi(block: bytes | None) -> tuple[float, float] | None:
    tags = parse_exif(block)[0] if block else {}
    per_inch = {2: 1, 3: 2.54}.get(tags.get(296, 2), 0)
    across, down = (
        float(value) * per_inch if isinstance(value, Real) else 0
        for value in map(tags.get, (282, 283))
    )
    return (across, down) if across > 0 and down > 0 else None


def _encoded(groups: dict[int | None, dict[int, Any]]) -> bytes:
    from PIL.Image import Exif

    exif: Exif = Exif()
    for group, tags in groups.items():
        stored = {tag: stored_bytes(value) for tag, value in tags.items()}
        exif.update(stored if group is None else {group: stored} if stored else {})
    try:
        return exif.tobytes()
    except (TypeError, ValueError, AttributeError, KeyError, OverflowError, struct.error):
        return b""


def _updated_exif(
    block: bytes, size: Size, dpi: tuple[float, float] | None, private: bool
) -> bytes:
    main, details, gps = parse_exif(block)
    main = {tag: value for tag, value in main.items() if tag in DESCRIPTIVE_TAGS}
    details = {tag: value for tag, value in details.items() if tag not in _STALE_TAGS}
    if private:
        main, details = (
            {tag: tags[tag] for tag in tags.keys() & _PUBLIC_TAGS} for tags in (main, details)
        )
        gps = {}
    main |= {ORIENTATION: 1} | ({282: dpi[0], 283: dpi[1], 296: 2} if dpi else {})
    return exif_block(main, details | {40962: size.width, 40963: size.height}, gps)


def _updated_xmp(packet: bytes) -> bytes:
    """A property is written as an attribute, an empty element, or an element with content."""
    attribute = rb"\s(?:%s)\s*=\s*(?:\"[^\"]*\"|'[^']*')" % _STALE_XMP
    element = rb"<(%s)(?=[\s/>])[^<>]*?(?:/>|>.*?</\1\s*>)" % _STALE_XMP
    return re.sub(attribute, b"", re.sub(element, b"", packet, flags=re.DOTALL))
