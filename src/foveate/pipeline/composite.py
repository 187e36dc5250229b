"""Where the subject goes in the result, and what goes behind it."""

from foveate.effects.background import BLUR_SIDE, defocused
from foveate.effects.compose import compose_layout, composed
from foveate.effects.emboss import embossed
from foveate.effects.pop_up import pop_up_layout, popped_up
from foveate.effects.scene import Enlarged, Layout, Scene
from foveate.effects.zoom_blur import zoom_blurred
from foveate.image.compositing import over_colour
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.options.checks import Colour
from foveate.pipeline.resolve import ResolvedOptions

BLUR = 0.012  # sigma, as a share of the picture's longer side


def arrange(scene: Scene, size: Size, options: ResolvedOptions, backdrop: Layer | None) -> Layout:
    """`backdrop` is the picture that compose puts the subject on."""
    effect = options.effect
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
    if options.task == "matte":
        return subject.opacity.mapped(lambda alpha: converted(alpha, scene.colour.dtype)), None
    back = None
    if effect and backdrop:
        return composed(layout, subject, backdrop, effect.strength), None
    if effect and effect.name == "pop-up":
        return popped_up(layout, subject, effect.strength), None
    if effect and effect.name == "zoom-blur":
        back = zoom_blurred(scene, size, effect.strength)
    elif effect and effect.part == "background":
        back = embossed(scene, size, effect.strength)
    elif effect:
        back, subject = (
            subject.colour,
            subject._replace(colour=embossed(scene, size, effect.strength)),
        )

    if isinstance(background, tuple):
        return over_colour(subject.colour, subject.opacity, shown_in(background, profile)), None
    if background == "transparent":
        return subject.colour, subject.opacity
    if background == "blur":
        back = scene.stretched(defocused(scene.ground(BLUR_SIDE), BLUR), size)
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
    margin = round((options.crop or 0) * max(box.size))
    frame = Rectangle(box.left - margin, box.top - margin, box.right + margin, box.bottom + margin)
    return frame.grown(0, size) if options.background in ("soft", "blur") else frame


def shown_in(colour: Colour, profile: bytes | None) -> Colour:
    if not profile:
        return colour
    from foveate.io.metadata.colour import in_profile

    return in_profile(colour, profile)
