"""The pipeline for arrays and Pillow images."""

from typing import Any, TypeVar

from foveate.pictures.arrays import Given, take
from foveate.pipeline.options import Options
from foveate.pipeline.plan import Plan, Progress, make_plan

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
        **settings: width, height, effort, model, sharpness, denoise, deblock, mask, background,
            threads, device and limits, as `foveate.Options` describes them.

    Returns:
        A picture of the same kind. A Pillow image comes back upright, with its colour profile.
    """
    given, plan = plan_given(picture, Options.of(scale, settings))
    return given.give_back(plan.render(progress=progress))


def plan_given(picture: Any, options: Options) -> tuple[Given, Plan]:
    given = take(picture, rgb=options.paints_in_colour)
    options.limits.check_input([given.layer.size])
    return given, make_plan(given.layer, options, quantiser=given.quantiser, profile=given.profile)
