"""HEIC, which libheif gives upright. Several pictures in one file are pages."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import pillow_heif

from foveate.image.geometry import Size
from foveate.image.layers import white
from foveate.io.boxes import first_codes, with_colour
from foveate.io.decoders.common import at_full_range, gain_map_notes
from foveate.io.limits import Limits
from foveate.io.metadata.exif import exif_dpi
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Bytes, Origin, Picture, Stored
from foveate.io.vips import from_array


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        notes, container = (
            gain_map_notes(data),
            pillow_heif.open_heif(data[:], convert_hdr_to_8bit=False),
        )
        pages = sorted(container, key=lambda page: not page.info["primary"])
        descriptions = [_metadata(page.info, data) for page in pages]

    def decode() -> Iterator[Stored]:
        for page, metadata in zip(pages, descriptions, strict=True):
            pixels = np.atleast_3d(np.array(page))[:, : page.size[0]]  # rows may be padded
            image = at_full_range(from_array(pixels), cast(int, page.info["bit_depth"]))
            if page.premultiplied_alpha:
                image = image.unpremultiply(max_alpha=white(pixels.dtype)).rint().cast(image.format)
            yield Stored(image, metadata)

    sizes = [Size(*page.size) for page in pages]
    alpha, hdr = any(page.has_alpha for page in pages), any(one.hdr for one in descriptions)
    return Picture(".heic", sizes, alpha, decode, notes=notes, hdr=hdr)


def _metadata(info: dict, data: Bytes) -> Metadata:
    stated, exif = info.get("nclx_profile"), info.get("exif")
    codes = (stated["color_primaries"], stated["transfer_characteristics"]) if stated else None
    metadata = Metadata(
        info.get("icc_profile"),
        dpi=exif_dpi(exif),
        exif=exif,
        xmp=info.get("xmp"),
        left_out=("depth map",) if info.get("depth_images") else (),
    )
    # libheif tells of the profile alone, where a picture has both.
    return with_colour(metadata, codes or (first_codes(data) if metadata.profile else None), data)
