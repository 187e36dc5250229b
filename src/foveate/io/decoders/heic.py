"""HEIC, which libheif gives upright. Several pictures in one file are pages."""

from collections.abc import Iterator

import numpy as np
import pillow_heif

from foveate.image.geometry import Size
from foveate.image.layers import white
from foveate.io.decoders.common import gain_map_notes
from foveate.io.limits import Limits
from foveate.io.metadata.profiles import coded_profile
from foveate.io.metadata.record import Metadata, exif_dpi
from foveate.io.picture import Origin, Picture, Stored
from foveate.io.vips import from_array


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        notes, container = (
            gain_map_notes(data),
            pillow_heif.open_heif(data[:], convert_hdr_to_8bit=False),
        )
    pages = sorted(container, key=lambda page: not page.info["primary"])
    descriptions = [_metadata(page.info) for page in pages]

    def decode() -> Iterator[Stored]:
        for page, metadata in zip(pages, descriptions, strict=True):
            pixels = np.atleast_3d(np.array(page))[:, : page.size[0]]  # rows may be padded
            if page.premultiplied_alpha:
                image = from_array(pixels)
                image = image.unpremultiply(max_alpha=white(pixels.dtype)).rint().cast(image.format)
                yield Stored(image, metadata)
            else:
                yield Stored(from_array(pixels), metadata)

    sizes = [Size(*page.size) for page in pages]
    return Picture(".heic", sizes, any(page.has_alpha for page in pages), decode, notes=notes)


def _metadata(info: dict) -> Metadata:
    codes, exif = info.get("nclx_profile"), info.get("exif")
    coded = codes and coded_profile(codes["color_primaries"], codes["transfer_characteristics"])
    return Metadata(
        info.get("icc_profile") or coded, dpi=exif_dpi(exif), exif=exif, xmp=info.get("xmp")
    )
