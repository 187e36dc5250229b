"""The metadata of a TIFF page."""

from dataclasses import replace
from typing import Any

from PIL.Image import Exif

from foveate.io.metadata.record import (
    CAMERA_TAGS,
    DESCRIPTIVE_TAGS,
    EXIF_IFD,
    GPS_IFD,
    INTEROPERABILITY_IFD,
    Metadata,
    exif_block,
    forgiving_exif,
)
from foveate.io.picture import Origin

_XMP, _IPTC, _PROFILE = 700, 33723, 34675


def page_metadata(page: Any, origin: Origin) -> Metadata:
    with origin.open() as file:

        def raw(code: int) -> bytes | None:
            if (tag := page.tags.get(code)) is None:
                return None
            file.seek(tag.valueoffset)
            return file.read(tag.valuebytecount)

        metadata = Metadata(raw(_PROFILE), xmp=raw(_XMP), iptc=raw(_IPTC))
        exif = Exif()
        with forgiving_exif():
            file.seek(0)
            exif.bigtiff, exif.endian = page.parent.is_bigtiff, page.parent.byteorder
            exif.load_from_fp(file, page.offset)
            main = {tag: exif[tag] for tag in DESCRIPTIVE_TAGS if tag in exif}
            details = {
                tag: value
                for tag, value in exif.get_ifd(EXIF_IFD).items()
                if tag != INTEROPERABILITY_IFD
            }
            details |= {tag: exif[tag] for tag in CAMERA_TAGS if tag in exif}
            if str(main.get(270)).startswith(('{"shape":', "ImageJ=", "<?xml")):
                del main[270]  # not a caption, but a program's note of the old size
            if main or details or GPS_IFD in exif:
                metadata = replace(metadata, exif=exif_block(main, details, exif.get_ifd(GPS_IFD)))
    per_inch = {2: 1, 3: 2.54}.get(page.resolutionunit)
    across, down = (page.tags.valueof(code, (0, 0)) for code in (282, 283))
    if per_inch and all((*across, *down)):
        return replace(
            metadata, dpi=(across[0] / across[1] * per_inch, down[0] / down[1] * per_inch)
        )
    return metadata
