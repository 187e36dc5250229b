"""Enlarging a picture's layers: its colour, where that will show, and its alphas."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from foveate.compute.workers import ONE_THREAD, Workers
from foveate.degradation.parameters import Degradation
from foveate.effects.scene import Scene
from foveate.image.compositing import over
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.image.resampling import resized
from foveate.pipeline.estimate import Assessment
from foveate.pipeline.resolve import ResolvedOptions
from foveate.upscalers.chain import Chain
from foveate.upscalers.protocol import Upscaler, Weights, WorkMap
from foveate.upscalers.weights import least_of, subject_weights, where_it_varies

ROWS_PER_SCAN = 64


def needs_solver(source: Size, size: Size, options: ResolvedOptions) -> bool:
    """At its own size, a picture is cleaned, but a cut-out or an effect keeps its pixels."""
    cleaning = size == source and options.task == "upscale" and not options.effect
    grows = size.width > source.width or size.height > source.height
    return grows or cleaning or options.asks_for_repair


def visible_colour(scene: Scene, options: ResolvedOptions) -> tuple[Layer, Weights | None]:
    """The layer whose detail shows in the result, and where it does."""
    if options.effect and not options.effect.draws_background:
        return scene.colour, None
    if options.hides_background:
        return scene.foreground.colour, subject_weights(scene.foreground.alpha)
    return scene.colour, subject_weights(scene.foreground.alpha)


class Upscaled(NamedTuple):
    layer: Layer
    passes: list[Upscaler]
    work: WorkMap | None  # of the first pass


def upscale_colour(
    colour: Layer,
    size: Size,
    weights: Weights | None,
    assessment: Assessment | None,
    options: ResolvedOptions,
) -> Upscaled:
    """With no assessment, it is only resampled."""
    if assessment is None:
        return Upscaled(Chain([], size).enlarge(colour, Degradation(), None), [], None)
    degradation, choice = assessment.degradation, options.upscalers(assessment.style)
    workers = Workers(options.cores)
    if grey := _is_grey(colour):  # so that it cannot gain colour
        colour = colour.mapped(lambda pixels: pixels[..., :1])
    if choice.is_blind:  # only what the user has stated still acts
        if options.denoise != "auto" and options.denoise:
            denoiser = Chain.of(choice.faithful, colour, colour.size, workers)
            colour = denoiser.enlarge(colour, Degradation(noise=degradation.noise), weights)
        stated = options.sharpness != "auto"
        degradation = Degradation(softening=degradation.softening if stated else (0, 0))
    chain = Chain.of(choice, colour, size, workers)
    weights = least_of([weights, where_it_varies if colour.dtype == np.uint16 else None])
    work = chain.passes[0].work_map(colour, degradation, weights)
    layer = chain.enlarge(colour, degradation, weights)
    return Upscaled(layer.mapped(_as_rgb) if grey else layer, chain.passes, work)


def _is_grey(colour: Layer) -> bool:
    """Whether it has three equal channels. A picture in colour shows that in its first rows."""
    strips = colour.size.rectangle.strips(ROWS_PER_SCAN) if colour.channels == 3 else []
    pictures = (colour.render(strip, ONE_THREAD) for strip in strips)
    return bool(strips) and all(
        np.array_equal(p[..., 0], p[..., 1]) and np.array_equal(p[..., 1], p[..., 2])
        for p in pictures
    )


def _as_rgb(grey: np.ndarray) -> np.ndarray:
    return np.concatenate([grey] * 3, 2)


def over_faithful(
    front: Layer, scene: Scene, assessment: Assessment, options: ResolvedOptions
) -> Layer:
    """The enlarged subject, blended through its matte with the bundled model's whole picture."""
    bundled = replace(options, model=None, solver="unrolled")
    faithful = assessment._replace(style="faithful")
    back = upscale_colour(scene.colour, front.size, None, faithful, bundled).layer
    return over(front, resized(scene.foreground.alpha, front.size), back.render)


def upscale_alpha(
    alpha: Layer, size: Size, assessment: Assessment | None, options: ResolvedOptions
) -> Layer:
    chain = Chain([], size)
    if assessment:
        choice = options.upscalers(assessment.style).faithful
        chain = Chain.of(choice, alpha, size, Workers(options.cores))
    return chain.enlarge(alpha, Degradation(), where_it_varies)
