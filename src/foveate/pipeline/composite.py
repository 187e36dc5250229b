"""Where the subject goes in the result, and what goes behind it."""

from foveate.effects.canvas import canvas_layout
from foveate.effects.compose import compose_layout
from foveate.effects.emboss import embossed
from foveate.effects.lens import lens_blurred
from foveate.effects.pop_up import pop_up_layout, receding
from foveate.effects.scene import Enlarged, Layout, Scene, with_margin
from foveate.effects.shadow import placed
from foveate.effects.zoom_blur import zoom_blurred
from foveate.image.compositing import over, over_colour
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.options import BLUR
from foveate.options.checks import Colour
from foveate.pipeline.resolve import ResolvedOptions

# At full strength. A shadow must be darker on busy ground than on paper, but the ground of a pop-up
# already has some.
SHADOW_STRENGTH = {"compose": 4.5, "pop-up": 2.5}


def arrange(scene: Scene, size: Size, options: ResolvedOptions, backdrop: Layer | None) -> Layout:
    """`backdrop` is the picture that compose puts the subject on."""
    effect = options.effect
    if options.canvas:
        return canvas_layout(scene, size, options.crop or 0)
    if effect and backdrop:
        return compose_layout(scene, backdrop, effect)
    if effect and effect.name == "pop-up":
        return pop_up_layout(scene, size, effect.strength)
    return Layout(scene, size.rectangle, size)


def composite(
    layout: Layout,
    subject: Enlarged,
    options: ResolvedOptions,
    backdrop: Layer | None,
    profile: bytes | None,
) -> tuple[Layer, Layer | None]:
    """The result's colour, and its alpha if it has any."""
    scene, size, effect, background = (
        layout.scene,
        layout.canvas,
        options.effect,
        options.background,
    )
    if effect and effect.places_subject:
        strength = SHADOW_STRENGTH[effect.name] * effect.strength
        colour, alpha = placed(layout, subject, options.shadow, strength)
        return over(colour, alpha, (backdrop or receding(layout, effect.strength)).render), None
    back = None
    if effect and effect.name == "zoom-blur":
        back = zoom_blurred(scene, size, effect.strength)
    elif effect and effect.part == "background":
        back = embossed(scene, size, effect.strength)
    elif effect:
        back, subject = (
            subject.colour,
            subject._replace(colour=embossed(scene, size, effect.strength)),
        )

    if background == "blur":
        back = lens_blurred(scene, size, BLUR if options.blur is None else options.blur)
    elif background not in ("soft", "faithful"):
        colour, alpha = placed(layout, subject, options.shadow)
        if options.task == "matte":
            return alpha.mapped(lambda levels: converted(levels, scene.colour.dtype)), None
        if isinstance(background, tuple):
            return over_colour(colour, alpha, shown_in(background, profile)), None
        return colour, alpha
    return subject.over(back) if back else subject.colour, subject.own_alpha


def notes_on(scene: Scene, options: ResolvedOptions) -> tuple[str, ...]:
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


def crop_frame(box: Rectangle, size: Size, options: ResolvedOptions) -> Rectangle:
    """A plain background goes on past the picture's edge, so that the margin is even."""
    frame = with_margin(box, round((options.crop or 0) * max(box.size)))
    return frame.grown(0, size) if options.background in ("soft", "faithful", "blur") else frame


def shown_in(colour: Colour, profile: bytes | None) -> Colour:
    if not profile:
        return colour
    from foveate.io.metadata.colour import in_profile

    return in_profile(colour, profile)
