"""JPEG. A second embedded picture (a preview, depth or gain map) is not a frame."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pyvips

from foveate.io.decoders.common import gain_map_notes, vips_metadata, vips_still
from foveate.io.limits import Limits
from foveate.io.metadata.iptc import decoded_text, iptc_records, photoshop_resources
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Bytes, Origin, Picture, decoded
from foveate.io.vips import Image, field

_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_FRAME_HEADERS = {0xC0, 0xC1, 0xC2, 0xC9, 0xCA}
_TABLES, _SCAN, _COMMENT = 0xDB, 0xDA, 0xFE
_MAKERS = {*range(0xE3, 0xED), 0xEF}
_PATHS = range(2000, 2998)  # among Photoshop's resources
_OPTIONAL = {
    *range(0xE1, 0xEE),
    0xFE,
}  # metadata; JFIF's and Adobe's segments say what the colours are
# libjpeg only warns of these, and paints the rest of the picture grey. Its other warnings are of
# harmless quirks that many cameras have.
_DAMAGE = re.compile(r"premature end|bad (huffman|arithmetic) code|instead of RST", re.IGNORECASE)


def read(origin: Origin, limits: Limits) -> Picture:
    header = origin.load("jpeg", unlimited=True)
    metadata = replace(vips_metadata(header), iptc=iptc_records(field(header, "iptc-data")))
    if (
        not metadata.dpi
        and field(header, "resolution-unit")
        and min(header.xres, header.yres) > 0.1
    ):  # JFIF's
        metadata = replace(
            metadata, dpi=(round(header.xres * 25.4, 1), round(header.yres * 25.4, 1))
        )
    with origin.contents() as data:
        quantiser, notes = luma_quantiser(data), gain_map_notes(data)
        metadata = _with_other_segments(metadata, data, gain_map=bool(notes))
    return replace(
        vips_still(".jpg", header, metadata, partial(_load, origin)),
        quantiser=quantiser,
        notes=notes,
    )


def _load(origin: Origin) -> Image:
    """libjpeg tells of its first warning alone, so quirks are tidied away to see what they hide."""
    with suppress(pyvips.Error):
        return decoded(origin.load("jpeg", unlimited=True, fail_on="warning"))
    with origin.contents() as data:
        segments = list(_segments(data))
        kept = (data[start:end] for marker, start, end in segments if marker not in _OPTIONAL)
        tidied = Origin(b"".join([b"\xff\xd8", *kept, data[segments[-1][2] :], b"\xff\xd9"]))
    try:
        return decoded(tidied.load("jpeg", unlimited=True, fail_on="warning"))
    except pyvips.Error as error:
        if _DAMAGE.search(error.detail):
            raise
    return origin.load("jpeg", unlimited=True)


def luma_quantiser(data: Bytes) -> float:
    """The mean of the quantisation table that the first component uses."""
    means, chosen = {}, 0
    for marker, start, end in _segments(data):
        body = data[start + 4 : end]
        if marker in _FRAME_HEADERS:
            chosen = body[8]
        while marker == _TABLES and body:
            table = np.frombuffer(body, ">u2" if body[0] >> 4 else "u1", 64, 1)
            means[body[0] & 15], body = float(table.mean()), body[1 + table.nbytes :]
    return means[chosen]


def _segments(data: Bytes) -> Iterator[tuple[int, int, int]]:
    """The marker, start and end of each, up to the header of the first scan."""
    end, marker = 2, 0
    while marker != _SCAN and (found := _MARKER.search(data, end)):
        marker, end = found[1][0], found.start(2) + max(int.from_bytes(found[2]), 2)
        yield marker, found.start(), end


def _with_other_segments(metadata: Metadata, data: Bytes, *, gain_map: bool) -> Metadata:
    """Comments are kept, and the rest are named."""
    comments, left_out = [], []
    for marker, start, end in _segments(data):
        body = data[start + 4 : end]
        if marker == _COMMENT:
            comments.append(decoded_text(body).strip("\0"))
        elif marker == 0xE2 and body.startswith(b"MPF\0") and not gain_map:
            left_out.append("second picture")
        elif marker == 0xEB and body.startswith(b"JP"):
            left_out.append("Content Credentials")
        elif marker == 0xED and any(code in _PATHS for code in photoshop_resources(body)):
            left_out.append("Photoshop paths")
        elif marker in _MAKERS and not body.startswith(b"Ducky"):  # that one holds the quality
            left_out.append("maker note")
    comment = "\n".join(comments)
    return replace(metadata, text={"Comment": comment} if comment else {}, left_out=tuple(left_out))
