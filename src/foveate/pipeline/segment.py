"""Finding the subject that the options name, and correcting it as they say."""

from typing import TYPE_CHECKING

from foveate.compute.workers import Workers
from foveate.errors import PictureError
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer
from foveate.pipeline.resolve import ResolvedOptions
from foveate.segmentation.subject import Box, Subject, Thumbnail, find_in, find_within

if TYPE_CHECKING:
    from foveate.segmentation.scribbles import Stroke

CLICK_RADIUS = 0.004  # of the longer side


def segment(source: Layer, options: ResolvedOptions, profile: bytes | None) -> Subject | None:
    """None if they name none. What is found may be empty."""
    if (wanted := options.subject) is None:
        return None
    box, clicks = _box(options, source.size), _clicks(options, source.size)
    if isinstance(wanted, Subject):
        return (wanted.within(box) if box else wanted).corrected(clicks)
    thumbnail = Thumbnail.of(source, profile, Workers(options.cores))
    if box:
        return find_within(thumbnail, box, wanted, **options.separation).corrected(clicks)
    return find_in(thumbnail, wanted, **options.separation).corrected(clicks)


def _box(options: ResolvedOptions, size: Size) -> Box | None:
    if options.box is None:
        return None
    left, top, right, bottom = inside = Rectangle(*options.box).grown(0, size)
    if min(inside.size) < 1:
        raise PictureError(f"is {size}, so the box lies outside it")
    return left / size.width, top / size.height, right / size.width, bottom / size.height


def _clicks(options: ResolvedOptions, size: Size) -> list["Stroke"]:
    """Those that remove come last, so that they can trim what the others have added."""
    if not (options.keep or options.remove):
        return []
    from foveate.segmentation.scribbles import Stroke  # slow to import

    clicks, radius = [], min(CLICK_RADIUS * max(size) / size.width, 1)
    for keep, points in (True, options.keep), (False, options.remove):
        for x, y in points:
            if x >= size.width or y >= size.height:
                raise PictureError(f"is {size}, so the point {x},{y} lies outside it")
            clicks.append(Stroke(keep, [((x + 0.5) / size.width, (y + 0.5) / size.height)], radius))
    return clicks
