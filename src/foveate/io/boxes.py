"""The boxes of AVIF and HEIC (ISO/IEC 14496-12), for what their codecs do not pass on."""

import struct
from collections.abc import Iterator
from dataclasses import replace

from foveate.io.metadata.png_chunks import chunk
from foveate.io.metadata.profiles import HDR_TRANSFERS
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Bytes

Span = tuple[int, int]  # of a box's contents
_PROPERTIES = "meta/iprp/ipco/"
# Where the duration lies in version 0 and in version 1, whose times are twice as wide.
_DURATIONS = {"mvhd": (16, 24), "tkhd": (20, 28), "elst": (8, 8)}


def boxes(data: Bytes | bytearray, start: int, end: int) -> Iterator[tuple[bytes, Span]]:
    while start + 8 <= end:
        (size, name), head = struct.unpack_from(">I4s", data, start), 8
        if size == 1:
            size, head = int.from_bytes(data[start + 8 : start + 16]), 16
        stop = min(start + size, end) if size else end
        if stop < start + head:
            return
        yield name, (start + head + 4 * (name == b"meta"), stop)
        start = stop


def find_boxes(data: Bytes | bytearray, path: str) -> list[Span]:
    spans = [(0, len(data))]
    for step in path.encode().split(b"/"):
        spans = [inner for span in spans for name, inner in boxes(data, *span) if name == step]
    return spans


def _properties(data: Bytes, name: str) -> list[bytes]:
    return [data[start:end] for start, end in find_boxes(data, _PROPERTIES + name)]


def first_codes(data: Bytes) -> tuple[int, int] | None:
    """The primaries and transfer function of the first `colr` box that has them."""
    coded = (box for box in _properties(data, "colr") if box.startswith(b"nclx"))
    return next((struct.unpack_from(">HH", box, 4) for box in coded), None)


def with_colour(metadata: Metadata, codes: tuple[int, int] | None, data: Bytes) -> Metadata:
    """A profile wins over the codes, unless they say HDR, which no profile can."""
    if not codes or max(codes) > 255:
        return metadata
    if codes[1] not in HDR_TRANSFERS:
        return replace(metadata, profile=metadata.profile or metadata.with_codes(*codes).profile)
    levels = b""
    for box in _properties(data, "mdcv")[:1]:  # green, blue and red, where PNG starts with red
        levels += chunk(b"mDCV", box[8:12] + box[:8] + box[12:24])
    for box in _properties(data, "clli")[:1]:
        brightest, mean = struct.unpack_from(">HH", box)
        levels += chunk(b"cLLI", struct.pack(">II", brightest * 10_000, mean * 10_000))
    return metadata.with_codes(*codes, levels)


def _duration(data: Bytes | bytearray, path: str) -> Iterator[slice]:
    for start, _ in find_boxes(data, path):
        version = min(data[start], 1)
        at = start + _DURATIONS[path[-4:]][version]
        yield slice(at, at + 4 + 4 * version)


def plays_of(data: Bytes) -> int:
    """0 is for ever. A track lasts for as many repeats of its edit list as there are plays."""
    for start, _ in find_boxes(data, "moov/trak/edts/elst"):
        if not data[start + 3] & 1:
            return 1
        whole, once = (data[next(_duration(data, f"moov/trak/{p}"))] for p in ("tkhd", "edts/elst"))
        plays = -(-int.from_bytes(whole) // (int.from_bytes(once) or 1))
        return plays if plays < 65536 and set(whole) != {255} else 0
    return 0


def set_plays(data: bytearray, plays: int) -> None:
    """In an animation that repeats for ever."""
    once = int.from_bytes(data[next(_duration(data, "moov/trak/edts/elst"))])
    for place in (*_duration(data, "moov/mvhd"), *_duration(data, "moov/trak/tkhd")):
        data[place] = (once * plays).to_bytes(place.stop - place.start)
    for start, _ in find_boxes(data, "moov/trak/edts/elst"):
        data[start + 3] = plays > 1
