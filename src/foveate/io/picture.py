"""A picture file whose header has been read, and whose pixels have not."""

import mmap
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyvips

from foveate.errors import FoveateError, OutputError, PictureError
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.io.metadata.colour import as_grey_or_rgb
from foveate.io.metadata.record import Metadata
from foveate.io.vips import Image, cause, to_array

Bytes = bytes | mmap.mmap
LARGEST_IN_MEMORY = 64 << 20  # a larger frame is decoded to a temporary file
_ON_DISK = "foveate-on-disk"  # a field that such a frame hands on to whatever is made from it
_WRITE_REFUSED = re.compile(r"(?s:write.*?)(?:system|unix|windows) error: (.*)")


@dataclass(frozen=True)
class Origin:
    """A file, or a file's contents."""

    data: Path | bytes

    def open(self) -> BinaryIO:
        return BytesIO(self.data) if isinstance(self.data, bytes) else self.data.open("rb")

    @contextmanager
    def contents(self) -> Iterator[Bytes]:
        if isinstance(self.data, bytes):
            yield self.data
        else:
            with self.open() as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield data

    def load(self, loader: str, **options: object) -> Image:
        """libvips never sees the name, which it would search for options and use as a cache key."""
        if isinstance(self.data, bytes):
            source = pyvips.Source.new_from_memory(self.data)
        else:
            with self.open() as file:
                source = pyvips.Source.new_from_descriptor(file.fileno())  # it takes a duplicate
        settings = {"access": "sequential", "fail_on": "error"} | options
        return getattr(pyvips.Image, f"{loader}load_source")(source, **settings)


@dataclass(frozen=True)
class Stored:
    """One frame as its codec gives it: in any colour space, and not yet turned."""

    image: Image
    metadata: Metadata
    orientation: int = 1
    milliseconds: float = 0


@dataclass(frozen=True)
class Frame:
    """One frame, upright, as grey or RGB."""

    layer: Layer
    metadata: Metadata
    milliseconds: float = 0


@dataclass(frozen=True)
class Picture:
    suffix: str  # of the format that it is really in
    sizes: list[Size]  # of each frame, upright
    alpha: bool
    decode: Callable[[], Iterator[Stored]]
    plays: int | None = None  # None unless it is an animation; 0 repeats for ever
    quantiser: float = 0  # the mean of a JPEG's luma table
    lossless: bool = False  # WebP or GIF that was stored exactly
    notes: tuple[str, ...] = ()  # what the user should know of the result
    hdr: bool = False  # PQ or HLG

    def mapped(self, change: Callable[[Image], Image]) -> "Picture":
        """With this done to each frame's samples."""
        return replace(
            self, decode=lambda: (replace(one, image=change(one.image)) for one in self.decode())
        )

    def frames(self, *, rgb: bool = False) -> Iterator[Frame]:
        """Decode each frame whole, so that degradation shows before any work is spent on it."""
        with decoding():
            for stored in self.decode():
                image, metadata = stored.image, stored.metadata
                if image.bands >= 3:
                    metadata = metadata.with_camera_colour()
                elif metadata.hdr:  # its codes are for three channels
                    image = image[0].bandjoin([image[0], image])
                inks = image.interpretation in ("cmyk", "lab", "labs")
                image, profile = as_grey_or_rgb(image, metadata.profile, rgb=rgb)
                if inks or profile != metadata.profile:
                    metadata = replace(metadata, profile=profile, png_colour=b"", converted=True)
                yield Frame(_as_layer(image, stored.orientation), metadata, stored.milliseconds)


@contextmanager
def decoding() -> Iterator[None]:
    """Codecs raise almost any exception on a damaged file."""
    try:
        yield
    except (FoveateError, MemoryError):
        raise
    except ImportError as error:
        raise PictureError(f"needs a package that cannot be loaded ({error})") from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise PictureError(f"cannot be read ({error.strerror})") from error
        raise PictureError(
            f"is damaged, cut short, or of a kind that cannot be decoded ({cause(error)})"
        ) from error


def upright(width: int, height: int, orientation: int) -> Size:
    return Size(height, width) if orientation > 4 else Size(width, height)


def _is_small(image: Image) -> bool:
    return (
        image.width * image.height * image.bands * (1 if image.format == "uchar" else 2)
        <= LARGEST_IN_MEMORY
    )


def decoded(image: Image) -> Image:
    """Run the codec now, and allow access in any order."""
    if _is_small(image):
        return image.copy_memory()
    if image.get_typeof(_ON_DISK):
        return image
    try:
        scratch = pyvips.Image.new_temp_file("%s.v")
        image.write(scratch)
    except pyvips.Error as error:
        if not (refusal := _WRITE_REFUSED.search(error.detail)):
            raise
        raise OutputError(
            f"the temporary folder {os.environ.get('TMPDIR', '')} cannot hold its decoded pixels "
            f"({refusal[1].strip()}); make room there, or set TMPDIR to another folder".replace(
                "  ", " "
            )
        ) from error
    scratch = scratch.copy()
    scratch.set_type(pyvips.GValue.gint_type, _ON_DISK, 1)
    return scratch


def _as_layer(image: Image, orientation: int) -> Layer:
    if orientation > 1 or not _is_small(image):
        image = decoded(image).copy()
        image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
        image = image.autorot()
    if _is_small(image):
        return Layer.of(to_array(image))
    return Layer(
        Size(image.width, image.height),
        image.bands,
        np.dtype(np.uint8 if image.format == "uchar" else np.uint16),
        lambda area, _: to_array(image.crop(area.left, area.top, *area.size)),
    )
