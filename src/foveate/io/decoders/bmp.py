"""BMP."""

import struct

from PIL.BmpImagePlugin import BmpImageFile

from foveate.io.decoders.common import pillow_picture
from foveate.io.limits import Limits
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Origin, Picture


def read(origin: Origin, limits: Limits) -> Picture:
    profile = None
    with origin.contents() as data:
        if (
            data[14] == 124 and data[70:74] == b"DEBM"
        ):  # a version 5 header with an embedded profile
            start, length = struct.unpack_from("<II", data, 126)
            profile = data[14 + start : 14 + start + length]
    return pillow_picture(origin, ".bmp", BmpImageFile, limits, Metadata(profile))
