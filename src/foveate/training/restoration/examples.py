"""Worn pictures, each with the teacher's result and the original."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

from foveate.degradation.parameters import Degradation
from foveate.degradation.synthesis import Degrader
from foveate.degradation.wear import Wear
from foveate.image.colour import luma_of
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import blurred, resize
from foveate.training.crops import Crops
from foveate.training.upscaler.examples import Example
from foveate.upscalers.lista.depth import BLOCK
from foveate.upscalers.protocol import Upscaler

SIDE, SLACK = 48, 8  # of an input; and what is cut from around it, so that JPEG blocks lie anywhere
UNWORN_SHARE, FADED_SHARE, HARSH_SHARE = 0.1, 0.15, 0.1
TONE_SIGMA = 2.5  # input pixels


@dataclass(frozen=True)
class WornExamples:
    """An example's `original` has six channels: the teacher's result, and then the true one."""

    originals: Crops  # of (SIDE + SLACK) times the scale
    unworn: Crops  # of SIDE: pictures as they are, of which no larger original exists
    teacher: Upscaler
    steps: int  # of the student

    def draw(self, random: np.random.Generator) -> Example:
        small, original = (
            (self.unworn.draw(random), None)
            if random.random() < UNWORN_SHARE
            else self._worn(random)
        )
        taught = self.teacher.enlarge(Layer.of(small), Degradation()).whole()
        truth = resize(small, Size.of(taught)) if original is None else original
        taught = _with_tones_of(truth, taught, self.teacher.scale)
        targets = np.dstack([taught, taught if original is None else original])
        depth = self._depth(taught, random)
        return Example(converted(small, np.float32), targets, Degradation(), 0, depth)

    def _worn(self, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        original, scale = self.originals.draw(random), self.teacher.scale
        if random.random() < FADED_SHARE:
            contrast = random.uniform(0.4, 1)
            original = (original * contrast + random.uniform(0, 255 * (1 - contrast))).astype(
                np.uint8
            )
        wear: Wear | Degrader = Wear(scale, random.random() ** 1.4)  # most real wear is mild
        if random.random() < HARSH_SHARE:  # noisier or more jagged than any wear
            wear = Degrader(
                scale,
                reduction=str(random.choice(["nearest", "bicubic"])),
                noise=random.uniform(0, 30) * (random.random() < 0.7),
                codec="JPEG" if random.random() < 0.5 else None,
                quality=int(random.integers(70, 98)),
            )
        small = wear.apply(original, random)[0]
        if (original[..., 0] == original[..., 2]).all() and random.random() < 0.7:
            small = np.asarray(Image.fromarray(small).convert("L").convert("RGB"))
        top, left = random.integers(SLACK + 1, size=2)
        large = original[scale * top :, scale * left :][: scale * SIDE, : scale * SIDE]
        return np.ascontiguousarray(small[top : top + SIDE, left : left + SIDE]), large

    def _depth(self, taught: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """In half of the examples, blocks stop early where the teacher's result is smooth."""
        luma, pitch = 255 * luma_of(taught)[..., 0], BLOCK * self.teacher.scale
        energy = uniform_filter(np.square(luma - uniform_filter(luma, 5)), 2 * pitch)
        detail = np.sqrt(energy[pitch // 2 :: pitch, pitch // 2 :: pitch].clip(0))
        smooth = 1.4 * random.lognormal(0, 0.8) * (random.random() < 0.5)
        halvings = (detail < 1.5 * smooth).astype(np.int32) + (detail < 0.5 * smooth)
        halvings += detail < 0.25 * smooth
        return self.steps >> halvings


def _with_tones_of(truth: np.ndarray, taught: np.ndarray, scale: int) -> np.ndarray:
    """Teachers shift brightness and colour by a few levels, which the student must not learn."""
    shift = resize(truth - taught.astype(np.float32), Size(SIDE, SIDE))
    shift = resize(blurred(shift, TONE_SIGMA), Size(SIDE, SIDE).times(scale))
    return (taught + shift).round().clip(0, 255).astype(np.uint8)
