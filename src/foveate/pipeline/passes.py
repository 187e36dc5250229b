"""Which runs of the solver take a layer to a size."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement, count
from math import prod
from typing import Any

import numpy as np

from foveate.compute.workers import Workers
from foveate.geometry import Size
from foveate.layers import Layer
from foveate.models import BUNDLED_SCALES, UnrolledModel, bundled_model
from foveate.pipeline.enlarging import Pass, Selector, effort_of, restored
from foveate.pipeline.options import TOLERANCES, Options
from foveate.pipeline.selectors import least_of, where_it_varies
from foveate.upscaling.damage import Damage
from foveate.upscaling.resampling import LANCZOS
from foveate.upscaling.resizing import resized


def scales_for(factor: float, scales: tuple[int, ...]) -> list[int]:
    """The fewest that together reach `factor`, with as little as possible left to reduce."""
    for length in count(1):
        chains = [c for c in combinations_with_replacement(scales, length) if prod(c) >= factor]
        if chains:
            break
    return sorted(min(chains, key=prod), reverse=True)


@dataclass(frozen=True)
class Run:
    """What was done to one layer's colour."""

    source: Layer
    passes: list[Pass]
    select: Selector | None

    @property
    def effort(self) -> Layer | None:
        """Of the first pass, if it is the unrolled solver's."""
        if not (self.passes and isinstance(self.passes[0].model, UnrolledModel)):
            return None
        return effort_of(self.source, self.passes[0], self.select)


@dataclass
class Enlarger:
    """For the layers of one picture. Its damage is assessed only if the solver is to run."""

    options: Options
    assess: Callable[[], Damage]
    solve: bool = True
    runs: list[Run] = field(default_factory=list)

    @cached_property
    def damage(self) -> Damage:
        return self.assess()

    def solves(self, source: Size, size: Size) -> bool:
        """At its own size, a picture is cleaned, but a cut-out or an effect keeps its pixels."""
        cleaning = size == source and self.options.task == "upscale" and not self.options.effect
        grows = size.width > source.width or size.height > source.height
        return self.solve and (grows or cleaning or self.options.asks_for_repair)

    def colour(self, layer: Layer, size: Size, select: Selector | None = None) -> Layer:
        """The first pass removes the damage, and hands a clean picture to the next."""
        passes = self._passes(layer, size)
        if passes:
            # A soft picture is no reason to spend more steps than it would get uncorrected.
            gain = max(self.damage.gain, 1) if self.options.sharpness == "auto" else 1
            passes[0] = replace(passes[0], damage=self.damage, tolerance=passes[0].tolerance * gain)
        selectors = [select, where_it_varies if layer.dtype == np.uint16 else None]
        self.runs.append(Run(layer, passes, least_of([one for one in selectors if one])))
        return _through(layer, size, passes, self.runs[-1].select)

    def alpha(self, layer: Layer, size: Size) -> Layer:
        return _through(layer, size, self._passes(layer, size), where_it_varies)

    def _passes(self, layer: Layer, size: Size) -> list[Pass]:
        if not self.solves(source := layer.size, size):
            return []
        options, own = self.options, self.options.upscaler
        factor = max(size.width / source.width, size.height / source.height)
        scales = scales_for(factor, (own.scale,) if own else BUNDLED_SCALES)
        models, regions = [own or _bundled(scale, options) for scale in scales], None
        if options.solver == "exact" and models[0].has_regions:
            from foveate.upscaling.choosing import region_map

            regions = region_map(layer, Workers(options.cores))
        tolerance = TOLERANCES[options.effort]
        return [Pass(model, tolerance, Damage(), options.device, regions) for model in models]


def _bundled(scale: int, options: Options) -> Any:
    if options.solver == "exact":
        from foveate.models.dictionaries import bundled_dictionaries

        return bundled_dictionaries(scale)
    return bundled_model(scale, options.effort)


def _through(layer: Layer, size: Size, passes: list[Pass], select: Selector | None) -> Layer:
    for step in passes:
        layer = restored(layer, step, select)
    return resized(layer, size, LANCZOS)
