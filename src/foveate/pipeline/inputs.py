"""A still picture from wherever a caller has it: a file, an array or a Pillow image."""

import os
from pathlib import Path
from typing import Any

from foveate.errors import PictureError, naming
from foveate.pictures.arrays import Given, take
from foveate.pictures.limits import Limits


def read_given(picture: Any, limits: Limits, *, rgb: bool = False) -> Given:
    """A file's result is given back as an array."""
    if not isinstance(picture, str | os.PathLike):
        given = take(picture, rgb=rgb)
        limits.check_input([given.layer.size])
        return given
    with naming(picture):
        return read_still(Path(picture), limits, rgb=rgb)


def read_still(path: Path, limits: Limits, *, rgb: bool = False) -> Given:
    from foveate.pictures.reading import open_picture

    opened = open_picture(path, limits)
    if len(opened.sizes) > 1:
        raise PictureError(f"has {len(opened.sizes)} frames, where a still picture is needed")
    frame = next(opened.frames(rgb=rgb))
    lossy = opened.suffix in (".jpg", ".webp", ".heic", ".avif") and not opened.lossless
    return Given(
        frame.layer, lambda result: result, frame.metadata.profile, opened.quantiser, lossy
    )
