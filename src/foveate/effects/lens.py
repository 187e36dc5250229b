"""A background as a lens at a wide aperture shows it.

Each point of light spreads into a disc, whose radius grows with its distance from the plane of
focus. Depth is not known, so the background is taken to be level ground that the subject stands on,
with everything else far behind it.
"""

from typing import NamedTuple

import numpy as np

from foveate.effects.background import defocused
from foveate.effects.scene import Scene
from foveate.image.compositing import over
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, blurred, resize, resized

SIDE = 768  # at which the blur is worked out
LARGEST_RADIUS = 0.04  # as a share of the longer side
RADII = (0, 0.1, 0.25, 0.5, 0.75, 1)  # shares of the largest; others are blends of two of these
GAMMA = 2.2
CLIPPED, HIGHLIGHT_GAIN = 0.7, 10  # a small light above this brightness was brighter than it shows
# In shares of the subject's longer side, from where it stands: the ground that is in focus, and
# how much farther the blur is complete, behind it, before it and beside it.
IN_FOCUS, BEHIND, BEFORE, BESIDE = 0.04, 0.45, 0.6, 2.5


class Defocus(NamedTuple):
    """Small float32 maps [h, w, channels] of the whole picture."""

    picture: np.ndarray  # without its subject
    distance: np.ndarray  # from the plane of focus: 0 where the subject stands, and 1 far away


def lens_blurred(scene: Scene, size: Size, amount: float) -> Layer:
    """Ground that is in focus comes from the picture itself, so it keeps its finest detail."""
    picture, distance = defocus(scene, amount)
    back = scene.stretched(picture, size)
    sharp = (1 - distance * _largest_radius(picture, amount) / 1.5).clip(0, 1)
    if not sharp.any():
        return back
    share = resized(Layer.of(converted(sharp, np.uint8)), size)
    return over(resized(scene.colour, size, BICUBIC).clamped(), share, back.render)


def defocus(scene: Scene, amount: float, nearest: float = 0) -> Defocus:
    """Nothing is taken to be nearer to the plane of focus than `nearest`."""
    from scipy import fft  # slow to import, and a plain enlargement does without

    ground = scene.ground(SIDE)
    size = Size.of(ground)
    fill = resize(defocused(ground, 0.012), size)
    filled = ((ground[..., :-1] + 0.01 * fill) / (ground[..., -1:] + 0.01)).clip(0, 1)
    distance, largest = np.maximum(_distance(scene, size), nearest), _largest_radius(filled, amount)
    light = filled**GAMMA
    result = light * np.interp(distance, RADII[:2], (1, 0)).astype(np.float32)
    pad = int(largest) + 2
    padded = np.pad(light * _highlight_gain(filled), ((pad, pad), (pad, pad), (0, 0)), "symmetric")
    shape = [fft.next_fast_len(side, real=True) for side in padded.shape[:2]]
    spectrum = fft.rfft2(padded, shape, (0, 1))
    for radius, tent in zip(RADII[1:], np.eye(len(RADII))[1:], strict=True):
        if (share := np.interp(distance, RADII, tent).astype(np.float32)).any():
            kernel = fft.rfft2(_disc(radius * largest, pad), shape)[..., None]
            discs = fft.irfft2(spectrum * kernel, shape, (0, 1))[2 * pad :, 2 * pad :]
            result += share * discs[: size.height, : size.width]
    return Defocus(result.clip(0, 1) ** (1 / GAMMA), distance)


def _largest_radius(picture: np.ndarray, amount: float) -> float:
    return amount * LARGEST_RADIUS * max(Size.of(picture))


def _disc(radius: float, reach: int) -> np.ndarray:
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    disc = (max(radius, 0.5) + 0.5 - np.hypot(x, y)).clip(0, 1)
    return (disc / disc.sum()).astype(np.float32)


def _highlight_gain(picture: np.ndarray) -> np.ndarray:
    """A lamp is far brighter than the white that records it. A sky or a white wall is not."""
    brightness = np.maximum.reduce(np.dsplit(picture, picture.shape[2]))
    around = resize(blurred(resize(brightness, 96), 2), Size.of(picture))
    hot = ((brightness - CLIPPED) / (1 - CLIPPED)).clip(0, 1)
    return 1 + HIGHLIGHT_GAIN * hot**2 * ((brightness - around - 0.25) / 0.35).clip(0, 1) ** 2


def _distance(scene: Scene, size: Size) -> np.ndarray:
    if not scene.foreground.stands:
        return np.ones((size.height, size.width, 1), np.float32)
    box, source = scene.foreground.box, scene.colour.size
    x, y = (
        (np.arange(count, dtype=np.float32) + 0.5) * side / count
        for count, side in zip(size, source, strict=True)
    )
    aside = np.maximum(np.maximum(box.left - x, x - box.right), 0) / max(box.size)
    up = (box.bottom - y[:, None]) / max(box.size)
    along = np.maximum(np.maximum((up - 2 * IN_FOCUS) / BEHIND, (-up - IN_FOCUS) / BEFORE), 0)
    return np.minimum(np.hypot(along, aside / BESIDE), 1)[..., None]
