"""Distilling a teacher, and measuring how near to it the student has come."""

from dataclasses import replace
from math import ceil
from pathlib import Path
from statistics import fmean

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.parameters import Degradation
from foveate.degradation.wear import Wear
from foveate.errors import OptionError, needing_torch
from foveate.evaluation.protocol import Pair, enlarged, luma_psnr
from foveate.image.layers import Layer
from foveate.models import UnrolledModel
from foveate.options import Options
from foveate.pipeline.resolve import resolve
from foveate.training.crops import Crops
from foveate.training.pictures import general_pool, middle, read_to_learn_and_test
from foveate.training.restoration.examples import SIDE, SLACK, WornExamples
from foveate.training.upscaler.config import TrainingConfig, starting_model
from foveate.training.upscaler.learn import Learnt, run_name, with_origin

BATCH, RATE_SCALE, HELD_OUT_SIDE = 6, 0.65, 512
EXIT_EXAMPLES_PER_MINUTE, MOST_EXIT_EXAMPLES = 200, 2000


def learn_from_teacher(
    paths: list[Path], config: TrainingConfig, checkpoint: Path, workers: Workers
) -> Learnt:
    """Its scores are PSNRs against the teacher's results, on worn pictures that were held out."""
    with needing_torch("--teacher"):
        from foveate.training.restoration.loss import PerceptualLoss
        from foveate.training.upscaler import descent
        from foveate.training.upscaler.exits import with_exit_predictor
        from foveate.upscalers.lista.module import checked_device
    device, random = checked_device(config.device), np.random.default_rng(config.seed)
    (teacher,) = (
        resolve(Options(model=config.teacher, effort="best")).upscalers("faithful").passes(1)
    )
    if not 2 <= (scale := teacher.scale) <= 8 or config.scale not in (None, scale):
        raise OptionError(f"the teacher's scale is {scale}; it must be the model's, from 2 to 8")
    first = starting_model(replace(config, scale=scale), random, style="crisp")
    first = replace(first, response=0 * first.response)  # it is never told of the degradation
    pictures, held = read_to_learn_and_test(paths, (SIDE + SLACK) * scale)
    shuffled = [pictures[index] for index in random.permutation(len(pictures))]
    pool = general_pool(shuffled[held:]) if config.general else shuffled[held:]
    examples = WornExamples(
        Crops(pool, (SIDE + SLACK) * scale), Crops(pool, SIDE), teacher, first.steps
    )
    worn = [
        Pair.of(middle(picture, HELD_OUT_SIDE), Wear(scale, 0.6), seed).reduced
        for seed, picture in enumerate(shuffled[:held])
    ]
    pairs = [Pair(teacher.enlarge(Layer.of(x), Degradation()).whole(), x) for x in worn]

    def score(model: UnrolledModel) -> float:
        options = Options(model=model, effort="best", threads=workers.threads)
        return fmean(luma_psnr(pair, enlarged(pair, options)) for pair in pairs)

    schedule = descent.Schedule(
        60 * config.minutes, BATCH, config.rate_scale or RATE_SCALE, config.seed
    )
    run = descent.Checkpoint(checkpoint, run_name(config, first, paths))
    model, steps = descent.descend(
        first, examples, schedule, device, run, workers, PerceptualLoss(device)
    )
    if model.steps >= 4:
        count = min(ceil(EXIT_EXAMPLES_PER_MINUTE * config.minutes), MOST_EXIT_EXAMPLES)
        exits = tuple(
            model.steps >> halvings for halvings in (3, 2, 1, 0) if model.steps >> halvings
        )
        model = with_exit_predictor(model, exits, examples, count, config.seed)
    if config.compute_budget:
        model = replace(model, compute_budget=np.array([config.compute_budget]))
    source = f"taught by {Path(config.teacher or '').name!r} on "
    model = with_origin(model, first, len(pictures) - held, paths, steps, source)
    return Learnt(model, len(pictures) - held, held, score(first), score(model))
