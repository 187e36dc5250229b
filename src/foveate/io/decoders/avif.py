"""AVIF. libvips reads all its bits, but only Pillow reads its animations."""

from dataclasses import replace
from functools import partial

from foveate.io.boxes import first_codes, plays_of, with_colour
from foveate.io.decoders.common import (
    at_full_range,
    gain_map_notes,
    pillow_picture,
    vips_metadata,
    vips_still,
)
from foveate.io.limits import Limits
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Origin, Picture
from foveate.io.vips import field


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        notes, codes = gain_map_notes(data), first_codes(data)
        if b"avis" in data[:64]:
            from PIL.AvifImagePlugin import AvifImageFile

            metadata = with_colour(Metadata(), codes, data)
            picture = pillow_picture(origin, ".avif", AvifImageFile, limits, metadata)
            plays = None if picture.plays is None else plays_of(data)
            return replace(picture, notes=notes, plays=plays)
        load = partial(origin.load, "heif", unlimited=True)
        metadata = with_colour(vips_metadata(header := load()), codes, data)
    # libheif has applied the container's turn, and Exif's only echoes it.
    picture = replace(vips_still(".avif", header, metadata, load, turn=False), notes=notes)
    return picture.mapped(partial(at_full_range, bits=field(header, "bits-per-sample", 8)))
