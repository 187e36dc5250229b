"""The public functions.

Wherever they take a picture, it may be a path, a file's bytes, an open file, an array or a Pillow
image. Their keywords are the settings of `foveate.Options`, and override those in `options`.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np

from foveate.errors import OptionError, PictureError
from foveate.image.layers import converted
from foveate.io.inputs import in_hand, is_encoded
from foveate.options import Options, taken
from foveate.options.keywords import CommonKeywords, FileKeywords, Keywords, listing, merged
from foveate.options.output import Output
from foveate.pipeline.analysis import read_and_plan
from foveate.pipeline.plan import Plan, Progress

if TYPE_CHECKING:
    from PIL.Image import Image

    from foveate.options.sources import FilePath, FileSource, PictureSource, SubjectSource


@overload
def upscale(
    picture: np.ndarray,
    scale: float | None = None,
    *,
    options: Options | None = None,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> np.ndarray: ...
@overload
def upscale(
    picture: Image | FileSource,
    scale: float | None = None,
    *,
    options: Options | None = None,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> Image: ...
@listing(Keywords, Options)
def upscale(
    picture: PictureSource,
    scale: float | None = None,
    *,
    options: Options | None = None,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> np.ndarray | Image:
    """Enlarge a picture, by 2 unless told otherwise.

    Args:
        picture: A file, a Pillow image, or an array (height, width[, channels]) of uint8, uint16,
            or float in 0..1. Two and four channels mean that the last is straight alpha.
        scale: Any factor up to 64.
        options: A `foveate.Options`, whose help describes the other keywords.
        progress: Called with the share that is done. It may raise to cancel.

    Returns:
        An array for an array. Otherwise an upright Pillow image, with its colour profile.
    """
    given, plan = read_and_plan(picture, merged(options, scale, settings))
    return given.give_back(plan.render(progress=progress))


@listing(Keywords, Options)
def cutout(
    picture: PictureSource,
    scale: float | None = None,
    *,
    options: Options | None = None,
    progress: Progress | None = None,
    **settings: Unpack[Keywords],
) -> Any:
    """The subject of a picture, with straight alpha; as `upscale` in all else.

    By default the subject is `auto`, and the size and the subject's pixels stay as they are.
    """
    options = merged(options, scale, {"task": "cutout", **settings})
    return upscale(picture, options=options, progress=progress)


@listing(CommonKeywords, Options)
def find_subject(
    picture: PictureSource,
    subject: SubjectSource | None = None,
    *,
    options: Options | None = None,
    **settings: Unpack[CommonKeywords],
) -> np.ndarray:
    """The subject's alpha: float32 [height, width] in 0..1.

    `subject` is `auto` (the default), a class (person, cow, horse, sheep, cat, dog), or a model
    from `foveate learn subject`. Raises `foveate.NoSubjectError` if there is none.
    """
    named = {} if subject is None else {"subject": subject}
    return _alpha(picture, merged(options, None, {**settings, **named}))


@listing(CommonKeywords, Options)
def matte(
    picture: PictureSource,
    trimap: PictureSource,
    *,
    options: Options | None = None,
    **settings: Unpack[CommonKeywords],
) -> np.ndarray:
    """Closed-form matting (Levin et al. 2008): float32 [height, width] in 0..1.

    In the trimap, 0 is background, 255 is the subject, and any other level is unknown.
    """
    if trimap is None:
        raise PictureError("matting needs a trimap; without one, use find_subject")
    return _alpha(picture, merged(options, None, {**settings, "trimap": trimap}))


def _alpha(picture: PictureSource, options: Options) -> np.ndarray:
    options = replace(options, task="matte", background="soft", effect=None, blur=None, shadow=None)
    plan = read_and_plan(picture, options)[1]
    return converted(plan.render()[..., 0], np.float32)


@listing(Keywords, Options)
def analyse(
    picture: PictureSource,
    scale: float | None = None,
    *,
    options: Options | None = None,
    **settings: Unpack[Keywords],
) -> Plan:
    """Look at a picture once, and plan its enlargement.

    The settings are those of `upscale`. `Plan.render` then computes any rectangle of the result.
    """
    return read_and_plan(picture, merged(options, scale, settings))[1]


@listing(FileKeywords, Options, Output)
def upscale_file(
    source: FileSource,
    target: FilePath | None = None,
    scale: float | None = None,
    *,
    options: Options | None = None,
    progress: Progress | None = None,
    **settings: Unpack[FileKeywords],
) -> Path:
    """Enlarge a picture file in strips, keeping its colour profile, metadata and frames.

    Args:
        source: A JPEG, PNG, WebP, TIFF, HEIC, AVIF, GIF or BMP: its path, its bytes, or open.
        target: A file, whose suffix sets the format, or a folder. The default is `photo_x2.jpg`
            beside a source that has a path. It is written atomically, and is never an input.
        scale: Any factor up to 64. The default is 2.
        options: A `foveate.Options`. Its help, and `foveate.Output`'s, describe the other keywords.
        progress: Called with the share that is done. It may raise to cancel.

    Returns:
        The path of the result. What it could not keep is logged as a warning.
    """
    from foveate.converting import convert_file  # with the codecs, which are slow to import
    from foveate.io.targets import check_not_an_input

    keywords, file = dict(settings), in_hand(source)
    output = taken(Output, keywords)
    if not is_encoded(file):
        raise PictureError(
            f"upscale_file takes one file, not {type(file).__name__}; "
            "loop over several, or give pixels to upscale"
        )
    if isinstance(file, bytes):
        if target is None:
            raise OptionError("bytes and open files need a target to be written to")
        check_not_an_input(Path(target), [getattr(source, "name", None)])
    file = file if isinstance(file, bytes) else Path(file)
    return convert_file(file, target, merged(options, scale, keywords), output, progress)
