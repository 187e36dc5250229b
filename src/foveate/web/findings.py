"""What making a view has shown about its picture. It is sent in a header beside the pixels."""

import json
from dataclasses import asdict, dataclass

import numpy as np

from foveate.compute.workers import Workers
from foveate.effects.scene import Scene
from foveate.image.layers import Layer
from foveate.pipeline.composite import arrange
from foveate.pipeline.plan import Plan
from foveate.pipeline.resolve import ResolvedOptions

HEADER = "Foveate-Findings"
LAYOUT_SIDE = 1000

Shares = tuple[float, float, float, float]  # left, top, right and bottom


@dataclass(frozen=True)
class Findings:
    """Each is None if the view does not tell."""

    style: str | None = None
    resampled: bool | None = None  # and so given no style, and no effort
    found: bool | None = None  # whether there is a subject
    place: Shares | None = None  # of the subject on the picture that compose puts it on
    notes: tuple[str, ...] | None = None

    @staticmethod
    def of(plan: Plan, options: ResolvedOptions, *, draft: bool) -> "Findings":
        return Findings(
            style=plan.style,
            resampled=None if draft else plan.style is None,
            found=True if plan.subject else None,
            place=_place(plan, options),
            notes=plan.notes,
        )

    @property
    def headers(self) -> dict[str, str]:
        known = {name: value for name, value in asdict(self).items() if value is not None}
        return {HEADER: json.dumps(known)}


def _place(plan: Plan, options: ResolvedOptions) -> Shares | None:
    """A layout's geometry does not depend on pixels, so blank pictures serve to repeat it."""
    if options.onto is None or plan.foreground is None:
        return None
    width, height = size = plan.size.within(LAYOUT_SIDE)
    source, backdrop = (
        Layer.of(np.broadcast_to(np.uint8(0), (*sides[::-1], 3)))
        for sides in (plan.foreground.colour.size, size)
    )
    scene = Scene(source, None, plan.foreground, Workers())
    left, top, right, bottom = arrange(scene, size, options, backdrop).place
    return left / width, top / height, right / width, bottom / height
