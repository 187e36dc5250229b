"""Enlarging a picture's layers: its colour, where that will show, and its alphas."""

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.effects.scene import Scene
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.pipeline.resolve import ResolvedOptions
from foveate.upscalers.chain import Chain
from foveate.upscalers.protocol import Weights, WorkMap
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


def chain_for(source: Layer, size: Size, options: ResolvedOptions, solve: bool) -> Chain:
    if solve and needs_solver(source.size, size, options):
        return Chain.of(options.upscalers, source, size, Workers(options.cores))
    return Chain([], size)


def upscale_colour(
    colour: Layer, chain: Chain, degradation: Degradation, weights: Weights | None
) -> tuple[Layer, WorkMap | None]:
    """And the work of the first pass."""
    weights = least_of([weights, where_it_varies if colour.dtype == np.uint16 else None])
    work = chain.passes[0].work_map(colour, degradation, weights) if chain.passes else None
    return chain.enlarge(colour, degradation, weights), work


def upscale_alpha(alpha: Layer, size: Size, options: ResolvedOptions, solve: bool) -> Layer:
    return chain_for(alpha, size, options, solve).enlarge(alpha, Degradation(), where_it_varies)
