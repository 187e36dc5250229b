"""A listing: the subject in the middle of a canvas of a fixed size."""

from foveate.effects.scene import Layout, Scene, rescaled
from foveate.image.geometry import Rectangle, Size

MOST_GROWTH = 1.6  # past the size at which it fits, for a subject that must span the canvas


def canvas_layout(scene: Scene, canvas: Size, margin: float) -> Layout:
    """`margin` is a share of the subject's longer side. A side that was cut off gets none."""
    box, cut, source = scene.foreground.box, scene.foreground.cut, scene.colour.size
    gap, axes = margin * max(box.size), (cut[::2], cut[1::2])
    fits = [
        side / (length + gap * ends.count(0))
        for side, length, ends in zip(canvas, box.size, axes, strict=True)
    ]
    factor = min(fits)
    # To reach two opposite edges, it may run off the canvas where it was cut off anyway.
    for fit, ends, other_ends in zip(fits, axes, axes[::-1], strict=True):
        if all(ends) and any(other_ends) and fit <= MOST_GROWTH * min(fits):
            factor = max(factor, fit)
    size = source.scaled(factor)
    left, top = (
        _offset(start * large / small, end * large / small, ends, side, gap * factor)
        for start, end, ends, side, small, large in zip(
            box[:2], box[2:], axes, canvas, source, size, strict=True
        )
    )
    return Layout(scene, size.rectangle.moved(left, top), canvas)


def shown_part(layout: Layout) -> Rectangle:
    """The canvas, in the source's pixels."""
    scene, place, canvas = layout
    return rescaled(canvas.rectangle.relative_to(place), place.size, scene.colour.size)


def _offset(start: float, end: float, cut: tuple[float, ...], side: int, gap: float) -> int:
    """Along one axis, where the picture starts, if the subject spans start..end of it."""
    spare = side - (end - start)
    if all(cut) or not any(cut):
        return round(spare / 2 - start)
    return round((min(spare - gap, 0) if cut[0] else max(spare, gap)) - start)
