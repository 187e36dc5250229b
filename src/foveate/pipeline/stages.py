"""The pipeline, in the order of Figure 2 of Sun et al.

Each stage returns layers, which compute nothing until the plan is rendered.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.effects.canvas import shown_part
from foveate.effects.scene import Enlarged, Scene
from foveate.errors import NoSubjectError
from foveate.image.compositing import (
    halved_towards,
    joined,
    on_white,
    over_colour,
    split,
    without_ringing,
)
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, resized
from foveate.io.inputs import read_picture
from foveate.options import Options
from foveate.options.checks import Colour
from foveate.pipeline.composite import arrange, composite, crop_frame, notes_on, shown_in
from foveate.pipeline.estimate import Assessment, estimate
from foveate.pipeline.matte import MaskCache, matte
from foveate.pipeline.plan import Plan, strip_rows
from foveate.pipeline.resolve import ResolvedOptions, resolve
from foveate.pipeline.segment import segment
from foveate.pipeline.upscale import (
    needs_solver,
    over_faithful,
    upscale_alpha,
    upscale_colour,
    visible_colour,
)


def make_plan(
    source: Layer,
    options: Options,
    *,
    quantiser: float = 0,
    profile: bytes | None = None,
    flatten: Colour | None = None,
    assessment: Assessment | None = None,
    masks: MaskCache | None = None,
    solve: bool = True,
) -> Plan:
    """`quantiser` and `profile` are the file's; with `flatten`, transparency shows that colour.

    The frames of an animation share their `assessment` and `masks`. Without `solve` it is a
    quick draft, which is only resampled.
    """
    options = resolve(options)
    size, frame, pixels = options.result_size(source.size), source.size.rectangle, source
    if options.is_sized_by_source:
        options.limits.check_output([size])
        if not (solve and needs_solver(source.size, size, options)):
            pixels = halved_towards(source, size)
    (colour, alpha), weights, layout, backdrop = split(pixels), None, None, None
    notes: tuple[str, ...] = ()

    # 1. Segment the subject, and 2. matte its boundary.
    subject = segment(pixels, options, profile)
    foreground = matte(pixels, subject, options, masks or MaskCache(options))

    # 3. Decide where it goes, and so how large it must be.
    if foreground:
        scene = Scene(colour, alpha, foreground, Workers(options.cores))
        notes = notes_on(scene, options)
        if options.canvas is None and options.crop is not None:
            frame = crop_frame(foreground.box, source.size, options)
            scene, size = scene.framed(frame), options.result_size(frame.size)
        backdrop = _backdrop(options, colour.dtype, profile, solve)
        layout = arrange(scene, size, options, backdrop)
        options.limits.check_output([layout.canvas])
        frame = shown_part(layout) if options.canvas else frame
        colour, weights = visible_colour(layout.scene, options)
        alpha, size = layout.scene.alpha, layout.place.size

    # 4. Estimate the degradation and choose a style, and 5. upscale.
    if solve and needs_solver(colour.size, size, options):
        assessment = assessment or estimate([source], 1, options, quantiser)
    else:
        assessment = None
    colour, passes, work = upscale_colour(colour, size, weights, assessment, options)
    alpha = alpha and upscale_alpha(alpha, size, assessment, options)

    # 6. Composite the subject and its background.
    if layout and assessment and options.background == "faithful":
        colour = over_faithful(colour, layout.scene, assessment, options)
    if layout:
        enlarged = Enlarged(colour, alpha, _opacity(layout.scene, size, assessment, options))
        colour, alpha = composite(layout, enlarged, options, backdrop, profile)
    if alpha and flatten:
        colour, alpha = over_colour(colour, alpha, shown_in(flatten, profile)), None

    result = joined(colour, alpha)
    planes = source.channels * (1 + (source.has_alpha or options.hides_background))
    rows = strip_rows(frame.size, result, passes, planes)
    return Plan(
        result,
        assessment.degradation if assessment else Degradation(),
        assessment.style if assessment else None,
        subject,
        foreground,
        passes,
        work,
        frame,
        layout.place if layout else size.rectangle,
        notes,
        rows,
        options.cores,
    )


def _opacity(
    scene: Scene, size: Size, assessment: Assessment | None, options: ResolvedOptions
) -> Layer:
    """An alpha that follows the picture's pixels is enlarged as they are."""
    opacity = scene.foreground.opacity
    if opacity.size == size or opacity.size != scene.colour.size or not options.hides_background:
        return resized(opacity, size, BICUBIC).clamped()
    return without_ringing(upscale_alpha(opacity, size, assessment, options), opacity)


def _backdrop(
    options: ResolvedOptions, dtype: np.dtype, profile: bytes | None, solve: bool
) -> Layer | None:
    """What compose goes onto: enlarged, opaque, and in the colour space of the subject."""
    if options.onto is None:
        return None
    from foveate.io.metadata.colour import recoloured

    onto = read_picture(options.onto, options.limits, rgb=True)
    back = on_white(onto.layer)
    if onto.profile != profile:
        back = back.mapped(
            lambda pixels: recoloured(converted(pixels, np.uint8), onto.profile, profile)
        )
    solve &= needs_solver(back.size, options.result_size(back.size), options)
    plain = replace(options, effect=None, subject=None, mask=None, trimap=None, shadow="none")
    if not (options.width or options.height):
        plain = replace(plain, scale=options.factor)
    plan = make_plan(back, plain, quantiser=onto.quantiser, solve=solve)
    return plan.result.mapped(lambda pixels: converted(pixels, dtype))


def warm_up(options: Options) -> None:
    """Load or compile the kernels, and load the models, ahead of the first picture."""
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    with suppress(NoSubjectError):
        make_plan(Layer.of(noise), options).render()
