"""A picture's degradation: what the user and the file say, and estimates of the rest."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from foveate.degradation.estimation import estimate_from_crops
from foveate.degradation.parameters import Degradation
from foveate.degradation.sampling import CANDIDATES, candidates
from foveate.image.layers import Layer
from foveate.options import Style
from foveate.pipeline.resolve import ResolvedOptions

MOST_FRAMES = 8


class Assessment(NamedTuple):
    degradation: Degradation
    style: Style  # any but auto


def estimate(
    frames: Iterable[Layer], count: int, options: ResolvedOptions, quantiser: float = 0
) -> Assessment:
    """One answer for `count` frames, which are looked at only if something must be estimated."""
    blind = options.deblock == "auto" and not quantiser
    found = Degradation()
    if blind or "auto" in (options.sharpness, options.denoise):
        sample = islice(frames, 0, None, -(-count // MOST_FRAMES))
        each = CANDIDATES // min(count, MOST_FRAMES)
        crops = np.concatenate([candidates(frame, each) for frame in sample])
        found = estimate_from_crops(crops, sharpness=options.sharpness == "auto")
    degradation = Degradation(
        found.quantiser if blind else quantiser if options.deblock else 0,
        found.noise if options.denoise == "auto" else float(options.denoise),
        found.softening if options.sharpness == "auto" else (-float(options.sharpness), 0),
    )
    return Assessment(degradation, "faithful" if options.style == "auto" else options.style)
