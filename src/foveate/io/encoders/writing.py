"""Encoding results as JPEG, PNG, WebP and AVIF, or handing them to the TIFF writer."""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
import pyvips

from foveate.errors import OutputError
from foveate.image.layers import converted
from foveate.io.boxes import set_plays
from foveate.io.encoders.encoding import Encoding, OutputFrame
from foveate.io.encoders.streaming import stream_to_vips
from foveate.io.formats import AVIF, JPEG, PNG, TIFF, WEBP
from foveate.io.metadata.exif import exif_block
from foveate.io.metadata.iptc import photoshop_segment
from foveate.io.metadata.png_chunks import HEADER_END, text_chunks
from foveate.io.metadata.record import Metadata
from foveate.io.vips import Image, cause

DEFAULT_QUALITY = {JPEG: 95, WEBP: 95, AVIF: 90}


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
    if format is AVIF and metadata.hdr:
        file.write(_hdr_avif(frame, *metadata.hdr, quality))
        return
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
            {"Q": quality, "compression": "av1", "bitdepth": 10 if deep else 8, "effort": 2},
        ),
    }
    saver, options = savers[format]
    # What libvips cannot write goes after the file's first bytes, which move up into a gap.
    inserted, header = b"", 0
    if format is PNG:
        inserted, header = _png_chunks(metadata), HEADER_END
    elif format is JPEG:
        inserted, header = _jfif_segment(metadata.dpi) + _comment_segment(metadata.text), 2

    refusals: list[OSError] = []

    def store(data: bytes) -> int:
        """Given the descriptor, libvips would hide a failure's cause, and hold the file open."""
        try:
            return file.write(data)
        except OSError as error:
            refusals.append(error)
            return -1

    def save(image: Image) -> None:
        image, keep = _described(image, metadata, encoding)
        target = pyvips.TargetCustom()
        target.on_write(store)
        getattr(image, f"{saver}save_target")(target, keep=keep, **options)

    file.seek(len(inserted))
    try:
        stream_to_vips(
            frame.size, (s if deep else converted(s, np.uint8) for s in frame.strips), save
        )
    except pyvips.Error as error:
        if not refusals:
            raise OutputError(f"the result cannot be written ({cause(error)})") from error
    if refusals:
        raise refusals[0]
    if inserted:
        file.seek(len(inserted))
        start = file.read(header)
        file.seek(0)
        file.write(start + inserted)


def _hdr_avif(frame: OutputFrame, primaries: int, transfer: int, quality: int | None) -> bytes:
    """libvips cannot state PQ or HLG."""
    from imagecodecs import avif_encode

    strips = (converted(strip, np.uint16) >> 16 - AVIF.bits for strip in frame.strips)
    encoded = avif_encode(
        np.concatenate(list(strips)),
        quality,
        speed=8,
        bitspersample=AVIF.bits,
        pixelformat="yuv444",
        primaries=primaries,
        transfer=transfer,
        matrix=9 if primaries == 9 else 6,
    )
    return bytes(encoded)


def _png_chunks(metadata: Metadata) -> bytes:
    """XMP belongs in an iTXt chunk, where libvips would not put it."""
    xmp = {"XML:com.adobe.xmp": metadata.xmp.decode()} if metadata.xmp else {}
    return metadata.png_colour + text_chunks(metadata.text | xmp)


def _jfif_segment(dpi: tuple[float, float] | None) -> bytes:
    density = (min(max(round(value), 1), 65535) for value in dpi or (1, 1))
    return _segment(0xE0, struct.pack(">5s3B2H2x", b"JFIF", 1, 2, bool(dpi), *density))


def _comment_segment(text: dict[str, str]) -> bytes:
    return _segment(0xFE, text["Comment"].encode()) if "Comment" in text else b""


def _segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def _described(image: Image, metadata: Metadata, encoding: Encoding) -> tuple[Image, int]:
    """The image with its metadata attached, and the flags that make libvips write just that."""
    across, down = metadata.dpi or (72, 72)
    image, keep = image.copy(xres=across / 25.4, yres=down / 25.4), pyvips.enums.ForeignKeep
    flags = keep.ICC | keep.XMP | keep.IPTC
    blobs = {
        "icc-profile-data": None
        if encoding.format is PNG and metadata.png_colour
        else metadata.profile,
        "xmp-data": None if encoding.format is PNG else metadata.xmp,
        "iptc-data": metadata.iptc and photoshop_segment(metadata.iptc),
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


def _jpeg_holding(exif: bytes) -> bytes:
    plain = pyvips.Image.black(1, 1).jpegsave_buffer(keep=0)
    return plain[:2] + _segment(0xE1, exif) + plain[2:]


def _write_animation(file: BinaryIO, frames: Iterator[OutputFrame], encoding: Encoding) -> None:
    from PIL import Image

    images, durations = [], []
    for frame in frames:
        pixels = converted(np.concatenate(list(frame.strips)), np.uint8)
        images.append(Image.fromarray(pixels[..., 0] if frame.channels == 1 else pixels))
        durations.append(
            frame.milliseconds if encoding.format is PNG else round(frame.milliseconds)
        )
    metadata, format = frame.metadata, encoding.format
    options = {
        "icc_profile": None if format is PNG and metadata.png_colour else metadata.profile,
        "exif": metadata.exif,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi,
        "quality": 25 if encoding.lossless else _quality(encoding),
        "lossless": encoding.lossless,
        "subsampling": "4:4:4",
        "compress_level": 3,
    }
    images[0].save(
        encoded := BytesIO(),
        format.name,
        save_all=True,
        append_images=images[1:],
        duration=durations,
        loop=encoding.plays,
        **{name: value for name, value in options.items() if value},
    )
    data = bytearray(encoded.getbuffer())
    if format is PNG:  # Pillow writes neither these nor an AVIF's repeat count
        data[HEADER_END:HEADER_END] = _png_chunks(metadata)
    elif format is AVIF and encoding.plays:
        set_plays(data, encoding.plays)
    file.write(data)
