"""A subject that grows in place, over a background that recedes."""

from dataclasses import replace

from foveate.effects.lens import defocus
from foveate.effects.scene import Layout, Scene
from foveate.image.compositing import over_colour
from foveate.image.geometry import Size
from foveate.image.layers import Layer

GROWTH = 0.4  # at full strength
NEAREST = 0.15  # even the ground is a little soft, which hides where the subject stood


def pop_up_layout(scene: Scene, size: Size, strength: float) -> Layout:
    """The subject grows from where it stands, but is kept within the frame if it was within it."""
    box, source, stands = scene.foreground.box, scene.colour.size, scene.foreground.stands
    room = [
        0.97 * side / (end - start)
        for start, end, side in (
            (box.left, box.right, source.width),
            (box.top, box.bottom, source.height),
        )
        if start > 0 and end < side
    ]
    grown = size.scaled(max(min([1 + GROWTH * strength, *room]), 1))
    left, top = (
        _offset(start / side, end / side, anchor, small, large)
        for start, end, side, anchor, small, large in zip(
            box[:2], box[2:], source, (0.5, 1 if stands else 0.5), size, grown, strict=True
        )
    )
    return Layout(scene, grown.rectangle.moved(-left, -top), size)


def receding(layout: Layout, strength: float) -> Layer:
    """The background: out of focus, greyer and darker, the farther it is from the subject."""
    scene = layout.scene
    paper = over_colour(scene.colour, scene.alpha, (255, 255, 255)) if scene.alpha else scene.colour
    soft, distance = defocus(
        replace(scene, colour=paper, alpha=None), 0.1 + 0.8 * strength, NEAREST
    )
    fading = strength * distance
    grey = soft.mean(2, keepdims=True)
    return scene.stretched(
        (soft + 0.6 * fading * (grey - soft)) * (1 - 0.45 * fading), layout.canvas
    )


def _offset(start: float, end: float, anchor: float, small: int, large: int) -> int:
    """Along one axis, how much of the grown picture is cut off before the frame starts.

    The point that stays still lies `anchor` of the way from the subject's start to its end.
    """
    offset, spare = (start + anchor * (end - start)) * (large - small), 0.015 * small
    if end < 1:
        offset = max(offset, end * large - small + spare)
    if start > 0:
        offset = min(offset, start * large - spare)
    return min(max(round(offset), 0), large - small)
