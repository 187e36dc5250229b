"""Reduce an original, enlarge it again, and compare."""

import time
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.degradation.wear import Wear
from foveate.errors import PictureError, naming, needing_torch
from foveate.evaluation.scores import SSIM_WINDOW, psnr, ssim, studio_luma
from foveate.image.compositing import on_white
from foveate.image.geometry import Rectangle
from foveate.image.layers import Layer, converted
from foveate.io.inputs import read_picture
from foveate.io.limits import Limits
from foveate.options import Options
from foveate.pipeline.stages import make_plan

Seed = int | list[int]


@dataclass(frozen=True)
class Pair:
    """Both are 8-bit RGB."""

    original: np.ndarray
    reduced: np.ndarray
    quantiser: float = 0

    @staticmethod
    def of(original: np.ndarray, degrader: Degrader | Wear, seed: Seed = 0) -> "Pair":
        """The original is cropped to a multiple of the scale."""
        scale = degrader.scale
        height, width = (side // scale * scale for side in original.shape[:2])
        if min(width, height) - 2 * scale < SSIM_WINDOW:
            raise PictureError(f"is too small to score at x{scale}")
        original = original[:height, :width]
        return Pair(original, *degrader.apply(original, np.random.default_rng(seed)))


@dataclass(frozen=True)
class Score:
    psnr: float
    ssim: float
    seconds: float
    dists: float | None = None


def read_original(path: Path, limits: Limits, most_pixels: int | None = None) -> np.ndarray:
    """As 8-bit RGB on white; only its middle, if it has more than `most_pixels`."""
    opaque = on_white(read_picture(path, limits, rgb=True).layer)
    width, height = opaque.size
    spare = max(1 - ((most_pixels or width * height) / (width * height)) ** 0.5, 0) / 2
    left, top = int(width * spare), int(height * spare)
    return converted(
        opaque.render(Rectangle(left, top, width - left, height - top), Workers()), np.uint8
    ).copy()


def make_pair(
    path: Path, degrader: Degrader | Wear, limits: Limits | None = None, seed: Seed = 0
) -> Pair:
    original = read_original(path, limits or Limits())
    with naming(path):
        return Pair.of(original, degrader, seed)


def unestimated(options: Options) -> Options:
    """The literature's protocol: the reduction is known to be clean and bicubic."""
    return replace(
        options, style="faithful", sharpness=0, denoise=0, deblock="table" if options.deblock else 0
    )


def enlarged(pair: Pair, options: Options) -> np.ndarray:
    return make_plan(Layer.of(pair.reduced), options, quantiser=pair.quantiser).render()


def luma_psnr(pair: Pair, result: np.ndarray) -> float:
    border = len(result) // len(pair.reduced)
    return psnr(studio_luma(result, border), studio_luma(pair.original, border))


def score_pair(pair: Pair, options: Options, *, with_dists: bool = False) -> dict[str, Score]:
    """Foveate as it is set, Foveate with no estimates, and Pillow's bicubic enlargement."""
    scale, size = len(pair.original) // len(pair.reduced), pair.original.shape[1::-1]
    methods: dict[str, Callable[[], np.ndarray]] = {
        "foveate": partial(enlarged, pair, options),
        "unestimated": partial(enlarged, pair, unestimated(options)),
        "bicubic": lambda: np.asarray(
            Image.fromarray(pair.reduced).resize(size, Image.Resampling.BICUBIC)
        ),
    }
    truth, scores = studio_luma(pair.original, scale), {}
    for name, enlarge in methods.items():
        start = time.perf_counter()
        result = enlarge()
        seconds, estimate = time.perf_counter() - start, studio_luma(result, scale)
        scores[name] = Score(psnr(estimate, truth), ssim(estimate, truth), seconds)
        if with_dists:
            with needing_torch("--dists"):
                from foveate.evaluation.dists import dists
            scores[name] = replace(scores[name], dists=dists(result, pair.original))
    return scores


def mean_scores(rows: list[dict[str, Score]]) -> dict[str, Score]:
    def mean(method: str) -> Score:
        columns = zip(*(astuple(row[method]) for row in rows), strict=True)
        return Score(*(fmean(column) for column in columns if None not in column))

    return {method: mean(method) for method in rows[0]}
