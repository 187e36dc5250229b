"""A picture's damage: what the user and the file say, and estimates of the rest."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from foveate.layers import Layer
from foveate.pipeline.options import Options
from foveate.upscaling.damage import Damage
from foveate.upscaling.estimating import estimate
from foveate.upscaling.evidence import CANDIDATES, candidates

MOST_FRAMES = 8


def assess(frames: Iterable[Layer], count: int, options: Options, quantiser: float = 0) -> Damage:
    """One answer for `count` frames, which are looked at only if something must be estimated."""
    if options.solver == "exact":  # the papers estimate nothing
        return Damage(softening=(0 if options.sharpness == "auto" else -options.sharpness, 0))
    blind = options.deblock == "auto" and not quantiser
    found = Damage()
    if blind or "auto" in (options.sharpness, options.denoise):
        sample = islice(frames, 0, None, -(-count // MOST_FRAMES))
        each = CANDIDATES // min(count, MOST_FRAMES)
        crops = np.concatenate([candidates(frame, each) for frame in sample])
        found = estimate(crops, sharpness=options.sharpness == "auto")
    return Damage(
        found.quantiser if blind else quantiser if options.deblock else 0,
        found.noise if options.denoise == "auto" else float(options.denoise),
        found.softening if options.sharpness == "auto" else (-float(options.sharpness), 0),
    )
