"""Writing TIFF, whose pages may differ in size and depth, with the tags that libvips would drop."""

from collections.abc import Iterator
from fractions import Fraction
from numbers import Real
from typing import Any, BinaryIO

import numpy as np
import tifffile

from foveate.io.encoders.encoding import Encoding, OutputFrame
from foveate.io.metadata.record import CAMERA_TAGS, Metadata, parse_exif, stored_bytes

TILE = 256
_LARGEST_CLASSIC = 2**32 - 2**26
_WRITTEN_APART = (270, 305)  # description and software


def write_tiff(file: BinaryIO, frames: Iterator[OutputFrame], encoding: Encoding) -> None:
    first = next(frames)
    # Later pages may be deeper than the first.
    pixel_bytes = first.channels * first.dtype.itemsize if len(encoding.sizes) == 1 else 8
    big = sum(width * height for width, height in encoding.sizes) * pixel_bytes > _LARGEST_CLASSIC
    with tifffile.TiffWriter(file, bigtiff=big) as tiff:
        _write_page(tiff, first)
        for frame in frames:
            _write_page(tiff, frame)


def _write_page(tiff: tifffile.TiffWriter, frame: OutputFrame) -> None:
    metadata, (width, height) = frame.metadata, frame.size
    main, details, _ = parse_exif(metadata.exif) if metadata.exif else ({}, {}, {})
    description, software = (stored_bytes(main.get(tag, "")) for tag in _WRITTEN_APART)
    tiff.write(
        _tiles(frame),
        shape=(height, width, frame.channels) if frame.channels > 1 else (height, width),
        dtype=frame.dtype,
        tile=(TILE, TILE),
        photometric="minisblack" if frame.channels < 3 else "rgb",
        planarconfig="contig" if frame.channels > 1 else None,
        extrasamples=["unassalpha"] if frame.channels % 2 == 0 else None,
        compression="zlib",
        compressionargs={"level": 2},
        predictor=True,
        iccprofile=metadata.profile,
        resolution=metadata.dpi,
        description=description or None,
        software=software or False,
        metadata=None,
        extratags=_tags(
            metadata, main | {tag: details[tag] for tag in CAMERA_TAGS if tag in details}
        ),
        buffersize=1 << 24,
    )


def _tiles(frame: OutputFrame) -> Iterator[np.ndarray]:
    band, filled = np.empty((TILE, frame.size.width, frame.channels), frame.dtype), 0
    for y, row in enumerate((row for strip in frame.strips for row in strip), 1):
        band[filled], filled = row, filled + 1
        if filled == TILE or y == frame.size.height:
            yield from (
                band[:filled, x : x + TILE].copy() for x in range(0, frame.size.width, TILE)
            )
            filled = 0


def _tags(metadata: Metadata, exif: dict[int, Any]) -> list[tuple[int, str, int, Any, bool]]:
    tags: list[tuple[int, str, int, Any, bool]] = []
    for code, value in ({700: metadata.xmp, 33723: metadata.iptc} | exif).items():
        if code in (*_WRITTEN_APART, 282, 283, 296, 0x8769, 0x8825):
            continue
        if isinstance(value, str):
            tags.append((code, "s", 0, stored_bytes(value), False))
        elif isinstance(value, bytes):
            tags.append((code, "B", len(value), value, False))
        elif isinstance(value, int) and 0 <= value < 65536:
            tags.append((code, "H", 1, value, False))
        elif isinstance(value, Real) and 0 < float(value) < 4000:
            ratio = Fraction(float(value)).limit_denominator(10**6)
            tags.append((code, "2I", 1, ratio.as_integer_ratio(), False))
    return tags
