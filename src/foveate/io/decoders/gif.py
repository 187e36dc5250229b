"""GIF."""

from dataclasses import replace

from foveate.io.decoders.common import vips_animation
from foveate.io.limits import Limits
from foveate.io.picture import Bytes, Origin, Picture

_EXTENSION, _FRAME = b"!,"


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        if not gif_length(data):  # libvips would give the frames that are left
            raise ValueError("it ends within a frame")
    return replace(vips_animation(origin, "gif", limits), lossless=True)


def gif_length(data: Bytes) -> int:
    """0 if it ends within a frame."""

    def palette(flags: int) -> int:
        return 3 << (flags & 7) + 1 if flags & 128 else 0

    try:
        at = 13 + palette(data[10])
        while at < len(data) and data[at] in (_EXTENSION, _FRAME):
            at += 2 if data[at] == _EXTENSION else 11 + palette(data[at + 9])
            while data[at]:
                at += data[at] + 1
            at += 1
    except IndexError:
        return 0
    return at + 1
