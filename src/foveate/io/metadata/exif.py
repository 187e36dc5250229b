"""Exif: reading and writing its block, and keeping its tags true of a result."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from threading import Lock
from typing import Any

from foveate.io.metadata.placement import Placement

Tags = dict[int, Any]

EXIF_IFD, GPS_IFD, INTEROPERABILITY_IFD = 0x8769, 0x8825, 0xA005
DESCRIPTION, ORIENTATION = 270, 274
_COLOUR_SPACE, _MAKER_NOTE, _SUBJECT_TAGS, _FOCAL_PLANE = (
    40961,
    37500,
    (37396, 41492),
    (41486, 41487),
)
_WARNING_FILTERS = Lock()  # they are global, and batches read on many threads
LONGEST_EXIF = 65_000  # a JPEG segment

# Names of the document, page, camera and programs; date, credit, ratings, and Windows' captions.
DESCRIPTIVE_TAGS = frozenset(
    (11, 269, 270, 271, 272, 285, 305, 306, 315, 316, 33432, 18246, 18249, *range(40091, 40096))
)
# Exposure, aperture, ISO, date taken and focal length, which TIFF/EP allows among the main tags.
CAMERA_TAGS = frozenset((33434, 33437, 34855, 36867, 37386))
_DETAIL_TAGS = frozenset((*CAMERA_TAGS, *range(36864, 37523), *range(40960, 42100)))
# How the old file stored its pixels and their colours. The new one says that for itself.
ENCODING_TAGS = (
    frozenset(
        {*range(254, 348), *range(512, 533), 700, 33723, 34675, EXIF_IFD, GPS_IFD}
        | {37122, 42240, *range(20752, 20755), 769, 771, 59932, 59933}
    )
    - DESCRIPTIVE_TAGS
)
# Camera, credit, dates and time zones, Exif's version, colour space and lens.
_PUBLIC_TAGS = CAMERA_TAGS | {271, 272, 315, 33432, 306, 36868, 36880, 36881, 36864, 40961, 42036}


@contextmanager
def forgiving_exif() -> Iterator[None]:
    """Cameras write broken blocks, of which Pillow warns, or on which it gives up part-way."""
    faults = (SyntaxError, ValueError, TypeError, OSError, struct.error)
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"), suppress(*faults):
        yield


def parse_exif(block: bytes | None) -> tuple[Tags, Tags, Tags]:
    """The main, Exif and GPS tags."""
    if not block:
        return {}, {}, {}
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


def exif_block(main: Tags, details: Tags, gps: Tags) -> bytes:
    """The reverse of `parse_exif`, less any tag whose value does not suit its type."""
    groups = {None: main, EXIF_IFD: details, GPS_IFD: gps}
    return _encoded(groups) or _encoded(
        {
            group: {tag: value for tag, value in tags.items() if _encoded({group: {tag: value}})}
            for group, tags in groups.items()
        }
    )


def stored_bytes(value: Any) -> Any:
    """Pillow reads text tags as Latin-1 and writes them as ASCII, but they are mostly UTF-8."""
    return (
        value.encode("latin-1", "replace")
        if isinstance(value, str) and not value.isascii()
        else value
    )


def exif_dpi(block: bytes | None) -> tuple[float, float] | None:
    tags = parse_exif(block)[0]
    per_inch = {2: 1, 3: 2.54}.get(tags.get(296, 2), 0)
    across, down = (
        float(value) * per_inch if isinstance(value, Real) else 0
        for value in map(tags.get, (282, 283))
    )
    return (across, down) if across > 0 and down > 0 else None


def states_adobe_rgb(block: bytes | None) -> bool:
    """By DCF's "option file" index, or by the colour space 2 that some makers write."""
    details = parse_exif(block)[1]
    index, space = details.get(INTEROPERABILITY_IFD), details.get(_COLOUR_SPACE)
    return space == 2 or (space != 1 and isinstance(index, dict) and index.get(1) == "R03")


def updated_exif(
    block: bytes,
    placement: Placement,
    dpi: tuple[float, float] | None,
    *,
    private: bool,
    converted: bool,
) -> tuple[bytes, list[str]]:
    """The result's block, and the names of what could not be kept."""
    main, details, gps = parse_exif(block)
    wanted = {*main, *details} - ENCODING_TAGS - {INTEROPERABILITY_IFD, _COLOUR_SPACE}
    misplaced = {tag for tag in main.keys() - DESCRIPTIVE_TAGS if tag in _DETAIL_TAGS}
    details = {tag: main[tag] for tag in misplaced} | details
    main = {tag: value for tag, value in main.items() if tag in DESCRIPTIVE_TAGS}
    details = _with_positions(details, placement)
    index = details.pop(INTEROPERABILITY_IFD, None)
    if converted:
        details[_COLOUR_SPACE] = 0xFFFF  # see the profile
    elif isinstance(index, dict) and 1 in index:  # its other tags hold the old size
        details[INTEROPERABILITY_IFD] = {tag: index[tag] for tag in (1, 2) if tag in index}
    # A maker note cannot be moved within a file, and may hold a preview.
    details = {tag: details[tag] for tag in details.keys() - ENCODING_TAGS - {_MAKER_NOTE}}
    if private:
        main, details = (
            {t: tags[t] for t in tags.keys() & _PUBLIC_TAGS} for tags in (main, details)
        )
        gps = {}
    main |= {ORIENTATION: 1} | ({282: dpi[0], 283: dpi[1], 296: 2} if dpi else {})
    groups = main, details | {40962: placement.size.width, 40963: placement.size.height}, gps
    if len(updated := exif_block(*groups)) > LONGEST_EXIF:
        updated = exif_block(*({t: v for t, v in g.items() if len(repr(v)) < 1000} for g in groups))
    lost = sorted(wanted.difference(*parse_exif(updated)[:2]))
    return updated, ["thumbnail"] * _has_thumbnail(block) + list(map(tag_name, lost))


def tag_name(tag: int) -> str:
    from PIL.ExifTags import TAGS

    return "maker note" if tag == _MAKER_NOTE else f"tag {TAGS.get(tag, tag)}"


def _has_thumbnail(block: bytes) -> bool:
    from PIL.ExifTags import IFD
    from PIL.Image import Exif

    with forgiving_exif():
        (exif := Exif()).load(block)
        return not exif.get_ifd(IFD.IFD1).keys().isdisjoint((273, 513))
    return False


def _with_positions(details: Tags, placement: Placement) -> Tags:
    """The subject's place and the pixels on each length of the sensor, corrected or left out."""
    kept = {tag: details[tag] for tag in details.keys() - {*_SUBJECT_TAGS, *_FOCAL_PLANE}}
    if not placement.whole:
        return kept
    with suppress(KeyError, TypeError, ValueError):
        density = placement.density(*(float(details[tag]) for tag in _FOCAL_PLANE))
        if all(0 < value < 2**32 for value in density):
            kept |= dict(zip(_FOCAL_PLANE, density, strict=True))
    for tag in _SUBJECT_TAGS:
        with suppress(KeyError, TypeError, ValueError):
            x, y, *sides = details[tag]  # a point, then a diameter or a width and height
            extent = placement.density(sides[0], sides[-1])[: len(sides)] if sides else ()
            place = (placement.matrix @ (x, y, 1))[:2].tolist()
            if all(0 <= value < 65535 for value in (*place, *extent)):
                kept[tag] = tuple(map(round, (*place, *extent)))
    return kept


def _encoded(groups: dict[int | None, Tags]) -> bytes:
    from PIL.Image import Exif

    exif: Exif = Exif()
    for group, tags in groups.items():
        stored = {tag: stored_bytes(value) for tag, value in tags.items()}
        exif.update(stored if group is None else {group: stored} if stored else {})
    try:
        return exif.tobytes()
    except (TypeError, ValueError, AttributeError, KeyError, OverflowError, struct.error):
        return b""
