"""The metadata of a TIFF page."""

import re
from dataclasses import replace
from typing import Any

from PIL.Image import Exif

from foveate.errors import PictureError
from foveate.io.metadata.exif import (
    CAMERA_TAGS,
    DESCRIPTION,
    DESCRIPTIVE_TAGS,
    ENCODING_TAGS,
    EXIF_IFD,
    GPS_IFD,
    INTEROPERABILITY_IFD,
    ORIENTATION,
    exif_block,
    forgiving_exif,
)
from foveate.io.metadata.geotiff import GDAL_NO_DATA, GEO_TAGS
from foveate.io.metadata.iptc import iptc_records
from foveate.io.metadata.record import Metadata
from foveate.io.metadata.stacks import Stack
from foveate.io.picture import Origin

_XMP, _IPTC, _PROFILE, _IMAGEJ_COUNTS, _IMAGEJ = 700, 33723, 34675, 50838, 50839
_MAIN_TAGS = DESCRIPTIVE_TAGS | {ORIENTATION}
_KNOWN = _MAIN_TAGS | CAMERA_TAGS | ENCODING_TAGS | {*GEO_TAGS, _IMAGEJ_COUNTS, _IMAGEJ}
_IMAGEJ_DISPLAY = {"Info", "Labels", "Ranges", "LUTs", "Properties"}
_GREY, _RGB = 1, 2


def page_metadata(page: Any, origin: Origin) -> Metadata:
    with origin.open() as file:

        def raw(code: int) -> bytes | None:
            if (tag := page.tags.get(code)) is None:
                return None
            file.seek(tag.valueoffset)
            return file.read(tag.valuebytecount)

        metadata = Metadata(raw(_PROFILE), xmp=raw(_XMP), iptc=iptc_records(raw(_IPTC)))
        exif = Exif()
        with forgiving_exif():
            file.seek(0)
            exif.bigtiff, exif.endian = page.parent.is_bigtiff, page.parent.byteorder
            exif.load_from_fp(file, page.offset)
            main = {tag: exif[tag] for tag in _MAIN_TAGS if tag in exif}
            details = dict(exif.get_ifd(EXIF_IFD))
            if INTEROPERABILITY_IFD in details:
                details[INTEROPERABILITY_IFD] = dict(exif.get_ifd(INTEROPERABILITY_IFD))
            details |= {tag: exif[tag] for tag in CAMERA_TAGS if tag in exif}
            if _stack_kind(page.description):
                main.pop(DESCRIPTION, None)  # it is no caption
            if main or details or GPS_IFD in exif:
                metadata = replace(metadata, exif=exif_block(main, details, exif.get_ifd(GPS_IFD)))
    georeference = {code: page.tags.valueof(code) for code in GEO_TAGS if code in page.tags}
    left_out = [f"tag {tag.name}" for tag in page.tags if tag.code not in _KNOWN]
    if not _keeps_its_numbers(page) and georeference.pop(GDAL_NO_DATA, None) is not None:
        left_out.append("no-data value")
    across, down = (page.tags.valueof(code, (0, 0)) for code in (282, 283))
    density = (across[0] / across[1], down[0] / down[1]) if all((*across, *down)) else None
    if density and (per_inch := {2: 1, 3: 2.54}.get(page.resolutionunit)):
        metadata, density = (
            replace(metadata, dpi=(density[0] * per_inch, density[1] * per_inch)),
            None,
        )
    stack = _stack(page, density, left_out)
    return replace(metadata, georeference=georeference, stack=stack, left_out=tuple(left_out))


def _keeps_its_numbers(page: Any) -> bool:
    return (
        page.photometric in (_GREY, _RGB)
        and page.bitspersample in (8, 16)
        and page.dtype.kind == "u"
    )


def _stack_kind(description: str) -> Any:
    if description.startswith(("ImageJ=", "SCIFIO=")):
        return "imagej"
    if description.rstrip().endswith("OME>"):
        return "ome"
    return "shaped" if description.startswith('{"shape":') else None


def _stack(page: Any, density: tuple[float, float] | None, left_out: list[str]) -> Stack | None:
    """The first page's description serves them all."""
    first = page.parent.pages.first
    kind, description = _stack_kind(first.description), first.description
    if kind == "shaped" and '"axes"' not in description:
        axes = "Q" * (len(page.parent.series[0].shape) - page.ndim) + page.axes
        description = description.replace("{", f'{{"axes": "{axes}", ', 1)
        kind = kind if len(axes) > page.ndim else None  # or else it says nothing
    if not kind:
        return None
    same_channels = page.samplesperpixel == {_GREY: 1, _RGB: 3}.get(page.photometric)
    if kind != "imagej" and (
        not same_channels or (kind == "shaped" and len(page.parent.series) > 1)
    ):
        left_out.append("axes and physical scale")
        return None
    if page.offset != first.offset:
        return Stack(kind, density=density)
    stated = re.search(r"(?m)^images=(\d+)", description) if kind == "imagej" else None
    if stated and int(stated[1]) > len(page.parent.pages):
        raise PictureError("is an ImageJ stack that does not list its pages; save it as OME-TIFF")
    extras = page.tags.valueof(_IMAGEJ) or {}
    left_out += [f"ImageJ's {name}" for name in extras if name not in _IMAGEJ_DISPLAY]
    display = {name: extras[name] for name in extras if name in _IMAGEJ_DISPLAY}
    if not _keeps_its_numbers(page):
        description = re.sub(r"(?m)^(min|max|cf|c\d|vunit)=.*\n?", "", description)
        display.pop("Ranges", None)
    return Stack(kind, description, density, display)
