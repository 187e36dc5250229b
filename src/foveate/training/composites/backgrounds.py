"""What lies behind a made-up subject. Each is float32 RGB in 0..255."""

import numpy as np
from PIL import Image

from foveate.image.resampling import blurred
from foveate.training.composites.foregrounds import smooth_noise


def widest_margin(mask: np.ndarray) -> np.ndarray:
    """The largest window beside the subject: its half sides and its centre, as (x, y) in -1..1."""
    windows = []
    for axis, order in ((0, 1), (1, -1)):
        filled = mask.max(axis)
        for side in (1, -1):
            share = filled[::side].argmax() / len(filled)
            windows.append(
                np.array([[share, min(2 * share, 1)], [side * (share - 1), 0]])[:, ::order]
            )
    return max(windows, key=lambda window: window[0].min())


def scenery(pair: np.ndarray, size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """The part of a picture beside its subject, enlarged a little and mirrored out to a size."""
    half, centre = widest_margin(pair[..., 3] > 127)
    sides = np.array(pair.shape[1::-1])
    corners = sides * ((1 + centre + [-half, half]) / 2).clip(0, 1)
    width, height = np.maximum(sides * half * random.uniform(0.9, 2.2), 1).astype(int)
    picture = Image.fromarray(pair[..., :3])
    part = picture.resize((width, height), Image.Resampling.LANCZOS, tuple(corners.ravel()))
    spare = (0, max(size[1] - height, 0)), (0, max(size[0] - width, 0)), (0, 0)
    return np.pad(np.asarray(part), spare, "reflect")[: size[1], : size[0]].astype(np.float32)


def studio(alpha: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Plain ground, often white, with uneven light and the shadow of a subject's alpha."""
    colour = random.uniform(-40, 400) + random.uniform(-90, 90, 3) * random.integers(2)
    light = 1 + random.choice([0, 0.03, 0.1]) * smooth_noise(alpha.shape[::-1], 3, random)
    if random.random() < 0.6:
        reach = random.uniform(0.005, 0.04) * len(alpha)
        fallen = np.roll(alpha, (reach * random.uniform([0, -1], 1.5)).astype(int), (0, 1))
        light = light * (1 - random.uniform(0.1, 0.7) * blurred(fallen, reach / 2 + 0.5))
    return (light[..., None] * colour.clip(0, 255)).astype(np.float32)
