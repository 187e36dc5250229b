"""What the decoders share: still pictures and animations, from libvips and from Pillow."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from foveate.image.geometry import Size
from foveate.io.limits import Limits
from foveate.io.metadata.exif import exif_dpi
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Bytes, Origin, Picture, Stored, decoded, upright
from foveate.io.vips import Image, field, from_array

_GAIN_MAP_MARKS = (
    b"ns.adobe.com/hdr-gain-map",
    b"urn:iso:std:iso:ts:21496",
    b"/HDRGainMap/",
    b"aux:hdrgainmap",
)


def gain_map_notes(data: Bytes) -> tuple[str, ...]:
    found = any(data.find(mark) >= 0 for mark in _GAIN_MAP_MARKS) or (
        data[4:8] == b"ftyp" and b"tmap" in data[:64]
    )
    return (
        ("its HDR gain map cannot be kept, so the result is the standard-range picture",)
        if found
        else ()
    )


def at_full_range(image: Image, bits: int) -> Image:
    """Codecs shift 10 or 12 bits up to 16, which leaves white and full opacity a little short."""
    if image.format != "ushort" or bits >= 16:
        return image
    return ((image >> 16 - bits) * (65535 / (2**bits - 1)) + 0.5).cast("ushort")


def vips_metadata(image: Image) -> Metadata:
    exif, comment = field(image, "exif-data"), field(image, "gif-comment")
    return Metadata(
        profile=field(image, "icc-profile-data"),
        dpi=exif_dpi(exif),
        exif=exif,
        xmp=field(image, "xmp-data"),
        text={"Comment": comment} if comment else {},
    )


def vips_still(
    suffix: str, image: Image, metadata: Metadata, load: Callable[[], Image], *, turn: bool = True
) -> Picture:
    """`image` gives the header, and `load` the pixels."""
    orientation = metadata.orientation if turn else 1
    size = upright(image.width, image.height, orientation)
    return Picture(
        suffix,
        [size],
        image.hasalpha(),
        lambda: iter([Stored(load(), metadata, orientation)]),
        hdr=bool(metadata.hdr),
    )


def vips_animation(origin: Origin, loader: str, limits: Limits) -> Picture:
    """GIF and WebP, still or not. libvips gives the composed frames as one tall picture."""
    first = origin.load(loader)
    count, metadata = field(first, "n-pages", 1), vips_metadata(first)
    still = vips_still(f".{loader}", first, metadata, lambda: origin.load(loader))
    if count == 1:
        return still
    limits.check_frames(count)

    def decode() -> Iterator[Stored]:
        roll, orientation = decoded(origin.load(loader, n=-1)), metadata.orientation
        for index, delay in enumerate(first.get("delay")):
            frame = roll.crop(0, index * first.height, first.width, first.height)
            yield Stored(frame, metadata, orientation, delay)

    return replace(still, sizes=still.sizes * count, decode=decode, plays=field(first, "loop", 0))


def pillow_picture(
    origin: Origin,
    suffix: str,
    plugin: Callable[[BinaryIO], Any],
    limits: Limits,
    metadata: Metadata,
) -> Picture:
    """A still picture or an animation, at 8 bits. `plugin` has no size limit of its own."""
    with origin.open() as file:
        header = plugin(file)
        first, count = int(header.info.get("default_image", False)), getattr(header, "n_frames", 1)
    limits.check_frames(count - first)
    info, alpha = header.info, header.has_transparency_data
    mode = ("L" if header.mode in ("1", "L", "LA") else "RGB") + "A" * alpha
    metadata = replace(
        metadata,
        profile=metadata.profile
        if metadata.png_colour
        else info.get("icc_profile") or metadata.profile,
        exif=info.get("exif") or metadata.exif,
        xmp=info.get("xmp") or metadata.xmp,
        dpi=metadata.dpi or (info["dpi"] if min(info.get("dpi", [0])) > 0 else None),
    )
    orientation = metadata.orientation

    def decode() -> Iterator[Stored]:
        with origin.open() as file:
            image = plugin(file)
            for index in range(first, count):
                image.seek(index)
                pixels = np.asarray(image if image.mode == "I;16" else image.convert(mode))
                yield Stored(
                    from_array(np.atleast_3d(pixels)),
                    metadata,
                    orientation,
                    image.info.get("duration", 0),
                )

    sizes: list[Size] = [upright(header.width, header.height, orientation)] * (count - first)
    plays = info.get("loop", 0) if len(sizes) > 1 else None
    return Picture(suffix, sizes, alpha, decode, plays, hdr=bool(metadata.hdr))
