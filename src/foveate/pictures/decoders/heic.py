"""HEIC, which libheif gives upright. Several pictures in one file are pages."""

from collections.abc import Iterator

import numpy as np
import pillow_heif

from foveate.geometry import Size
from foveate.layers import white
from foveate.pictures.decoders.common import gain_map_notes
from foveate.pictures.limits import Limits
from foveate.pictures.metadata import Metadata, parse_exif
from foveate.pictures.picture import Origin, Picture, Stored
from foveate.pictures.profiles import coded_profile
from foveate.pictures.vips import from_array


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        notes, pages = (
            gain_map_notes(data),
            pillow_heif.open_heif(data[:], convert_hdr_to_8bit=False),
        )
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
    tags = parse_exif(exif)[0] if exif else {}
    across, down = (
        float(tags.get(tag, 0)) * (2.54 if tags.get(296) == 3 else 1) for tag in (282, 283)
    )
    dpi = (across, down) if across > 0 and down > 0 else None
    return Metadata(info.get("icc_profile") or coded, dpi=dpi, exif=exif, xmp=info.get("xmp"))
