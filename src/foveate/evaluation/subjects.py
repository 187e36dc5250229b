"""Find the subject of a picture, and compare that with its true mask or matte."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from foveate.errors import NoSubjectError, naming
from foveate.evaluation.masks import MaskScore
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BILINEAR, resized
from foveate.io.inputs import read_still
from foveate.io.limits import Limits
from foveate.io.masks.reading import read_mask, read_true_mask
from foveate.pipeline.mask_folders import mask_for, with_masks_for
from foveate.pipeline.resolve import ResolvedOptions
from foveate.pipeline.stages import make_plan


def read_truth(path: Path, size: Size, limits: Limits) -> np.ndarray:
    """float32 [height, width] in 0..1."""
    return _alpha(read_true_mask(path, size, limits), size)


def _alpha(mask: Layer, size: Size) -> np.ndarray:
    return converted(resized(mask, size, BILINEAR).whole()[..., 0], np.float32)


def _as_matte(options: ResolvedOptions) -> ResolvedOptions:
    subject = options.subject or ("auto" if options.trimap is None else None)
    return replace(options, task="matte", background="transparent", subject=subject)


def score_subject(path: Path, truths: Path, options: ResolvedOptions) -> tuple[MaskScore, float]:
    """And the seconds that finding it took. A mask in `options` is scored as it is."""
    with naming(path):
        given, options = read_still(path, options.limits), with_masks_for(path, options)
        size = given.layer.size
        truth = read_truth(
            mask_for(path, truths) if truths.is_dir() else truths, size, options.limits
        )
        start = time.perf_counter()
        try:
            if options.mask is not None:
                alpha = _alpha(read_mask(options.mask, size, options.limits).layer, size)
            else:
                plan = make_plan(given.layer, _as_matte(options), profile=given.profile)
                alpha = converted(plan.render()[..., 0], np.float32)
        except NoSubjectError:
            alpha = np.zeros_like(truth)
        seconds = time.perf_counter() - start
    return MaskScore.of(alpha, truth), seconds
