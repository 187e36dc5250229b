"""Reduce an original, enlarge it again, and compare."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from foveate.errors import PictureError, naming
from foveate.evaluation.scores import SSIM_WINDOW, luma, psnr, ssim
from foveate.layers import Layer, converted
from foveate.pictures.limits import Limits
from foveate.pictures.reading import open_picture
from foveate.pictures.writing import as_jpeg
from foveate.pipeline.options import Options
from foveate.pipeline.plan import make_plan
from foveate.pipeline.transparency import over_colour, split


@dataclass(frozen=True)
class Pair:
    """Both are 8-bit RGB."""

    original: np.ndarray
    reduced: np.ndarray
    quantiser: float = 0


@dataclass(frozen=True)
class Score:
    psnr: float
    ssim: float
    seconds: float


def make_pair(
    path: Path, scale: int, jpeg: int | None = None, limits: Limits | None = None
) -> Pair:
    """Crop to a multiple of the scale, reduce by Pillow's bicubic, and save as a JPEG if asked."""
    limits = limits or Limits()
    with naming(path):
        picture = open_picture(path, limits)
        if len(picture.sizes) > 1:
            raise PictureError(
                f"has {len(picture.sizes)} frames, and only still pictures are scored"
            )
        colour, alpha = split(next(picture.frames(rgb=True)).layer)
        width, height = (side // scale for side in colour.size)
        if (min(width, height) - 2) * scale < SSIM_WINDOW:
            raise PictureError(f"is too small to score at x{scale}")
    pixels = (over_colour(colour, alpha, (255, 255, 255)) if alpha else colour).whole()
    original = converted(pixels[: height * scale, : width * scale], np.uint8)
    reduced = np.asarray(
        Image.fromarray(original).resize((width, height), Image.Resampling.BICUBIC)
    )
    if jpeg is None:
        return Pair(original, reduced)
    saved = open_picture(as_jpeg(reduced, jpeg), limits)
    return Pair(original, next(saved.frames()).layer.whole(), saved.quantiser)


def score_pair(pair: Pair, options: Options) -> dict[str, Score]:
    """Foveate's score, and that of Pillow's bicubic enlargement."""
    scale, size = round(options.factor), pair.original.shape[1::-1]
    methods: dict[str, Callable[[], np.ndarray]] = {
        "foveate": lambda: make_plan(
            Layer.of(pair.reduced), options, quantiser=pair.quantiser
        ).render(),
        "bicubic": lambda: np.asarray(
            Image.fromarray(pair.reduced).resize(size, Image.Resampling.BICUBIC)
        ),
    }
    truth, scores = luma(pair.original, scale), {}
    for name, enlarge in methods.items():
        start = time.perf_counter()
        result = enlarge()
        seconds, estimate = time.perf_counter() - start, luma(result, scale)
        scores[name] = Score(psnr(estimate, truth), ssim(estimate, truth), seconds)
    return scores


def warm_up(options: Options) -> None:
    """Load the kernels and the model, so that the first picture's time is like the others'."""
    make_plan(Layer.of(np.zeros((8, 8, 3), np.uint8)), options).render()


def mean_scores(rows: list[dict[str, Score]]) -> dict[str, Score]:
    return {
        name: Score(
            *(
                fmean(getattr(row[name], part) for row in rows)
                for part in ("psnr", "ssim", "seconds")
            )
        )
        for name in rows[0]
    }
