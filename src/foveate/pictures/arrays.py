"""NumPy arrays and Pillow images as pictures, and back."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foveate.errors import PictureError
from foveate.layers import Layer

_SLACK = 0.1  # floats that have been filtered overshoot 0..1 a little


@dataclass(frozen=True)
class Given:
    """A caller's picture, and how to give a result back in the same kind."""

    layer: Layer
    give_back: Callable[[np.ndarray], Any]
    profile: bytes | None = None
    quantiser: float = 0
    lossy: bool = False


def take(picture: Any, *, rgb: bool = False) -> Given:
    """With `rgb`, a grey picture gets three channels."""
    pillow = sys.modules.get("PIL.Image")  # whoever has a Pillow image has imported it
    if pillow and isinstance(picture, pillow.Image):
        return _take_pillow(picture, rgb)
    if not isinstance(picture, np.ndarray):
        raise PictureError(
            f"a picture is a NumPy array or a Pillow image, not {type(picture).__name__}; "
            "for a file, use upscale_file"
        )

    def give_back(result: np.ndarray) -> np.ndarray:
        result = result.astype(picture.dtype, copy=False)
        return result[..., 0] if picture.ndim == 2 and result.shape[2] == 1 else result

    return Given(Layer.of(_checked(picture, rgb)), give_back)


def _checked(picture: np.ndarray, rgb: bool) -> np.ndarray:
    if picture.ndim not in (2, 3) or picture.size == 0 or np.atleast_3d(picture).shape[2] > 4:
        raise PictureError(
            f"a picture's shape is (height, width) or (height, width, 1 to 4), not {picture.shape}"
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


def _take_pillow(image: Any, rgb: bool) -> Given:
    from PIL import Image, ImageOps

    from foveate.layers import converted
    from foveate.pictures.colour import normalised
    from foveate.pictures.picture import decoding
    from foveate.pictures.vips import from_array, to_array

    tables = getattr(image, "quantization", None)
    quantiser = float(np.mean(tables[image.layer[0][3]])) if tables else 0
    with decoding():
        image = ImageOps.exif_transpose(image)
    profile, alpha = image.info.get("icc_profile"), image.has_transparency_data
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
            stored, profile = normalised(stored, profile, rgb=True)
            pixels = to_array(stored)

    def give_back(result: np.ndarray) -> Any:
        # Pillow has deep samples for plain grey alone.
        enlarged = Image.fromarray(
            result[..., 0] if result.shape[2] == 1 else converted(result, np.uint8)
        )
        enlarged.info |= {"icc_profile": profile} if profile else {}
        return enlarged

    return Given(Layer.of(pixels), give_back, profile, quantiser, quantiser > 0)


def _is_displayable(image: Any) -> bool:
    return image.mode == "F" or (
        image.mode == "I" and 0 <= image.getextrema()[0] <= image.getextrema()[1] < 65536
    )
