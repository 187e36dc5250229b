"""The pipeline for a still picture in any form."""

import logging
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from foveate.errors import naming
from foveate.io.arrays import InputPicture
from foveate.io.inputs import read_picture
from foveate.options import Options
from foveate.pipeline.mask_folders import with_masks_for
from foveate.pipeline.plan import Plan
from foveate.pipeline.resolve import resolve
from foveate.pipeline.stages import make_plan

log = logging.getLogger(__name__)


def read_and_plan(picture: Any, options: Options) -> tuple[InputPicture, Plan]:
    options = resolve(options)
    given = read_picture(picture, options.limits, rgb=options.paints_in_colour)
    from_file = isinstance(picture, str | os.PathLike)
    with naming(picture) if from_file else nullcontext():
        options = with_masks_for(Path(picture), options) if from_file else options
        plan = make_plan(given.layer, options, quantiser=given.quantiser, profile=given.profile)
    for note in plan.notes:
        log.warning("%s: %s", picture if from_file else "the picture", note)
    return given, plan
