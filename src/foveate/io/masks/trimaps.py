"""What a user's trimap means."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import PictureError, naming
from foveate.image.geometry import Rectangle, Size
from foveate.image.layers import Layer, converted
from foveate.image.planes import over_windows
from foveate.io.limits import Limits
from foveate.io.masks.levels import UNKNOWN
from foveate.io.masks.reading import cleaned, levels_of, opened_mask, sample_of

_TINT, _BAND = 40, 2
_ADVICE = "paint the subject white, the background black, and what is in doubt grey"


def read_trimap(trimap: Any, size: Size, limits: Limits) -> Layer:
    """One uint8 channel: 255 on the subject, 0 off it, and unknown between. Its size may differ."""
    if isinstance(trimap, np.ndarray) and trimap.dtype == bool:
        trimap = trimap * np.uint8(255)
    with naming(f"the trimap {trimap}" if isinstance(trimap, str | os.PathLike) else "the trimap"):
        layer, lossy = opened_mask(trimap, size, limits)
        layer = layer.mapped(lambda pixels: converted(pixels, np.uint8))
        plane = _meaning(layer)
        plane = cleaned(plane, [0], lossy=lossy)
        levels = levels_of(plane)
        if levels[-1] < 255:
            raise PictureError(f"has no white in it; {_ADVICE}")
        if 0 < levels[0] < 255:
            raise PictureError(f"has no black in it; {_ADVICE}")
        return plane


def along_the_edge(mask: Layer, own: Layer | None) -> Layer:
    """For a black and white mask: two pixels each side are in doubt, unless the part is thin.

    An edge that the picture's `own` alpha already has, at the mask's size, stays as it is.
    """

    def render(area: Rectangle, workers: Workers) -> np.ndarray:
        window = area.grown(2 * _BAND, mask.size)
        hard = mask.render(window, workers)[..., 0]
        doubt = _band(hard > 0)
        if own:
            doubt &= ~_band(own.render(window, workers)[..., 0] > 0)
        return np.where(doubt, np.uint8(UNKNOWN), hard)[area.relative_to(window).slices][..., None]

    return replace(mask, render=render)


def _band(inside: np.ndarray) -> np.ndarray:
    cores = (over_windows(side, np.minimum) for side in (inside, ~inside))
    return np.logical_or.reduce([over_windows(core, np.maximum) & ~core for core in cores])


def _meaning(layer: Layer) -> Layer:
    sample = sample_of(layer)
    painted = sample[sample[:, -1] == 255, :-1] if layer.has_alpha else sample
    tinted = np.ptp(painted, axis=1) > _TINT
    if not (layer.has_alpha and levels_of(layer.mapped(lambda pixels: pixels[..., -1:]))[0] < 255):
        if tinted.mean() > 0.001:
            raise PictureError(f"is in colour; {_ADVICE}")
        return layer.mapped(lambda pixels: pixels[..., :1])
    counts = np.bincount(painted[:, 0], minlength=256)
    if tinted.any() or not counts[255] or np.sort(counts)[-3:].sum() < 0.9 * len(painted):
        return layer.mapped(lambda pixels: pixels[..., -1:])  # a picture, with the trimap as alpha
    # Strokes on a clear sheet leave the rest in doubt; with no black ones, clear is the background.
    clear = np.uint8(UNKNOWN if counts[0] else 0)
    return layer.mapped(
        lambda pixels: np.where(
            pixels[..., -1:] == 255,
            pixels[..., :1],
            np.where(pixels[..., -1:] == 0, clear, np.uint8(UNKNOWN)),
        )
    )
