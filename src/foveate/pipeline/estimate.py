"""A picture's degradation and style: what the user and the file say, and estimates of the rest."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from foveate.degradation.classifier import Classification, classify
from foveate.degradation.estimation import LEAST_NOISE, Features, estimate_degradation
from foveate.degradation.parameters import Degradation
from foveate.degradation.pixel_art import is_pixel_art
from foveate.degradation.sampling import CANDIDATES, candidates
from foveate.image.layers import Layer
from foveate.options import Style
from foveate.pipeline.resolve import ResolvedOptions

MOST_FRAMES = 8
WORN_QUANTISER = 12  # a JPEG of a quality under 90 shows it when enlarged
# How sure the classifier must be. Each errs towards the style that does less harm when it is wrong.
SURE_DRAWING, SURE_GRAPHIC = 0.8, 0.6
MAYBE_WORN = 0.25  # clean pictures mostly score under 0.1
MAYBE_GRAPHIC = 0.2  # restoring can change letters
_UNKNOWN = Classification({"photo": 1, "drawing": 0, "text": 0, "pattern": 0}, 0, 0)


class Assessment(NamedTuple):
    degradation: Degradation
    style: Style  # any but auto


def estimate(
    frames: Iterable[Layer], count: int, options: ResolvedOptions, quantiser: float = 0
) -> Assessment:
    """One answer for `count` frames, which are looked at only if something must be estimated."""
    blind = options.deblock == "auto" and not quantiser
    found, kind, style = Degradation(), _UNKNOWN, options.style
    if style != "pixel" and (blind or "auto" in (options.sharpness, options.denoise)):
        crops, pixel_art = [], style == "auto" and options.sharpness in ("auto", 0)
        for frame in islice(frames, 0, None, -(-count // MOST_FRAMES)):
            crops.append(candidates(frame, CANDIDATES // min(count, MOST_FRAMES)))
            pixel_art = pixel_art and is_pixel_art(frame, crops[-1])
        if pixel_art:
            return Assessment(Degradation(), "pixel")
        found, kind = _read(np.concatenate(crops), quantiser)
    degradation = Degradation(
        found.quantiser if blind else quantiser if options.deblock else 0,
        found.noise if options.denoise == "auto" else float(options.denoise),
        found.softening if options.sharpness == "auto" else (-float(options.sharpness), 0),
    )
    return Assessment(degradation, _style(kind, quantiser) if style == "auto" else style)


def _read(crops: np.ndarray, quantiser: float) -> tuple[Degradation, Classification]:
    if not (features := Features.of(crops)):
        return Degradation(), _UNKNOWN
    found, kind = estimate_degradation(features), classify(crops, features)
    if (quantiser or found.quantiser) and kind.noise >= LEAST_NOISE:
        found = replace(
            found, noise=round(kind.noise, 1)
        )  # compression hides it from the estimator
    if kind.kinds["photo"] < 1 - SURE_GRAPHIC and kind.kinds["drawing"] < 1 - SURE_GRAPHIC:
        # Sharpness is read from the spectrum, which says nothing unless the scene is natural.
        found = replace(found, softening=(0, 0))
        found = found if kind.worn > MAYBE_WORN else Degradation()
    return found, kind


def _style(kind: Classification, quantiser: float) -> Style:
    worn = kind.worn > MAYBE_WORN or quantiser > WORN_QUANTISER
    graphic = kind.kinds["text"] + kind.kinds["pattern"]
    if not worn or graphic > max(kind.kinds["photo"], MAYBE_GRAPHIC):
        return "faithful"
    return "drawing" if kind.kinds["drawing"] > SURE_DRAWING else "crisp"
