"""Encoding results as JPEG, PNG, WebP and AVIF, or handing them to the TIFF writer."""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyvips

from foveate.errors import OutputError
from foveate.image.layers import converted
from foveate.io.encoders.encoding import Encoding, OutputFrame
from foveate.io.encoders.streaming import stream_to_vips
from foveate.io.formats import AVIF, JPEG, PNG, TIFF, WEBP
from foveate.io.metadata.png_chunks import HEADER_END, text_chunks
from foveate.io.metadata.record import Metadata, exif_block
from foveate.io.vips import Image, cause

DEFAULT_QUALITY = {JPEG: 95, WEBP: 95, AVIF: 90}
LONGEST_JPEG_XMP = 60_000  # libvips leaves out a longer packet


def write(file: BinaryIO, frames: Iterator[OutputFrame], encoding: Encoding) -> None:
    """Encode into an empty file that is open for reading and writing."""
    if encoding.format is TIFF:
        from foveate.io.encoders.tiff import write_tiff

        write_tiff(file, frames, encoding)
    elif encoding.plays is None:
        _write_still(file, next(frames), encoding)
    else:
        _write_animation(file, frames, encoding)


def _quality(encoding: Encoding) -> int | None:
    return encoding.quality or DEFAULT_QUALITY.get(encoding.format)


def _write_still(file: BinaryIO, frame: OutputFrame, encoding: Encoding) -> None:
    format, metadata, quality = encoding.format, frame.metadata, _quality(encoding)
    deep = frame.dtype == np.uint16 and format.bits > 8
    savers: dict[Any, tuple[str, dict[str, Any]]] = {
        JPEG: ("jpeg", {"Q": quality, "subsample_mode": "off" if (quality or 0) >= 90 else "on"}),
        PNG: ("png", {"compression": 3, "filter": "up", "bitdepth": 16 if deep else 8}),
        WEBP: (
            "webp",
            {
                "Q": 25 if encoding.lossless else quality,
                "lossless": encoding.lossless,
                "smart_subsample": True,
                "effort": 2,
            },
        ),
        AVIF: (
            "heif",
            {"Q": quality, "compression": "av1", "bitdepth": 12 if deep else 8, "effort": 2},
        ),
    }
    saver, options = savers[format]
    # What libvips cannot write goes after the file's first bytes, which move up into a gap.
    inserted, header = b"", 0
    if format is PNG:
        inserted, header = metadata.png_colour + text_chunks(metadata.text), HEADER_END
    elif format is JPEG:
        inserted, header = _jfif_segment(metadata.dpi), 2

    def save(image: Image) -> None:
        image, keep = _described(image, metadata, encoding)
        target = pyvips.Target.new_to_descriptor(file.fileno())
        getattr(image, f"{saver}save_target")(target, keep=keep, **options)

    file.seek(len(inserted))
    try:
        stream_to_vips(
            frame.size, (s if deep else converted(s, np.uint8) for s in frame.strips), save
        )
    except pyvips.Error as error:
        raise OutputError(f"the result cannot be written ({cause(error)})") from error
    if inserted:
        file.seek(len(inserted))
        start = file.read(header)
        file.seek(0)
        file.write(start + inserted)


def _jfif_segment(dpi: tuple[float, float] | None) -> bytes:
    density = (min(max(round(value), 1), 65535) for value in dpi or (1, 1))
    return struct.pack(">2sH5s3B2H2x", b"\xff\xe0", 16, b"JFIF", 1, 2, bool(dpi), *density)


def _described(image: Image, metadata: Metadata, encoding: Encoding) -> tuple[Image, int]:
    """The image with its metadata attached, and the flags that make libvips write just that."""
    across, down = metadata.dpi or (72, 72)
    image, keep = image.copy(xres=across / 25.4, yres=down / 25.4), pyvips.enums.ForeignKeep
    flags = keep.ICC | keep.XMP | keep.IPTC
    blobs = {
        "icc-profile-data": None
        if encoding.format is PNG and metadata.png_colour
        else metadata.profile,
        "xmp-data": metadata.xmp,
        "iptc-data": metadata.iptc and _photoshop_segment(metadata.iptc),
    }
    for name, blob in blobs.items():
        if blob:
            image.set_type(pyvips.GValue.blob_type, name, blob)
    exif = metadata.exif
    if (
        not exif and metadata.dpi and encoding.format in (WEBP, AVIF)
    ):  # they have no other place for it
        exif = exif_block({282: across, 283: down, 296: 2}, {}, {})
    if exif:
        # libvips drops each tag that has no field of its own, and only its loaders make those.
        carrier = pyvips.Image.jpegload_buffer(_jpeg_holding(exif))
        for name in carrier.get_fields():
            if name.startswith("exif-"):
                image.set_type(carrier.get_typeof(name), name, carrier.get(name))
        flags |= keep.EXIF
    return image, flags


def _photoshop_segment(records: bytes) -> bytes:
    return (
        b"Photoshop 3.0\08BIM\x04\x04\0\0"
        + struct.pack(">I", len(records))
        + records
        + b"\0" * (len(records) % 2)
    )


def _jpeg_holding(exif: bytes) -> bytes:
    plain = pyvips.Image.black(1, 1).jpegsave_buffer(keep=0)
    return plain[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + plain[2:]


def _write_animation(file: BinaryIO, frames: Iterator[OutputFrame], encoding: Encoding) -> None:
    from PIL import Image

    images, durations = [], []
    for frame in frames:
        pixels = converted(np.concatenate(list(frame.strips)), np.uint8)
        images.append(Image.fromarray(pixels[..., 0] if frame.channels == 1 else pixels))
        durations.append(
            frame.milliseconds if encoding.format is PNG else round(frame.milliseconds)
        )
    metadata = frame.metadata
    options = {
        "icc_profile": metadata.profile,
        "exif": metadata.exif,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi,
        "quality": 25 if encoding.lossless else _quality(encoding),
        "lossless": encoding.lossless,
        "subsampling": "4:4:4",
        "compress_level": 3,
    }
    images[0].save(
        file,
        encoding.format.name,
        save_all=True,
        append_images=images[1:],
        duration=durations,
        loop=encoding.plays,
        **{name: value for name, value in options.items() if value},
    )
