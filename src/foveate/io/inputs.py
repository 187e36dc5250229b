"""A still picture in any form that a caller may have it in."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from foveate.errors import PictureError, naming
from foveate.io.arrays import InputPicture, as_pillow, take
from foveate.io.limits import Limits


def in_hand(picture: Any) -> Any:
    """An open file as its bytes, since it can be read only once. Anything else stays as it is."""
    if isinstance(picture, bytearray | memoryview):
        return bytes(picture)
    if not hasattr(picture, "read"):
        return picture
    try:
        if isinstance(data := picture.read(), bytes):
            return data
    except UnicodeError:
        pass
    except (OSError, ValueError) as error:
        raise PictureError(f"the open file cannot be read ({error})") from error
    raise PictureError("the file is open as text; open it with mode 'rb'")


def is_encoded(picture: object) -> bool:
    """Whether it is a file's path or a file's bytes, rather than pixels."""
    return isinstance(picture, str | os.PathLike | bytes)


def read_picture(picture: Any, limits: Limits, *, rgb: bool = False) -> InputPicture:
    """From a path, bytes, an open file, an array or a Pillow image."""
    if not is_encoded(picture := in_hand(picture)):
        given = take(picture, rgb=rgb)
        limits.check_input([given.layer.size])
        return given
    with nullcontext() if isinstance(picture, bytes) else naming(picture):
        return read_still(picture, limits, rgb=rgb)


def read_still(
    file: str | os.PathLike[str] | bytes, limits: Limits, *, rgb: bool = False
) -> InputPicture:
    """Its result is given back as a Pillow image, which can hold the colour profile."""
    from foveate.io.reading import open_picture

    opened = open_picture(file if isinstance(file, bytes) else Path(file), limits)
    if len(opened.sizes) > 1:
        raise PictureError(f"has {len(opened.sizes)} frames, where a still picture is needed")
    frame = next(opened.frames(rgb=rgb))
    lossy = opened.suffix in (".jpg", ".webp", ".heic", ".avif") and not opened.lossless
    profile = frame.metadata.profile
    return InputPicture(
        frame.layer, lambda result: as_pillow(result, profile), profile, opened.quantiser, lossy
    )
