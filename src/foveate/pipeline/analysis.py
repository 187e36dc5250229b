"""The first of the pipeline's two steps, for any kind of picture."""

import logging
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from foveate.errors import naming
from foveate.pictures.arrays import Given
from foveate.pipeline.inputs import read_given
from foveate.pipeline.mask_folders import with_masks_for
from foveate.pipeline.options import Options
from foveate.pipeline.plan import Plan, make_plan

log = logging.getLogger(__name__)


def analyse(picture: Any, scale: float | None = None, **settings: Any) -> Plan:
    """Look at a file, array or Pillow image once, and plan its enlargement.

    The settings are those of `upscale`. `Plan.render` then computes any rectangle of the result.
    """
    return plan_given(picture, Options.of(scale, settings))[1]


def plan_given(picture: Any, options: Options) -> tuple[Given, Plan]:
    given = read_given(picture, options.limits, rgb=options.paints_in_colour)
    from_file = isinstance(picture, str | os.PathLike)
    with naming(picture) if from_file else nullcontext():
        options = with_masks_for(Path(picture), options) if from_file else options
        plan = make_plan(given.layer, options, quantiser=given.quantiser, profile=given.profile)
    for note in plan.notes:
        log.warning("%s: %s", picture if from_file else "the picture", note)
    return given, plan
