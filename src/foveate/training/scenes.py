"""Batches of pictures and masks for the head, varied on the device that trains it."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foveate.errors import PictureError
from foveate.models.head import CELL
from foveate.subject.descriptors import MEAN, SPREAD, grid_shape

SIDE = 400  # every picture is kept as a square of this side
ASPECTS = (2 / 3, 3 / 4, 1, 4 / 3, 3 / 2, 16 / 9)  # a batch has one of these
ZOOMS = (0.6, 1.15)  # the share of each side that is seen; past 1, the picture is mirrored
# The shares of examples that are: uncropped; scenery alone; one colour; a subject on one colour.
WHOLE, SCENERY, FLAT, STUDIO = 0.35, 0.03, 0.015, 0.04

Batch = tuple[Tensor, Tensor]  # standardised pictures [n, h, w, 3], and masks [n, h, w] in 0..1


class Scenes:
    def __init__(self, pairs: Iterable[np.ndarray], device: torch.device) -> None:
        """Each pair is uint8 [height, width, 4]: a picture, with its mask as the last channel."""
        squares, aspects, margins = [], [], []
        for pair in pairs:
            planes = torch.tensor(pair, device=device).permute(2, 0, 1)[None].float()
            planes = functional.interpolate(planes, (SIDE, SIDE), mode="bicubic", antialias=True)
            squares.append(planes[0].round().clamp(0, 255).byte())
            aspects.append(pair.shape[1] / pair.shape[0])
            margins.append(_widest_margin(pair[..., 3] > 127))
        if len(squares) < 2:
            raise PictureError("a head needs two pictures at least, and gains from thousands")
        self.device, self.squares = device, squares
        self.margins = torch.tensor(margins, device=device)
        self.mean, self.spread = (torch.tensor(part, device=device) for part in (MEAN, SPREAD))
        distances = np.log(np.divide.outer(aspects, ASPECTS))
        fits = np.exp(-np.minimum((distances / 0.15) ** 2, 400) / 2)
        self.fits = fits / fits.sum(1, keepdims=True)  # [picture, aspect]

    def plain(self, indices: np.ndarray, size: int) -> Iterator[Batch]:
        """These pictures, whole and unvaried, each at the nearest aspect."""
        for which, aspect in enumerate(ASPECTS):
            alike = indices[self.fits[indices].argmax(1) == which]
            for start in range(0, len(alike), size):
                chosen = alike[start : start + size]
                whole = torch.ones(len(chosen), 2, device=self.device)
                seen = self._seen(chosen, aspect, whole, 0 * whole)
                yield self._batch(seen[:, :3], seen[:, 3:])

    def varied(self, indices: np.ndarray, size: int, random: np.random.Generator) -> Batch:
        """A random batch from these pictures, in which each is as likely as another."""
        fits = self.fits[indices]
        which = random.choice(len(ASPECTS), p=fits.mean(0))
        chosen = random.choice(indices, size, p=fits[:, which] / fits[:, which].sum())

        def uniform(low: float, high: float, *shape: int) -> Tensor:
            return torch.empty(size, *shape, device=self.device).uniform_(low, high)

        def sometimes(share: float, *shape: int) -> Tensor:
            return uniform(0, 1, *shape) < share

        extent = (uniform(*ZOOMS, 1) * uniform(0.92, 1.08, 2)).masked_fill(sometimes(WHOLE, 1), 1)
        centre = uniform(-1, 1, 2) * (1 - extent)
        margins = torch.stack([self.margins[i] for i in chosen])
        scenery = sometimes(SCENERY, 1) & (margins[:, :2].amin(1, keepdim=True) > 0.2)
        extent, centre = (
            margins[:, :2].where(scenery, extent),
            margins[:, 2:].where(scenery, centre),
        )
        extent[:, 0] *= uniform(-1, 1).sign()
        seen = self._seen(chosen, ASPECTS[which], extent, centre)
        x, masks = seen[:, :3], seen[:, 3:].clamp(0, 255)

        # Reduced photographs are crisper than these small ones enlarged.
        soft = functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
        x = x + uniform(-0.5, 1.5, 1, 1, 1) * (x - soft)
        colourfulness = uniform(0.7, 1.3, 1, 1, 1) * ~sometimes(0.05, 1, 1, 1)
        x = torch.lerp(x.mean(1, keepdim=True), x, colourfulness)
        x = (x - 110) * uniform(0.75, 1.2, 1, 1, 1) + uniform(90, 130, 1, 1, 1)
        x = x * uniform(0.94, 1.06, 3, 1, 1)
        colour = uniform(-40, 400, 1, 1, 1) + uniform(-90, 90, 3, 1, 1) * sometimes(0.5, 1, 1, 1)
        flat = sometimes(FLAT, 1, 1, 1)
        masks = masks * ~flat
        x = torch.lerp(
            x, colour.clamp(0, 255), (1 - masks / 255) * (flat | sometimes(STUDIO, 1, 1, 1))
        )
        x = x + torch.randn_like(x) * uniform(-5, 5, 1, 1, 1).relu()
        return self._batch(x, masks)

    def _seen(self, chosen: np.ndarray, aspect: float, extent: Tensor, centre: Tensor) -> Tensor:
        """[n, 4, h, w] through windows whose half sides and centres are (x, y) in -1..1."""
        rows, columns = grid_shape(aspect)
        x, y = (
            (torch.arange(n * CELL, device=self.device) + 0.5) * 2 / (n * CELL) - 1
            for n in (columns, rows)
        )
        unit = torch.stack(torch.meshgrid(x, y, indexing="xy"), 2)
        grid = unit * extent[:, None, None] + centre[:, None, None]
        squares = torch.stack([self.squares[i] for i in chosen]).float()
        return functional.grid_sample(squares, grid, "bicubic", "reflection", align_corners=False)

    def _batch(self, pictures: Tensor, masks: Tensor) -> Batch:
        pixels = pictures.clamp(0, 255).permute(0, 2, 3, 1).contiguous()
        return (pixels - self.mean) / self.spread, masks[:, 0].clamp(0, 255) / 255


def _widest_margin(mask: np.ndarray) -> list[float]:
    """A window beside the subject: its half width and height, and its centre, in -1..1."""
    windows = []
    for axis in (0, 1):
        filled = mask.any(axis)
        for side in (1, -1):
            share = float(filled[::side].argmax() / len(filled))
            order = 1 - 2 * axis
            windows.append(
                [share, min(2 * share, 1.0)][::order] + [side * (share - 1), 0.0][::order]
            )
    return max(windows, key=lambda window: min(window[:2]))
