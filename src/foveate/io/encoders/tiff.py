"""Writing TIFF, whose pages may differ in size and depth, with the tags that libvips would drop."""

import os
import struct
import zlib
from collections.abc import Iterator
from fractions import Fraction
from numbers import Real
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from foveate.io.encoders.encoding import Encoding, OutputFrame
from foveate.io.metadata.exif import (
    CAMERA_TAGS,
    EXIF_IFD,
    GPS_IFD,
    INTEROPERABILITY_IFD,
    Tags,
    parse_exif,
    stored_bytes,
)
from foveate.io.metadata.geotiff import GEO_TAGS
from foveate.io.metadata.record import Metadata

TILE = 256
_UNDEFINED = 7  # the type of a tag
_LARGEST_CLASSIC = 2**32 - 2**26
_WRITTEN_APART = (270, 305)  # description and software
# tifffile refuses to write pointers to these directories, so unused tags hold their places.
_PLACEHOLDERS = {EXIF_IFD: EXIF_IFD - 1, GPS_IFD: GPS_IFD - 1}


def write_tiff(file: BinaryIO, frames: Iterator[OutputFrame], encoding: Encoding) -> None:
    first = next(frames)
    # Later pages may be deeper than the first.
    pixel_bytes = first.channels * first.dtype.itemsize if len(encoding.sizes) == 1 else 8
    big = sum(width * height for width, height in encoding.sizes) * pixel_bytes > _LARGEST_CLASSIC
    with tifffile.TiffWriter(file, bigtiff=big) as tiff:
        directories = [_write_page(tiff, first)]
        directories += [_write_page(tiff, frame) for frame in frames]
    if any(directories):
        _append_directories(file, directories)


def _write_page(tiff: tifffile.TiffWriter, frame: OutputFrame) -> dict[int, Tags]:
    """Returns the Exif and GPS directories that it still needs."""
    metadata, (width, height), stack = frame.metadata, frame.size, frame.metadata.stack
    main, details, gps = parse_exif(metadata.exif)
    details.pop(INTEROPERABILITY_IFD, None)  # it is for cameras' JPEGs
    directories = {code: tags for code, tags in ((EXIF_IFD, details), (GPS_IFD, gps)) if tags}
    description, software = (stored_bytes(main.get(tag, "")) for tag in _WRITTEN_APART)
    tags = _tags(metadata, main | {tag: details[tag] for tag in CAMERA_TAGS if tag in details})
    pointer = "Q" if tiff.tiff.is_bigtiff else "I"
    tags += [(_PLACEHOLDERS[code], pointer, 1, 0, False) for code in directories]
    if stack and stack.display:
        tags += tifffile.imagej_metadata_tag(stack.display, tiff.tiff.byteorder)
    tiled = not (stack and stack.kind == "imagej")  # ImageJ opens no tiles
    tiff.write(
        _tiles(frame) if tiled else (zlib.compress(band.data, 2) for band in _bands(frame)),
        shape=(height, width, frame.channels) if frame.channels > 1 else (height, width),
        dtype=frame.dtype,
        tile=(TILE, TILE) if tiled else None,
        rowsperstrip=None if tiled else TILE,
        photometric="minisblack" if frame.channels < 3 else "rgb",
        planarconfig="contig" if frame.channels > 1 else None,
        extrasamples=["unassalpha"] if frame.channels % 2 == 0 else None,
        compression="zlib",
        compressionargs={"level": 2},
        predictor=tiled,
        iccprofile=metadata.profile,
        resolution=metadata.dpi or (stack.density if stack else None),
        resolutionunit="inch" if metadata.dpi else "none",
        description=(stack and stack.description.encode()) or description or None,
        software=software or False,
        metadata=None,
        extratags=tags,
        buffersize=1 << 24,
    )
    return directories


def _bands(frame: OutputFrame) -> Iterator[np.ndarray]:
    """Each is as tall as a tile, and is overwritten by the next."""
    band, filled = np.empty((TILE, frame.size.width, frame.channels), frame.dtype), 0
    for y, row in enumerate((row for strip in frame.strips for row in strip), 1):
        band[filled], filled = row, filled + 1
        if filled == TILE or y == frame.size.height:
            yield band[:filled]
            filled = 0


def _tiles(frame: OutputFrame) -> Iterator[np.ndarray]:
    for band in _bands(frame):
        yield from (band[:, x : x + TILE].copy() for x in range(0, frame.size.width, TILE))


def _append_directories(file: BinaryIO, directories: list[dict[int, Tags]]) -> None:
    """At the end of the file, with the placeholders turned into pointers to them."""
    file.seek(0)
    with tifffile.TiffFile(file, name="result", is_ome=False) as tiff:
        layout = tiff.tiff
        pending = [
            (page.aspage().tags[_PLACEHOLDERS[code]], code, tags)
            for page, own in zip(tiff.pages, directories, strict=True)
            for code, tags in own.items()
        ]
    file.seek(0)
    header = file.read(2 * layout.offsetsize)
    for placeholder, code, tags in pending:
        directory = ImageFileDirectory_v2(header, group=code)
        if code == EXIF_IFD:  # Pillow would guess BYTE
            directory.tagtype |= {tag: _UNDEFINED for tag in tags if isinstance(tags[tag], bytes)}
        directory.update({tag: stored_bytes(value) for tag, value in tags.items()})
        end = file.seek(0, os.SEEK_END)
        start = end + end % 2
        file.write(bytes(start - end) + directory.tobytes(start))
        file.seek(placeholder.offset)
        file.write(struct.pack(layout.byteorder + "H", code))
        file.seek(placeholder.valueoffset)
        file.write(struct.pack(layout.offsetformat, start))


def _tags(metadata: Metadata, exif: dict[int, Any]) -> list[Any]:
    tags: list[Any] = [
        (code, "s", 0, str(value).encode(), False)
        if GEO_TAGS[code] == "s"
        else (code, GEO_TAGS[code], np.size(value), np.ravel(value).tolist(), False)
        for code, value in metadata.georeference.items()
    ]
    for code, value in ({700: metadata.xmp, 33723: metadata.iptc} | exif).items():
        if code in (*_WRITTEN_APART, 282, 283, 296, EXIF_IFD, GPS_IFD):
            continue
        if isinstance(value, str):
            tags.append((code, "s", 0, stored_bytes(value), False))
        elif isinstance(value, bytes):
            tags.append((code, _UNDEFINED if code == 33723 else "B", len(value), value, False))
        elif isinstance(value, int) and 0 <= value < 65536:
            tags.append((code, "H", 1, value, False))
        elif isinstance(value, Real) and 0 < float(value) < 4000:
            ratio = Fraction(float(value)).limit_denominator(10**6)
            tags.append((code, "2I", 1, ratio.as_integer_ratio(), False))
    return tags
