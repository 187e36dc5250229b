"""An object over a background, as a camera and a JPEG encoder would record it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from foveate.errors import PictureError
from foveate.image.resampling import blurred
from foveate.training.composites import foregrounds
from foveate.training.composites.backgrounds import scenery, studio, widest_margin
from foveate.training.masked import masked_pictures, read_cut_out

CLIP_ART, SHAPES = 0.35, 0.1  # shares of the objects; the rest are cut from photographs
HAIRY, WIRED, STUDIO = 0.5, 0.2, 0.2
LEAST_MARGIN, TRIES = 0.22, 30  # a picture lends its scenery if this share of a side is free


@dataclass(frozen=True)
class Composites:
    pictures: Sequence[Path]
    masks: Path  # the folder of theirs
    cut_outs: Sequence[Path]  # pictures with transparency, such as clip art

    def draw(self, size: tuple[int, int], random: np.random.Generator) -> np.ndarray:
        """uint8 [height, width, 4]: RGB, and the true alpha."""
        front = np.asarray(self._foreground(size, random).convert("RGBa"), np.float32)
        if random.random() < 0.3:  # a part of the subject is out of focus
            blend = foregrounds.smooth_noise(size, 3, random).clip(0, 1)[..., None]
            front += blend * (blurred(front, random.uniform(0.6, 2.5)) - front)
        alpha = front[..., 3:] / 255
        if random.random() < STUDIO:
            back = studio(alpha[..., 0], random)
        else:
            back = scenery(self._photo(random, margin=LEAST_MARGIN), size, random)
            back = blurred(back, random.uniform(0.5, 4)) if random.random() < 0.3 else back
        if random.random() < 0.4:  # one light falls on both, so their colours are alike
            mean = front[::4, ::4, :3].sum((0, 1)) / (alpha[::4, ::4].sum() + 1)
            back += random.uniform(0.2, 0.8) * (mean - back[::4, ::4].mean((0, 1)))
        front[..., :3] += (1 - alpha) * back.clip(0, 255)
        return recorded(front, random)

    def photo(self, random: np.random.Generator) -> np.ndarray:
        """Any of the pictures, with its mask."""
        for index in random.permutation(len(self.pictures)):
            for pair in masked_pictures([self.pictures[index]], self.masks):
                return pair
        raise PictureError("none of the pictures can be read")

    def _photo(self, random: np.random.Generator, margin: float) -> np.ndarray:
        for _ in range(TRIES):
            pair = self.photo(random)
            if widest_margin(pair[..., 3] > 127)[0].min() > margin:
                return pair
        return pair * np.array([1, 1, 1, 0], np.uint8)

    def _foreground(self, size: tuple[int, int], random: np.random.Generator) -> Image.Image:
        pair, kind = self.photo(random), random.random()
        texture, from_photo = Image.fromarray(pair[..., :3]), False
        if kind < SHAPES:
            image = foregrounds.shapes(texture.resize(size), random)
        elif kind < SHAPES + CLIP_ART and self.cut_outs:
            image = read_cut_out(self.cut_outs[int(random.integers(len(self.cut_outs)))])
            image = image.rotate(random.normal(0, 12), Image.Resampling.BICUBIC, expand=True)
            image = image.resize(_fitted(image.size, size, random), Image.Resampling.LANCZOS)
            image = foregrounds.shaded(image, texture, random) if random.random() < 0.6 else image
        else:
            box = Image.fromarray(pair[..., 3]).getbbox() or (0, 0, *texture.size)
            pair = np.pad(pair[box[1] : box[3], box[0] : box[2]], ((3, 3), (3, 3), (0, 0)))
            fitted = _fitted((pair.shape[1], pair.shape[0]), size, random)
            image, from_photo = foregrounds.from_photo(pair, fitted, random), True
        placed = Image.new("RGBA", size)
        corner = np.subtract(size, image.size) * random.normal(0.5, 0.3, 2)
        placed.paste(image, tuple(corner.astype(int)))
        if random.random() < HAIRY * (1 if from_photo else 0.15):
            return foregrounds.with_hair(placed, random)
        return foregrounds.with_wires(placed, random) if random.random() < WIRED else placed


def recorded(pair: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Float32 RGB and alpha in 0..255, as uint8. Only the lens's blur touches alpha."""
    if random.random() < 0.5:
        pair = blurred(pair, random.uniform(0.3, 1))
    picture = pair[..., :3]
    if random.random() < 0.3:
        picture += random.uniform(0.2, 1) * (picture - blurred(picture, random.uniform(0.7, 2)))
    if random.random() < 0.06:
        picture[:] = picture.mean(2, keepdims=True)
    if random.random() < 0.5:
        shape = (*picture.shape[:2], random.choice([1, 3]))
        picture += random.exponential(2.5) * random.standard_normal(shape, np.float32)
    levels = (pair + 0.5).clip(0, 255).astype(np.uint8)
    if random.random() < 0.7:
        quality, file = int(97 - 60 * random.random() ** 2), io.BytesIO()
        Image.fromarray(levels[..., :3]).save(file, "JPEG", quality=quality)
        levels[..., :3] = Image.open(file)
    return levels


def _fitted(
    own: tuple[int, int], frame: tuple[int, int], random: np.random.Generator
) -> tuple[int, int]:
    width, height = np.multiply(own, min(np.divide(frame, own)) * random.uniform(0.55, 1))
    return max(int(width), 2), max(int(height), 2)
