"""Telling one picture from several that a program has sent down a pipe, end to end."""

import re
import struct
from io import BytesIO

from foveate.io.boxes import boxes
from foveate.io.decoders.gif import gif_length

_JPEG_MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd8\xff]")
# The tag of the Multi-Picture Format, in either byte order.
_PICTURE_COUNT = re.compile(rb"(?s)\xb0\x01\0\x04\0\0\0\x01...(.)|\x01\xb0\x04\0\x01\0\0\0(.)")


def first_length(kind: str, data: bytes) -> int:
    """Where the first file in `data` ends."""
    if kind in ("avif", "heic"):
        starts = [start - 8 for name, (start, _) in boxes(data, 0, len(data)) if name == b"ftyp"]
        return starts[1] if starts[1:] else len(data)
    if kind == "webp":
        return int.from_bytes(data[4:8], "little") + 8
    if kind == "bmp":
        return int.from_bytes(data[2:6], "little") or len(data)
    return {"png": _png, "jpeg": _jpeg, "gif": gif_length, "tiff": _tiff}[kind](data)


def _png(data: bytes) -> int:
    at, name = 8, b""
    while name != b"IEND" and at + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        at += length + 12
    return at


def _jpeg(data: bytes) -> int:
    """With the further pictures that it declares as its own, such as a preview or a gain map."""
    at, count, ended = 2, 1, 0
    while ended < count and (found := _JPEG_MARKER.search(data, at)):
        at = found.end()
        if found[0] == b"\xff\xd9":
            ended += 1
            continue
        end = at + int.from_bytes(data[at : at + 2])
        if not ended and data[at + 2 : at + 6] == b"MPF\0":
            stated = _PICTURE_COUNT.search(data, at, end)
            count = max(ord(stated[1] or stated[2]), count) if stated else count
        at = end
    return at


def _tiff(data: bytes) -> int:
    import tifffile

    with tifffile.TiffFile(BytesIO(data)) as tiff:
        ends, layout = list[int](), tiff.tiff
        for page in (page.aspage() for page in tiff.pages):
            ends += map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
            ends += [tag.valueoffset + tag.valuebytecount for tag in page.tags]
            ends += [tag.offset + layout.tagsize + layout.offsetsize for tag in page.tags]
    return max(ends)
