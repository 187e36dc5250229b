"""PNG and animated PNG."""

import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import numpy as np

from foveate.io.decoders.common import pillow_picture, vips_metadata, vips_still
from foveate.io.limits import Limits
from foveate.io.metadata import profiles
from foveate.io.metadata.iptc import iptc_records
from foveate.io.metadata.png_chunks import LONGEST_TEXT, chunk, read_text
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Origin, Picture
from foveate.io.vips import Image

MOST_KEYWORDS = 64
_READ = (b"acTL", b"fcTL", b"pHYs", b"cICP", b"sRGB", b"gAMA", b"cHRM", b"mDCV", b"cLLI")
_NOT_KEPT = {
    b"caBX": "Content Credentials",
    b"oFFs": "offset on the page",
    b"sCAL": "physical scale",
    b"pCAL": "calibration of the samples",
}


def read(origin: Origin, limits: Limits) -> Picture:
    chunks, text = _ancillary_chunks(origin)
    header = origin.load("png", unlimited=True)
    metadata = vips_metadata(header)
    exif = metadata.exif or (b"Exif\0\0" + chunks[b"eXIf"] if b"eXIf" in chunks else None)
    raw = {
        key.split()[-1].lower(): _unhexed(text.pop(key))
        for key in list(text)
        if key.startswith("Raw profile type")
    }
    exif = exif or raw.get("exif") or raw.get("app1")
    xmp = text.pop("XML:com.adobe.xmp", "").encode() or raw.get("xmp") or metadata.xmp
    metadata = replace(
        metadata,
        exif=exif,
        xmp=xmp,
        iptc=iptc_records(raw.get("iptc") or raw.get("8bim")),
        text=text,
        left_out=tuple(name for code, name in _NOT_KEPT.items() if code in chunks),
    )
    metadata = _with_colour(metadata, chunks, grey=header.bands < 3)
    if b"pHYs" in chunks:
        across, down, metric = struct.unpack(">IIB", chunks[b"pHYs"])
        if metric and across and down:
            metadata = replace(metadata, dpi=(round(across * 0.0254, 1), round(down * 0.0254, 1)))
    if b"acTL" in chunks and (chunks[b"acTL"][:4] != b"\0\0\0\1" or b"fcTL" not in chunks):
        from PIL.PngImagePlugin import PngImageFile

        notes = ("its frames are reduced from 16 bits to 8",) if header.format == "ushort" else ()
        picture = replace(
            pillow_picture(origin, ".png", PngImageFile, limits, metadata), notes=notes
        )
    else:
        picture = vips_still(".png", header, metadata, lambda: origin.load("png", unlimited=True))
    return picture.mapped(_from_video_range) if chunks.get(b"cICP", b"")[3:] == b"\0" else picture


def _from_video_range(image: Image) -> Image:
    """Black is 16 and white is 235, or 256 times those."""
    step, white = (256, 65535) if image.format == "ushort" else (1, 255)
    colours = image.bands - image.hasalpha()
    full = ((image[:colours] - 16 * step) * (white / (219 * step)) + 0.5).cast(image.format)
    return full.bandjoin(image[colours]) if image.hasalpha() else full


def _unhexed(profile: str) -> bytes | None:
    """As ImageMagick and GIMP store metadata: a name, a length, and lines of hex."""
    with suppress(ValueError):
        return bytes.fromhex("".join(profile.split()[2:]))
    return None


def _ancillary_chunks(origin: Origin) -> tuple[dict[bytes, bytes], dict[str, str]]:
    """Text and Exif may follow the pixels, where libvips does not look."""
    chunks, text, pixels_seen = dict[bytes, bytes](), dict[str, str](), False
    with origin.open() as file:
        file.seek(8)
        while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
            (length, name), start = struct.unpack(">I4s", head), file.tell()
            pixels_seen |= name == b"IDAT"
            if name in (b"tEXt", b"zTXt", b"iTXt") and len(text) < MOST_KEYWORDS:
                with suppress(zlib.error):
                    keyword, value = read_text(name, file.read(min(length, LONGEST_TEXT)))
                    text[keyword] = value
            elif name in (b"eXIf", *_NOT_KEPT) or (name in _READ and not pixels_seen):
                chunks[name] = file.read(min(length, LONGEST_TEXT))
            file.seek(start + length + 4)
    return chunks, text


def _with_colour(metadata: Metadata, chunks: dict[bytes, bytes], *, grey: bool) -> Metadata:
    """PNG's order of precedence is cICP, iCCP, sRGB, then gAMA with cHRM."""
    primaries, transfer = chunks.get(b"cICP", b"").ljust(2, b"\2")[:2]  # 2 is "unspecified"
    if primaries in profiles.PRIMARIES and transfer != 2:
        levels = b"".join(
            chunk(name, chunks[name]) for name in (b"mDCV", b"cLLI") if name in chunks
        )
        coded = metadata.with_codes(primaries, transfer, levels)
        if grey and not coded.hdr:
            return replace(coded, profile=profiles.coded_profile(primaries, transfer, grey=True))
        return coded
    if metadata.profile:
        return metadata
    names = [name for name in (b"sRGB", b"gAMA", b"cHRM") if name in chunks]
    metadata = replace(metadata, png_colour=b"".join(chunk(name, chunks[name]) for name in names))
    if b"sRGB" in chunks:
        return metadata
    gamma = 1e5 / (int.from_bytes(chunks.get(b"gAMA", b"")) or 45455)
    stated = np.frombuffer(chunks.get(b"cHRM", b""), ">u4") / 1e5
    points = tuple(stated) if len(stated) == 8 and stated[1] > 0 else profiles.SRGB
    if abs(gamma - 2.2) < 0.05 and np.allclose(points, profiles.SRGB, atol=0.002):
        return metadata
    return replace(metadata, profile=profiles.matrix_profile(points, gamma, grey=grey))
