"""The pipeline for arrays and Pillow images."""

import os
from typing import Any, TypeVar

import numpy as np

from foveate.errors import PictureError
from foveate.layers import converted
from foveate.pipeline.analysis import plan_given
from foveate.pipeline.options import Options
from foveate.pipeline.plan import Progress

PictureKind = TypeVar("PictureKind")


def upscale(
    picture: PictureKind,
    scale: float | None = None,
    *,
    progress: Progress | None = None,
    **settings: Any,
) -> PictureKind:
    """Enlarge a picture, by 2 unless told otherwise.

    Args:
        picture: An array (height, width[, channels]) of uint8, uint16, or float in 0..1, or a
            Pillow image. Two and four channels mean that the last is straight alpha.
        scale: Any factor up to 64.
        progress: Called with the share that is done. It may raise to cancel.
        **settings: Such as width, effort, subject, mask, background and effect, as
            `foveate.Options` describes them.

    Returns:
        A picture of the same kind. A Pillow image comes back upright, with its colour profile.
    """
    if isinstance(picture, str | os.PathLike):
        raise PictureError(
            "a picture is a NumPy array or a Pillow image; for a file, use upscale_file, "
            "with task='cutout' for a cut-out"
        )
    given, plan = plan_given(picture, Options.of(scale, settings))
    return given.give_back(plan.render(progress=progress))


def cutout(picture: PictureKind, scale: float | None = None, **settings: Any) -> PictureKind:
    """The subject of an array or Pillow image, with straight alpha; as `upscale` in all else.

    By default the subject is `auto`, and the size and the subject's pixels stay as they are.
    """
    settings.setdefault("task", "cutout")
    return upscale(picture, scale, **settings)


def find_subject(picture: Any, subject: Any = "auto", **settings: Any) -> np.ndarray:
    """The subject's alpha in a file, array or Pillow image: float32 [height, width] in 0..1.

    `subject` is `auto`, a class (cow, horse, sheep, cat, dog), or a model from `foveate learn
    subject`. Raises `foveate.NoSubjectError` if there is none.
    """
    return _alpha(picture, settings | {"subject": subject})


def matte(picture: Any, trimap: Any, **settings: Any) -> np.ndarray:
    """Closed-form matting (Levin et al. 2008): float32 [height, width] in 0..1.

    In the trimap, 0 is background, 255 is the subject, and any other level is unknown.
    """
    if trimap is None:
        raise PictureError("matting needs a trimap; without one, use find_subject")
    return _alpha(picture, settings | {"trimap": trimap})


def _alpha(picture: Any, settings: dict[str, Any]) -> np.ndarray:
    plan = plan_given(picture, Options.of(None, settings | {"task": "matte"}))[1]
    return converted(plan.render()[..., 0], np.float32)
