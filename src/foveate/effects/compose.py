"""The subject on another picture."""

from dataclasses import replace

import numpy as np

from foveate.effects.scene import Enlarged, Layout, Scene
from foveate.effects.shadow import with_shadow
from foveate.image.layers import Layer, converted
from foveate.image.resampling import resize
from foveate.options.effect import Effect

FLOOR = 0.93  # how far down the subject stands


def compose_layout(scene: Scene, back: Layer, effect: Effect) -> Layout:
    """The subject alone, lit to match `back`, which is already of the result's size."""
    box, source, (width, height) = scene.foreground.box, scene.colour.size, back.size
    fitted = box.size.scaled(effect.size * min(width / box.size.width, height / box.size.height))
    if effect.position:
        left = round(effect.position[0] * width - fitted.width / 2)
        top = round(effect.position[1] * height - fitted.height / 2)
    else:
        cut_left, cut_right = box.left == 0, box.right == source.width
        left = (width - fitted.width) * (1 + cut_right - cut_left) // 2
        top = round(height * (1 if box.bottom == source.height else FLOOR)) - fitted.height
    here, there = (
        converted(resize(layer, 32, workers=scene.workers), np.float32).mean((0, 1)) + 0.05
        for layer in (scene.colour, back)
    )
    gain = (there / here).clip(0.4, 1.6) ** np.float32(0.3 * effect.strength)
    scene = scene.framed(box)
    lit = scene.foreground.colour.mapped(
        lambda pixels: converted(np.minimum(converted(pixels, np.float32) * gain, 1), pixels.dtype)
    )
    scene = replace(scene, foreground=replace(scene.foreground, colour=lit))
    return Layout(scene, fitted.rectangle.moved(left, top), back.size)


def composed(layout: Layout, subject: Enlarged, back: Layer, strength: float) -> Layer:
    return with_shadow(layout, subject, back, 0.7 * strength)
