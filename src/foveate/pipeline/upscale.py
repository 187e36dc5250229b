"""Enlarging a picture's layers: its colour, where that will show, and its alphas."""

from typing import NamedTuple

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.effects.scene import Scene
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.pipeline.estimate import Assessment
from foveate.pipeline.resolve import ResolvedOptions
from foveate.upscalers.chain import Chain
from foveate.upscalers.protocol import Upscaler, Weights, WorkMap
from foveate.upscalers.weights import least_of, subject_weights, where_it_varies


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
    return scene.colour, subject_weights(scene.foreground.outline)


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
    degradation, style = assessment
    chain = Chain.of(options.upscalers(style), colour, size, Workers(options.cores))
    weights = least_of([weights, where_it_varies if colour.dtype == np.uint16 else None])
    work = chain.passes[0].work_map(colour, degradation, weights)
    return Upscaled(chain.enlarge(colour, degradation, weights), chain.passes, work)


def upscale_alpha(
    alpha: Layer, size: Size, assessment: Assessment | None, options: ResolvedOptions
) -> Layer:
    chain = Chain([], size)
    if assessment:
        choice = options.upscalers(assessment.style).for_clean_input
        chain = Chain.of(choice, alpha, size, Workers(options.cores))
    return chain.enlarge(alpha, Degradation(), where_it_varies)
