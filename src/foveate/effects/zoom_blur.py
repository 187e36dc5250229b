"""A background that streaks away from the subject."""

import numpy as np

from foveate.compute.workers import Workers
from foveate.effects.background import defocused
from foveate.effects.scene import Scene
from foveate.image.geometry import Size
from foveate.image.layers import Layer
from foveate.image.resampling import Taps, resample, resize

SIDE = 1024  # at which the streaks are worked out
DOUBLINGS = 6  # a streak is the mean of 2^6 samples
LONGEST_STREAK = 0.45  # as a share of the way to the centre


def zoom_blurred(scene: Scene, size: Size, strength: float) -> Layer:
    box, (width, height) = scene.foreground.box, scene.colour.size
    centre = (box.left + box.right) / 2 / width, (box.top + box.bottom) / 2 / height
    return scene.stretched(_streaked(scene.ground(SIDE), centre, strength, scene.workers), size)


def _streaked(
    ground: np.ndarray, centre: tuple[float, float], strength: float, workers: Workers
) -> np.ndarray:
    """As if the lens zoomed towards `centre`, in shares of the sides, during the exposure."""
    size = Size(*ground.shape[1::-1])
    fill = resize(defocused(ground, 0.012), size)
    for doubling in range(DOUBLINGS):
        zoom = (1 - LONGEST_STREAK * strength) ** (0.5 ** (doubling + 1))
        across, down = (
            _towards(share, side, zoom) for share, side in zip(centre, size, strict=True)
        )
        nearer = resample(ground, across, down, workers)
        ground = np.multiply(np.add(nearer, ground, out=nearer), 0.5, out=nearer)
    return (ground[..., :-1] + 0.01 * fill) / (ground[..., -1:] + 0.01)


def _towards(centre: float, side: int, zoom: float) -> Taps:
    middle = centre * (side - 1)
    first, phase = np.divmod(middle + (np.arange(side) - middle) * zoom, 1)
    return Taps(first.astype(np.intp), np.stack([1 - phase, phase], 1).astype(np.float32))
