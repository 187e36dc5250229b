"""GIF."""

from dataclasses import replace

from foveate.pictures.decoders.common import vips_animation
from foveate.pictures.limits import Limits
from foveate.pictures.picture import Origin, Picture


def read(origin: Origin, limits: Limits) -> Picture:
    return replace(vips_animation(origin, "gif", limits), lossless=True)
