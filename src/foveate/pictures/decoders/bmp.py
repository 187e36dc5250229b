"""BMP."""

import struct

from PIL.BmpImagePlugin import BmpImageFile

from foveate.pictures.decoders.common import pillow_picture
from foveate.pictures.limits import Limits
from foveate.pictures.metadata import Metadata
from foveate.pictures.picture import Origin, Picture


def read(origin: Origin, limits: Limits) -> Picture:
    profile = None
    with origin.contents() as data:
        if (
            data[14] == 124 and data[70:74] == b"DEBM"
        ):  # a version 5 header with an embedded profile
            start, length = struct.unpack_from("<II", data, 126)
            profile = data[14 + start : 14 + start + length]
    return pillow_picture(origin, ".bmp", BmpImageFile, limits, Metadata(profile))
