"""Cutting crops from training pictures, more often where there is detail."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from foveate.compute.workers import Workers
from foveate.errors import PictureError
from foveate.upscalers.lista.depth import BLOCK, block_detail

CELL = 4 * BLOCK


def with_reductions(picture: np.ndarray) -> list[np.ndarray]:
    """Smaller copies are sharper per pixel, and free of a camera's own noise."""
    image = Image.fromarray(picture)
    sizes = [(round(image.width * factor), round(image.height * factor)) for factor in (0.72, 0.5)]
    return [picture, *(np.asarray(image.resize(size, Image.Resampling.LANCZOS)) for size in sizes)]


class Crops:
    """Squares of one side. They may be turned and mirrored, and some may be recoloured."""

    def __init__(
        self,
        pictures: Sequence[np.ndarray],
        side: int,
        *,
        turned: bool = True,
        recoloured: bool = True,
    ) -> None:
        self.pictures = [picture for picture in pictures if min(picture.shape[:2]) >= side]
        if not self.pictures:
            raise PictureError(f"no training picture is at least {side} pixels each way")
        self.side, self.turned, self.recoloured = side, turned, recoloured
        self.cells = [self._weights(picture).cumsum() for picture in self.pictures]
        # The square root keeps one large picture from crowding out many small ones.
        self.shares = np.sqrt([cells[-1] for cells in self.cells]).cumsum()

    @staticmethod
    def _weights(picture: np.ndarray) -> np.ndarray:
        step = CELL // BLOCK
        return (
            np.minimum(block_detail(np.ascontiguousarray(picture), Workers())[::step, ::step], 8)
            + 0.2
        )

    def draw(self, random: np.random.Generator) -> np.ndarray:
        index = self.shares.searchsorted(random.random() * self.shares[-1])
        picture, cells = self.pictures[index], self.cells[index]
        cell = divmod(cells.searchsorted(random.random() * cells[-1]), -(-picture.shape[1] // CELL))
        corner = np.multiply(cell, CELL) + random.integers(CELL, size=2) - self.side // 2
        top, left = corner.clip(0, np.subtract(picture.shape[:2], self.side))
        crop = picture[top : top + self.side, left : left + self.side]
        if self.turned:
            crop = np.rot90(crop[:: random.choice([1, -1])], int(random.integers(4)))
        if self.recoloured and (kind := random.random()) < 0.2:
            crop = crop[..., [1, 1, 1] if kind < 0.1 else random.permutation(3)]
        return np.ascontiguousarray(crop)
