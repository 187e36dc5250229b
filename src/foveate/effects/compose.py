"""The subject on another picture."""

from dataclasses import replace

import numpy as np

from foveate.effects.scene import Layout, Scene, rescaled, with_margin
from foveate.image.compositing import over
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import blurred, resize, resized
from foveate.options.effect import Effect

FLOOR = 0.93  # how far down the subject stands
AMBIENT_SIDE = 48  # of the copy of the new background whose light falls on the subject
WRAP_SIDE, WRAP_SIGMA = 512, 0.005  # light wraps this share of the subject's side around its edge


def compose_layout(scene: Scene, back: Layer, effect: Effect) -> Layout:
    """The subject alone, lit to match `back`, which is already of the result's size."""
    box, (width, height) = scene.foreground.box, back.size
    fitted = box.size.scaled(effect.size * min(width / box.size.width, height / box.size.height))
    if effect.position:
        left = round(effect.position[0] * width - fitted.width / 2)
        top = round(effect.position[1] * height - fitted.height / 2)
    else:
        cut_left, cut_top, cut_right, cut_bottom = scene.foreground.cut
        left = (width - fitted.width) * (1 + int(np.sign(cut_right - cut_left))) // 2
        top = round(height * (1 if cut_bottom else FLOOR)) - fitted.height
        top = 0 if cut_top and not cut_bottom else top
    place = fitted.rectangle.moved(left, top)
    ambient = converted(resize(back, AMBIENT_SIDE, workers=scene.workers), np.float32)
    gain = _gain(scene, ambient, effect.strength)
    scene = scene.framed(box)
    lit = scene.foreground.colour.mapped(
        lambda pixels: converted(np.minimum(converted(pixels, np.float32) * gain, 1), pixels.dtype)
    )
    behind = scene.stretched(blurred(ambient, 1), back.size.scaled(box.size.width / fitted.width))
    behind = behind.framed(box.size.rectangle.moved(*rescaled(place, back.size, behind.size)[:2]))
    lit = over(lit, _unwrapped(scene, effect.strength), behind.render)
    return Layout(
        replace(scene, foreground=replace(scene.foreground, colour=lit)), place, back.size
    )


def _gain(scene: Scene, ambient: np.ndarray, strength: float) -> np.ndarray:
    """For each channel, from the old picture's light towards the new one's."""
    here, there = (
        picture.mean((0, 1)) + 0.05 for picture in (scene.small(scene.colour, 32), ambient)
    )
    return (there / here).clip(0.4, 1.6) ** np.float32(0.3 * strength)


def _unwrapped(scene: Scene, strength: float) -> Layer:
    """Light wrap: the share of the subject's colour that stays, where the new light meets it."""
    alpha = scene.small(scene.foreground.coarse, WRAP_SIDE)
    size = Size.of(alpha)
    sigma = WRAP_SIGMA * max(size) + 0.1
    # Beyond its box is background, unless it was cut off there.
    frame = with_margin(size.rectangle, int(3 * sigma) + 1)
    frame = Rectangle(*np.where(scene.foreground.cut, size.rectangle, frame).tolist())
    around = blurred(Layer.of(alpha).framed(frame, "constant").whole(), sigma)
    inside = around[size.rectangle.relative_to(frame).slices]
    return resized(Layer.of(converted(1 - strength * (1 - inside), np.uint8)), scene.colour.size)
