"""The first of the pipeline's two steps, for any kind of picture."""

import os
from pathlib import Path
from typing import Any

from foveate.errors import PictureError, naming
from foveate.pictures.reading import open_picture
from foveate.pipeline.in_memory import plan_given
from foveate.pipeline.options import Options
from foveate.pipeline.plan import Plan, make_plan


def analyse(picture: Any, scale: float | None = None, **settings: Any) -> Plan:
    """Look at a file, array or Pillow image once, and plan its enlargement.

    The settings are those of `upscale`. `Plan.render` then computes any rectangle of the result.
    """
    options = Options.of(scale, settings)
    if not isinstance(picture, str | os.PathLike):
        return plan_given(picture, options)[1]
    with naming(picture):
        opened = open_picture(Path(picture), options.limits)
        if len(opened.sizes) > 1:
            raise PictureError(
                f"has {len(opened.sizes)} frames, and a plan is for one; use upscale_file"
            )
        frame = next(opened.frames(rgb=options.paints_in_colour))
        return make_plan(
            frame.layer, options, quantiser=opened.quantiser, profile=frame.metadata.profile
        )
