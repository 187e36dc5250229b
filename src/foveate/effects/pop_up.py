"""A subject that grows in place, over a background that recedes."""

from dataclasses import replace

import numpy as np

from foveate.effects.background import BLUR_SIDE, defocused
from foveate.effects.scene import Enlarged, Layout, Scene
from foveate.effects.shadow import with_shadow
from foveate.image.compositing import over_colour
from foveate.image.geometry import Size
from foveate.image.layers import Layer

GROWTH = 0.4  # at full strength


def pop_up_layout(scene: Scene, size: Size, strength: float) -> Layout:
    """The subject grows about its middle, but is kept within the frame where it was within it."""
    box, source = scene.foreground.box, scene.colour.size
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
        _offset(start / side, end / side, small, large)
        for start, end, side, small, large in zip(
            box[:2], box[2:], source, size, grown, strict=True
        )
    )
    return Layout(scene, grown.rectangle.moved(-left, -top), size)


def popped_up(layout: Layout, subject: Enlarged, strength: float) -> Layer:
    scene = layout.scene
    paper = over_colour(scene.colour, scene.alpha, (255, 255, 255)) if scene.alpha else scene.colour
    ground = replace(scene, colour=paper, alpha=None).ground(BLUR_SIDE)
    back = scene.stretched(_receding(ground, strength), layout.canvas)
    return with_shadow(layout, subject, back, strength)


def _receding(ground: np.ndarray, strength: float) -> np.ndarray:
    """Out of focus, greyer and darker."""
    soft = defocused(ground, 0.002 + 0.012 * strength)
    grey = soft.mean(2, keepdims=True)
    return (soft + strength * (grey - soft)) * (1 - 0.25 * strength)


def _offset(start: float, end: float, small: int, large: int) -> int:
    """Along one axis, how much of the grown picture is cut off before the frame starts."""
    offset, spare = (start + end) / 2 * (large - small), 0.015 * small
    if end < 1:
        offset = max(offset, end * large - small + spare)
    if start > 0:
        offset = min(offset, start * large - spare)
    return min(max(round(offset), 0), large - small)
