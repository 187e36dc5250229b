"""Sun et al.: does the grouped lasso beat voting, does matting help, and should one code again?"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from foveate.compute.workers import Workers
from foveate.evaluation.masks import iou
from foveate.evaluation.protocol import Pair
from foveate.evaluation.scores import psnr, studio_luma
from foveate.image.colour import luma_of
from foveate.image.geometry import Size
from foveate.image.layers import Layer, converted
from foveate.image.resampling import BICUBIC, resize, resized
from foveate.image.segments import segments
from foveate.models.classes import ANIMALS, PATCHING, ClassModel
from foveate.models.dictionaries import bundled_dictionaries
from foveate.segmentation.exact import SHARP_SIDE, TUNINGS, features_of, grouped_codes, separate
from foveate.training.classes.exact import learn_exact_class, reduced_example
from foveate.upscalers.scsr.patches import Patches
from foveate.upscalers.scsr.projection import back_projected
from foveate.upscalers.scsr.solver import restored
from reproduction.classes import example, split

SCALE = PATCHING.scale
Table = dict[str, dict[str, list[float]]]  # by row and class, a score for each picture


def run(data: Path, workers: Workers) -> None:
    """figure and ground in x3 reductions by mean IoU, and the object's restoration in dB"""
    separation: Table = defaultdict(lambda: defaultdict(list))
    restoration: Table = defaultdict(lambda: defaultdict(list))
    for name in ANIMALS:
        training, tests = split(data, name)
        model = learn_exact_class(map(example, training), name, workers=workers)
        for path in tests:
            pair, _ = reduced_example(example(path))
            height, width = pair.original.shape[:2]
            truth = example(path).within(SHARP_SIDE).mask[:height, :width]
            for row, alpha in _separations(pair, model, workers).items():
                separation[row][name].append(iou(resize(alpha, Size(width, height)), truth))
            inside = truth[SCALE:-SCALE, SCALE:-SCALE] > 0.5
            for row, result in _restorations(pair, model, workers).items():
                lumas = (studio_luma(picture, SCALE)[inside] for picture in (result, pair.original))
                restoration[row][name].append(psnr(*lumas))
    _print(separation, decimals=3)
    _print(restoration, decimals=2)


def _separations(pair: Pair, model: ClassModel, workers: Workers) -> dict[str, np.ndarray]:
    alphas = {}
    for method, rule in TUNINGS:
        found = separate(pair.reduced, [model], method=method, rule=rule, workers=workers)
        alphas[f"{method}, by {rule}"] = found.figure.astype(np.float32)
        alphas[f"{method}, by {rule}, matted"] = found.probability
    return alphas


def _restorations(pair: Pair, model: ClassModel, workers: Workers) -> dict[str, np.ndarray]:
    source, parts = Layer.of(pair.reduced), model.dictionaries
    plain = resized(source, source.size.times(SCALE), BICUBIC).whole()
    coded = {
        "coded again, in the object's dictionary": parts.figure,
        "coded again, in the background's": parts.ground,
        "coded again, in the general one": bundled_dictionaries(SCALE).general_only(),
    }
    return {
        "bicubic": plain,
        "from the grouped codes": _from_grouped_codes(pair.reduced, plain, model, workers),
    } | {row: restored(source, dictionary).whole() for row, dictionary in coded.items()}


def _from_grouped_codes(
    picture: np.ndarray, plain: np.ndarray, model: ClassModel, workers: Workers
) -> np.ndarray:
    """What `restored` does, with the codes that separated the picture in place of a lasso's."""
    tuning, parts = TUNINGS["grouped", "coefficients"], model.dictionaries
    labels = segments(picture, coarseness=tuning.coarseness)
    solution = grouped_codes(features_of(picture), labels, model.sides, tuning.penalty)
    high = solution.codes(0) @ parts.figure.high[0] + solution.codes(1) @ parts.ground.high[0]
    directions, small = high.reshape(*labels.shape, -1), Layer.of(luma_of(picture))
    alike = np.ones(labels.shape, np.float32)
    estimate = Patches(small, PATCHING).synthesised(
        lambda rows: (directions[rows], alike[rows]), parts.figure.contrast, workers
    )
    detail = back_projected(Layer.of(estimate), small).whole() - luma_of(plain)
    return converted((converted(plain, np.float32) + detail).clip(0, 1), np.uint8)


def _print(table: Table, decimals: int) -> None:
    print(f"| | {' | '.join(ANIMALS)} | mean |\n|{' --- |' * (len(ANIMALS) + 2)}")
    for row, scores in table.items():
        means = [np.mean(scores[name]) for name in ANIMALS]
        cells = " | ".join(f"{mean:.{decimals}f}" for mean in (*means, np.mean(means)))
        print(f"| {row} | {cells} |")
    print()
