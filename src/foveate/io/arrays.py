"""NumPy arrays and Pillow images as pictures, and back."""

import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveate.errors import PictureError
from foveate.image.layers import Layer, converted

_SLACK = 0.1  # floats that have been filtered overshoot 0..1 a little

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class InputPicture:
    """A caller's picture, and how to give a result back in the same kind."""

    layer: Layer
    give_back: Callable[[np.ndarray], Any]
    profile: bytes | None = None
    quantiser: float = 0
    lossy: bool = False


def take(picture: Any, *, rgb: bool = False) -> InputPicture:
    """With `rgb`, a grey picture gets three channels."""
    pillow = sys.modules.get("PIL.Image")  # whoever has a Pillow image has imported it
    if pillow and isinstance(picture, pillow.Image):
        return _take_pillow(picture, rgb)
    if isinstance(picture, list | tuple | Iterator) or getattr(picture, "ndim", 0) == 4:
        raise PictureError(
            "that is several pictures, and one is needed; call this for each of them in a loop"
        )
    if not isinstance(picture, np.ndarray):
        raise PictureError(
            "a picture is a path, a file's bytes, an open file, a NumPy array or a Pillow image, "
            f"not {type(picture).__name__}"
        )

    def give_back(result: np.ndarray) -> np.ndarray:
        result = result.astype(picture.dtype, copy=False)
        return result[..., 0] if picture.ndim == 2 and result.shape[2] == 1 else result

    return InputPicture(Layer.of(_checked(picture, rgb)), give_back)


def _checked(picture: np.ndarray, rgb: bool) -> np.ndarray:
    if picture.ndim not in (2, 3) or picture.size == 0 or np.atleast_3d(picture).shape[2] > 4:
        raise PictureError(
            "a picture's shape is (height, width) or (height, width, 1 to 4), "
            f"not {picture.shape}; move the channels last, or loop over a stack of pictures"
        )
    picture = np.atleast_3d(np.asarray(picture))
    if picture.dtype.kind == "f":
        low, high = picture.min(), picture.max()
        if not (low >= -_SLACK and high <= 1 + _SLACK):
            raise PictureError(
                f"a float picture runs from 0 to 1, but this one runs from {low:g} to {high:g}"
            )
        picture = picture.clip(0, 1).astype(np.float32, copy=False)
    elif picture.dtype.kind == "u" and picture.itemsize <= 2:
        picture = picture.astype(picture.dtype.newbyteorder("="), copy=False)
    else:
        raise PictureError(f"a picture's samples are uint8, uint16 or float, not {picture.dtype}")
    return (
        picture[..., [0, 0, 0, 1][: picture.shape[2] + 2]]
        if rgb and picture.shape[2] < 3
        else picture
    )


def _take_pillow(image: Any, rgb: bool) -> InputPicture:
    from PIL import ImageOps

    from foveate.io.metadata.colour import as_grey_or_rgb
    from foveate.io.metadata.record import Metadata
    from foveate.io.picture import decoding
    from foveate.io.vips import from_array, to_array

    tables = getattr(image, "quantization", None)
    quantiser = float(np.mean(tables[image.layer[0][3]])) if tables else 0
    with decoding():
        image = ImageOps.exif_transpose(image)
    profile, alpha = image.info.get("icc_profile"), image.has_transparency_data
    if image.mode in ("RGB", "RGBA"):
        profile = Metadata(profile, exif=image.info.get("exif")).with_camera_colour().profile
    if image.mode in ("LAB", "I", "F") and not _is_displayable(image):
        raise PictureError(
            f"a Pillow image of mode {image.mode} has no range of its own; convert it first"
        )
    if image.mode == "F":
        pixels = _checked(np.asarray(image), rgb)
    else:
        if image.mode.startswith("I"):
            pixels = np.asarray(image).astype(np.uint16)
            if alpha:
                pixels = np.dstack(
                    [pixels, (pixels != image.info["transparency"]) * np.uint16(65535)]
                )
        else:
            mode = (
                "CMYK"
                if image.mode == "CMYK"
                else ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * alpha
            )
            pixels = np.asarray(image.convert(mode))
        pixels = _checked(pixels, False)
        if image.mode == "CMYK" or (rgb and pixels.shape[2] < 3):
            stored = from_array(pixels)
            stored = stored.copy(interpretation="cmyk") if image.mode == "CMYK" else stored
            stored, profile = as_grey_or_rgb(stored, profile, rgb=True)
            pixels = to_array(stored)

    return InputPicture(
        Layer.of(pixels),
        lambda result: as_pillow(result, profile),
        profile,
        quantiser,
        quantiser > 0,
    )


def as_pillow(pixels: np.ndarray, profile: bytes | None) -> Any:
    """Pillow has deep samples for plain grey alone."""
    from PIL import Image

    if pixels.shape[2] > 1 and pixels.dtype != np.uint8:
        log.warning("A Pillow image in colour holds 8 bits; upscale_file keeps all 16.")
    image = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else converted(pixels, np.uint8))
    image.info |= {"icc_profile": profile} if profile else {}
    return image


def _is_displayable(image: Any) -> bool:
    return image.mode == "F" or (
        image.mode == "I" and 0 <= image.getextrema()[0] <= image.getextrema()[1] < 65536
    )
