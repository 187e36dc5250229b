"""AVIF. libvips reads all its bits, but only Pillow reads its animations."""

import struct
from dataclasses import replace
from functools import partial

from foveate.io.decoders.common import gain_map_notes, pillow_picture, vips_metadata, vips_still
from foveate.io.limits import Limits
from foveate.io.metadata.profiles import coded_profile
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Origin, Picture


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        animated, notes = b"avis" in data[:64], gain_map_notes(data)
        at = data.find(b"colrnclx", 0, 1 << 16)
        coded = coded_profile(*struct.unpack_from(">HH", data, at + 8)) if at >= 0 else None
    if animated:
        from PIL.AvifImagePlugin import AvifImageFile

        return replace(
            pillow_picture(origin, ".avif", AvifImageFile, limits, Metadata(coded)), notes=notes
        )
    load = partial(origin.load, "heif", unlimited=True)
    metadata = vips_metadata(header := load())
    metadata = replace(metadata, profile=metadata.profile or coded)
    # libheif has applied the container's turn, and Exif's only echoes it.
    return replace(vips_still(".avif", header, metadata, load, turn=False), notes=notes)
