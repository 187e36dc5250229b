"""PNG and animated PNG."""

import struct
from dataclasses import replace

import numpy as np

from foveate.pictures import profiles
from foveate.pictures.decoders.common import pillow_picture, vips_metadata, vips_still
from foveate.pictures.limits import Limits
from foveate.pictures.metadata import Metadata
from foveate.pictures.picture import Bytes, Origin, Picture
from foveate.pictures.png_chunks import chunk


def read(origin: Origin, limits: Limits) -> Picture:
    with origin.contents() as data:
        chunks = _leading_chunks(data)
    header = origin.load("png", unlimited=True)
    text = {
        name.split("-", 3)[3]: header.get(name)
        for name in header.get_fields()
        if name.startswith("png-comment-") and "Raw profile" not in name
    }
    metadata = _with_colour(
        replace(vips_metadata(header), text=text), chunks, grey=header.bands < 3
    )
    if b"pHYs" in chunks:
        across, down, metric = struct.unpack(">IIB", chunks[b"pHYs"])
        if metric and across and down:
            metadata = replace(metadata, dpi=(round(across * 0.0254, 1), round(down * 0.0254, 1)))
    if b"acTL" in chunks and (chunks[b"acTL"][:4] != b"\0\0\0\1" or b"fcTL" not in chunks):
        from PIL.PngImagePlugin import PngImageFile

        notes = ("its frames are reduced from 16 bits to 8",) if header.format == "ushort" else ()
        return replace(pillow_picture(origin, ".png", PngImageFile, limits, metadata), notes=notes)
    return vips_still(".png", header, metadata, lambda: origin.load("png", unlimited=True))


def _leading_chunks(data: Bytes) -> dict[bytes, bytes]:
    chunks, at = {}, 8
    while at + 8 <= len(data) and data[at + 4 : at + 8] != b"IDAT":
        length, name = struct.unpack_from(">I4s", data, at)
        chunks[name] = data[at + 8 : at + 8 + min(length, 32)]
        at += length + 12
    return chunks


def _with_colour(metadata: Metadata, chunks: dict[bytes, bytes], *, grey: bool) -> Metadata:
    """PNG's order of precedence is cICP, iCCP, sRGB, then gAMA with cHRM."""
    coded = profiles.coded_profile(*chunks[b"cICP"][:2]) if b"cICP" in chunks else None
    if metadata.profile:
        return metadata
    names = [name for name in (b"cICP", b"sRGB", b"gAMA", b"cHRM") if name in chunks]
    metadata = replace(metadata, png_colour=b"".join(chunk(name, chunks[name]) for name in names))
    if b"cICP" in chunks or b"sRGB" in chunks:
        return replace(metadata, profile=None if grey else coded)
    gamma = 1e5 / (int.from_bytes(chunks.get(b"gAMA", b"")) or 45455)
    stated = np.frombuffer(chunks.get(b"cHRM", b""), ">u4") / 1e5
    primaries = tuple(stated) if len(stated) == 8 and stated[1] > 0 else profiles.SRGB
    if abs(gamma - 2.2) < 0.05 and np.allclose(primaries, profiles.SRGB, atol=0.002):
        return metadata
    return replace(metadata, profile=profiles.matrix_profile(primaries, gamma, grey=grey))
