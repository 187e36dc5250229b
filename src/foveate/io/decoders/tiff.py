"""TIFF. Every full-size picture in the file is a page."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyvips
import tifffile
from PIL.Image import fromarray

from foveate.errors import PictureError
from foveate.image.geometry import Size
from foveate.image.layers import converted, white
from foveate.io.decoders.tiff_tags import page_metadata
from foveate.io.formats import RAW_ADVICE
from foveate.io.limits import Limits
from foveate.io.metadata.record import Metadata
from foveate.io.picture import Origin, Picture, Stored, upright
from foveate.io.vips import Image, from_array

# Photometric interpretations.
_WHITE_IS_ZERO, _PALETTE, _CMYK, _YCBCR, _LAB, _SENSOR = 0, 3, 5, 6, 8, (32803, 34892)
_SINGLE = (_WHITE_IS_ZERO, 1, _PALETTE)
_PREMULTIPLIED, _STRAIGHT = 1, 2
_JPEG, _FLOAT = (6, 7), 3
_VIPS_CODECS = (1, 2, 3, 4, 5, *_JPEG, 8, 32773, 32946)  # none, fax, LZW, Deflate and PackBits
_DNG_VERSION = 50706


@dataclass(frozen=True)
class _Page:
    index: int
    size: Size
    metadata: Metadata
    extras: tuple[int, ...]  # what each channel after the colours is
    for_vips: bool

    @property
    def alpha(self) -> int | None:
        """Its place among the extras. The others are saved selections, spot colours or infrared."""
        return next(
            (i for i, kind in enumerate(self.extras) if kind in (_PREMULTIPLIED, _STRAIGHT)), None
        )


def read(origin: Origin, limits: Limits) -> Picture:
    pages = []
    with (
        origin.open() as file,
        tifffile.TiffFile(file, is_ndpi=False, is_lsm=False, is_scanimage=False) as tiff,
    ):
        page: Any
        for index, page in enumerate(tiff.pages):
            if _DNG_VERSION in page.tags or page.photometric in _SENSOR:
                raise PictureError(RAW_ADVICE)
            if not (page.is_reduced or page.is_mask):
                metadata = page_metadata(page, origin)
                size = upright(page.imagewidth, page.imagelength, metadata.orientation)
                pages.append(_Page(index, size, metadata, _extras(page), _suits_vips(page)))
                limits.check_frames(len(pages))
        if not pages:
            raise ValueError("it holds no full-size picture")
        _check_last(tiff, page.offset)

    def decode() -> Iterator[Stored]:
        for page in pages:
            image = (
                origin.load("tiff", page=page.index, unlimited=True)
                if page.for_vips
                else _decode_unusual(origin, page)
            )
            colours = image.bands - len(page.extras)
            if page.extras:
                image = (
                    image[:colours]
                    if page.alpha is None
                    else image[:colours].bandjoin(image[colours + page.alpha])
                )
            yield Stored(image, page.metadata, page.metadata.orientation)

    dropped = any(len(page.extras) > (page.alpha is not None) for page in pages)
    notes = ("its extra channels that are not transparency are left out",) if dropped else ()
    return Picture(
        ".tif",
        [page.size for page in pages],
        any(page.alpha is not None for page in pages),
        decode,
        notes=notes,
    )


def _extras(page: Any) -> tuple[int, ...]:
    """A single extra channel that the file says nothing about is alpha, as libtiff has it."""
    colours = 1 if page.photometric in _SINGLE else 4 if page.photometric == _CMYK else 3
    return tuple(page.extrasamples) or (_STRAIGHT,) * (page.samplesperpixel == colours + 1)


def _check_last(tiff: tifffile.TiffFile, offset: int) -> None:
    """In a file that was cut short, tifffile lists the pages that are left without raising."""
    layout, file = tiff.tiff, tiff.filehandle
    file.seek(offset)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    file.seek(count * layout.tagsize, 1)
    if (
        int.from_bytes(file.read(layout.offsetsize), "little" if tiff.byteorder == "<" else "big")
        >= file.size
    ):
        raise ValueError("a page lies past the end of the file")


def _suits_vips(page: Any) -> bool:
    """libvips streams, but it fails on or misreads these, which tifffile decodes whole."""
    return not (
        page.compression not in _VIPS_CODECS
        or (page.photometric == _LAB and page.bitspersample == 8)
        or (page.photometric == _YCBCR and page.compression not in _JPEG)
        or (page.is_tiled and page.planarconfig == 2 and page.samplesperpixel > 1)
        or 8 < page.bitspersample < 16
        or (page.sampleformat == _FLOAT and page.photometric != _LAB)
    )


def _decode_unusual(origin: Origin, wanted: _Page) -> Image:
    with origin.open() as file, tifffile.TiffFile(file) as tiff:
        page: Any = tiff.pages[wanted.index]
        pixels = (
            np.moveaxis(page.asarray(), page.axes.index("S"), 2)
            if "S" in page.axes
            else page.asarray()[..., None]
        )
        if page.photometric == _PALETTE:
            return from_array(
                np.dstack([page.colormap.T[pixels[..., 0]], converted(pixels[..., 1:], np.uint16)])
            )
    if pixels.dtype.kind == "f":
        pixels = pixels.astype(np.float32, copy=False)
    if pixels.dtype.kind in "bu" and page.bitspersample < 8 * pixels.itemsize:
        dtype = np.dtype(f"u{pixels.itemsize}")
        pixels = np.rint(pixels * np.float32(white(dtype) / (2**page.bitspersample - 1))).astype(
            dtype
        )
    if page.photometric == _WHITE_IS_ZERO:
        pixels[..., 0] = white(pixels.dtype) - pixels[..., 0]
    if page.photometric == _YCBCR and pixels.dtype == np.uint8:
        pixels[..., :3] = fromarray(pixels[..., :3].copy(), "YCbCr").convert("RGB")
    if page.photometric == _LAB and pixels.dtype == np.uint8:
        lab = pixels.astype(np.float32)
        lab[..., 0], lab[..., 1:3] = lab[..., 0] / 2.55, pixels[..., 1:3].view(np.int8)
        return pyvips.Image.new_from_array(lab, interpretation="lab")
    if page.photometric in (_LAB, _YCBCR) and pixels.dtype != np.uint8:
        raise ValueError("deep Lab or YCbCr in this layout")
    image = from_array(pixels)
    image = image.copy(interpretation="cmyk") if page.photometric == _CMYK else image
    if wanted.extras[-1:] != (_PREMULTIPLIED,):
        return image
    straight = image.unpremultiply(max_alpha=white(pixels.dtype))
    return straight if pixels.dtype.kind == "f" else straight.rint().cast(image.format)
