"""WebP."""

import struct
from dataclasses import replace

from foveate.io.decoders.common import vips_animation
from foveate.io.limits import Limits
from foveate.io.picture import Bytes, Origin, Picture


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        lossless = _is_lossless(data)
    return replace(vips_animation(origin, "webp", limits), lossless=lossless)


def _is_lossless(data: Bytes) -> bool:
    """Whether the first frame is. An animation's frames are chunks within ANMF chunks."""
    at = 12
    while at + 8 <= len(data):
        name, length = struct.unpack_from("<4sI", data, at)
        if name in (b"VP8 ", b"VP8L"):
            return name == b"VP8L"
        at += 8 + (16 if name == b"ANMF" else length + length % 2)
    return False
