"""From the options to the scene that they ask for."""

import numpy as np

from foveate.geometry import Rectangle, Size
from foveate.layers import Layer, converted
from foveate.pipeline.assessing import assess
from foveate.pipeline.checks import Colour
from foveate.pipeline.inputs import read_given
from foveate.pipeline.options import Options
from foveate.pipeline.passes import Enlarger
from foveate.pipeline.scenes import Result, Scene, composed, with_background, with_effect
from foveate.pipeline.transparency import on_white


def staged(scene: Scene, size: Size, options: Options, profile: bytes | None) -> Result:
    background, effect = options.background, options.effect
    if isinstance(background, tuple):
        background = shown_in(background, profile)
    if options.task == "matte":
        return scene.opacity(size).mapped(lambda alpha: converted(alpha, scene.colour.dtype)), None
    if effect is None:
        return with_background(scene, size, background)
    if effect.onto is None:
        return with_effect(scene, size, effect, background)
    return composed(scene, _backdrop(scene, options, profile), effect), None


def notes_on(scene: Scene, options: Options) -> tuple[str, ...]:
    """Why the result will not look as it was asked to."""
    if options.background == "blur":
        treatment = "blur"
    elif options.effect and options.effect.draws_background and not options.is_opaque:
        treatment = options.effect.name
    else:
        return ()
    if not scene.lacks_background:
        return ()
    return (
        f"its background is transparent, so {treatment} has nothing to work on; "
        "use the original photo, or compose it onto another first",
    )


def around(box: Rectangle, size: Size, options: Options) -> Rectangle:
    """A plain background goes on past the picture's edge, so that the margin is even."""
    margin = round((options.crop or 0) * max(box.size))
    frame = Rectangle(box.left - margin, box.top - margin, box.right + margin, box.bottom + margin)
    return frame.grown(0, size) if options.background in ("soft", "blur") else frame


def _backdrop(scene: Scene, options: Options, profile: bytes | None) -> Layer:
    """What compose goes onto: enlarged, opaque, and in the colour space of the subject."""
    from foveate.pictures.colour import recoloured

    onto = read_given(options.effect.onto, options.limits, rgb=True)
    back = on_white(onto.layer)
    if onto.profile != profile:
        back = back.mapped(
            lambda pixels: recoloured(converted(pixels, np.uint8), onto.profile, profile)
        )
    enlarger = Enlarger(
        options, lambda: assess([back], 1, options, onto.quantiser), scene.enlarger.solve
    )
    options.limits.check_output([size := options.result_size(back.size)])
    return enlarger.colour(back, size).mapped(lambda pixels: converted(pixels, scene.colour.dtype))


def shown_in(colour: Colour, profile: bytes | None) -> Colour:
    if not profile:
        return colour
    from foveate.pictures.colour import in_profile

    return in_profile(colour, profile)
