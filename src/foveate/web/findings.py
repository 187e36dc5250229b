"""What making a view has shown about its picture. It is sent in a header beside the pixels."""

import json
from dataclasses import asdict, dataclass

from foveate.pipeline.plan import Plan
from foveate.pipeline.resolve import ResolvedOptions

HEADER = "Foveate-Findings"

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
    if options.onto is None:
        return None
    (left, top, right, bottom), (width, height) = plan.place, plan.size
    return left / width, top / height, right / width, bottom / height
