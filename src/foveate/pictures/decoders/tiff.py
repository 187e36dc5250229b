"""TIFF. Every full-size picture in the file is a page."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyvips
import tifffile
from PIL.Image import Exif

from foveate.errors import PictureError
from foveate.pictures.decoders.common import valid_orientation
from foveate.pictures.formats import RAW_ADVICE
from foveate.pictures.limits import Limits
from foveate.pictures.metadata import (
    CAMERA_TAGS,
    DESCRIPTIVE_TAGS,
    EXIF_IFD,
    GPS_IFD,
    INTEROPERABILITY_IFD,
    Metadata,
    exif_block,
)
from foveate.pictures.picture import Origin, Picture, Stored, upright
from foveate.pictures.vips import Image, from_array

_LAB, _CMYK, _SENSOR = 8, 5, (32803, 34892)  # photometric interpretations
_PREMULTIPLIED = 1
_XMP, _IPTC, _PROFILE, _DNG_VERSION = 700, 33723, 34675, 50706


def read(origin: Origin, limits: Limits) -> Picture:
    pages, sizes, alpha = [], [], False
    with (
        origin.open() as file,
        tifffile.TiffFile(file, is_ndpi=False, is_lsm=False, is_scanimage=False) as tiff,
    ):
        page: Any
        for index, page in enumerate(tiff.pages):
            if _DNG_VERSION in page.tags or page.photometric in _SENSOR:
                raise PictureError(RAW_ADVICE)
            if not (page.is_reduced or page.is_mask):
                orientation = valid_orientation(page.tags.valueof(274))
                pages.append(
                    (index, _metadata(page, origin), int(orientation), _is_beyond_vips(page))
                )
                sizes.append(upright(page.imagewidth, page.imagelength, orientation))
                alpha |= bool(page.extrasamples)
                limits.check_frames(len(pages))
            last = page.offset
        if not pages:
            raise ValueError("it holds no full-size picture")
        _check_last(tiff, last)

    def decode() -> Iterator[Stored]:
        for index, metadata, orientation, unusual in pages:
            image = (
                _decode_unusual(origin, index)
                if unusual
                else origin.load("tiff", page=index, unlimited=True)
            )
            yield Stored(image, metadata, orientation)

    return Picture(".tif", sizes, alpha, decode)


def _check_last(tiff: tifffile.TiffFile, offset: int) -> None:
    """In a file that was cut short, tifffile lists the pages that are left without raising."""
    layout, file = tiff.tiff, tiff.filehandle
    file.seek(offset)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    file.seek(count * layout.tagsize, 1)
    if (
        int.from_bytes(file.read(layout.offsetsize), "little" if tiff.byteorder == "<" else "big")
        >= file.size
    ):
        raise ValueError("a page lies past the end of the file")


def _is_beyond_vips(page: Any) -> bool:
    return (page.photometric == _LAB and page.bitspersample == 8) or (
        page.is_tiled and page.planarconfig == 2 and page.samplesperpixel > 1
    )


def _decode_unusual(origin: Origin, index: int) -> Image:
    with origin.open() as file, tifffile.TiffFile(file) as tiff:
        page: Any = tiff.pages[index]
        pixels = np.moveaxis(page.asarray(), page.axes.index("S"), 2)
    if page.photometric == _LAB:
        lab = pixels.astype(np.float32)
        lab[..., 0], lab[..., 1:3] = lab[..., 0] / 2.55, pixels[..., 1:3].view(np.int8)
        return pyvips.Image.new_from_array(lab, interpretation="lab")
    image = from_array(pixels)
    if page.photometric == _CMYK:
        image = image.copy(interpretation="cmyk")
    return (
        image.unpremultiply().rint().cast(image.format)
        if _PREMULTIPLIED in page.extrasamples
        else image
    )


def _metadata(page: Any, origin: Origin) -> Metadata:
    with origin.open() as file:

        def raw(code: int) -> bytes | None:
            if (tag := page.tags.get(code)) is None:
                return None
            file.seek(tag.valueoffset)
            return file.read(tag.valuebytecount)

        metadata = Metadata(raw(_PROFILE), xmp=raw(_XMP), iptc=raw(_IPTC))
        exif = Exif()
        with (
            warnings.catch_warnings(action="ignore"),
            suppress(SyntaxError, ValueError, OSError, struct.error),
        ):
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
            if main or details:
                metadata = replace(metadata, exif=exif_block(main, details, exif.get_ifd(GPS_IFD)))
    per_inch = {2: 1, 3: 2.54}.get(page.resolutionunit)
    across, down = (page.tags.valueof(code, (0, 0)) for code in (282, 283))
    if per_inch and all((*across, *down)):
        return replace(
            metadata, dpi=(across[0] / across[1] * per_inch, down[0] / down[1] * per_inch)
        )
    return metadata
