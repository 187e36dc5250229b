"""Learning an upscaler from a user's pictures, and measuring whether that helped."""

import hashlib
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from statistics import fmean
from time import monotonic

import numpy as np

from foveate.compute.workers import Workers
from foveate.degradation.synthesis import Degrader
from foveate.errors import OptionError, needing_torch
from foveate.evaluation.protocol import Pair, enlarged, luma_psnr, unestimated
from foveate.models import UnrolledModel
from foveate.models.exit_predictor import FEATURES, SKIPPED
from foveate.models.file import model_digest
from foveate.options import TOLERANCES, Options
from foveate.training.crops import Crops
from foveate.training.pictures import general_pool, middle, read_to_learn_and_test
from foveate.training.upscaler import refit
from foveate.training.upscaler.config import TrainingConfig, starting_model
from foveate.training.upscaler.examples import Examples
from foveate.training.upscaler.shaping import with_atoms, with_steps

LEAST_GAIN = 0.01  # dB
HELD_OUT_SIDE = 1200
EXIT_EXAMPLES_PER_MINUTE, MOST_EXIT_EXAMPLES = 400, 4000


@dataclass(frozen=True)
class Learnt:
    model: UnrolledModel  # the starting one again, if there was no gain and no new shape
    trained_on: int
    held_out: int
    before: float  # mean PSNR on the pictures held out
    after: float

    @property
    def gained(self) -> bool:
        return self.after - self.before >= LEAST_GAIN


def learn_upscaler(
    paths: list[Path], config: TrainingConfig, checkpoint: Path, workers: Workers
) -> Learnt:
    """The pictures are originals: the model learns to undo their reduction."""
    began = monotonic()
    if config.minutes:
        with needing_torch("--minutes"):
            from foveate.training.upscaler import descent
            from foveate.training.upscaler.exits import with_exit_predictor
            from foveate.upscalers.lista.module import checked_device
        device = checked_device(config.device)
    random = np.random.default_rng(config.seed)
    model = first = starting_model(config, random)
    exits = _exits(config, model)
    pictures, held = read_to_learn_and_test(paths, refit.SIDE * model.scale)
    order = random.permutation(len(pictures))
    pairs = [
        Pair.of(middle(pictures[i], HELD_OUT_SIDE), Degrader(model.scale)) for i in order[:held]
    ]
    pool = [pictures[i] for i in order[held:]]
    pool = general_pool(pool) if config.general else pool

    def examples(side: int, *, turned: bool) -> Examples:
        crops = Crops(pool, side * first.scale, turned=turned, recoloured=config.general)
        tolerance = TOLERANCES[config.effort] if config.effort else None
        if not config.general:
            return Examples(crops, first.scale, 0.1, tolerance)
        graphics = 0.4 if config.distil and not config.reshapes else 0.1
        return Examples(crops, first.scale, 0.2, tolerance, graphics_share=graphics)

    before, steps = _score(first, pairs, config, workers), 0
    afresh = config.general or config.reshapes
    if not (config.minutes and afresh):
        listener = workers.silent if config.minutes else workers
        model = refit.refit(model, examples(refit.SIDE, turned=config.general), random, listener)
    if config.minutes:
        side, batch = (64, 32) if device.type == "cuda" else (48, 16 if config.minutes > 10 else 8)
        training_examples = examples(side, turned=False)  # the buffer of examples turns them
        if config.distil:
            training_examples = replace(training_examples, teacher=_teacher(first))
        model = _reshaped(model, config, training_examples, random)
        if exits:
            count = min(ceil(EXIT_EXAMPLES_PER_MINUTE * config.minutes), MOST_EXIT_EXAMPLES)
            model = with_exit_predictor(model, exits, training_examples, count, config.seed)
        seconds = max(60 * config.minutes - (monotonic() - began), 30 * config.minutes)
        alike = first.decoder.any() and model.settings() == first.settings()
        rate_scale = 2 if config.distil else 1 if not alike else 0.35 if afresh else 0.5
        reuse = 3 if config.distil and first.atoms > model.atoms else 1
        schedule = descent.Schedule(
            seconds, batch, config.rate_scale or rate_scale, config.seed, reuse
        )
        model, steps = descent.descend(
            model,
            training_examples,
            schedule,
            device,
            descent.Checkpoint(checkpoint, run_name(config, first, paths)),
            workers,
        )
    model = with_origin(model, first, len(pictures) - held, paths, steps)
    after = _score(model, pairs, config, workers)
    learnt = Learnt(model, len(pictures) - held, held, before, after)
    return (
        learnt
        if learnt.gained or config.reshapes or config.distil
        else replace(learnt, model=first)
    )


def run_name(config: TrainingConfig, first: UnrolledModel, paths: list[Path]) -> str:
    """Equal for runs that may resume each other's checkpoints."""
    aim = vars(config) | {"minutes": None, "device": None, "start": model_digest(first)}
    return hashlib.sha256(repr((aim, paths)).encode()).hexdigest()


def with_origin(
    model: UnrolledModel,
    first: UnrolledModel,
    count: int,
    paths: list[Path],
    steps: int,
    how: str = "",
) -> UnrolledModel:
    origin = f"{how}{count} pictures from the folder {paths[0].resolve().parent.name!r}"
    origin += f", for {steps:,} steps" * bool(steps)
    return replace(model, training="; before that, ".join(filter(None, [origin, first.training])))


def _exits(config: TrainingConfig, start: UnrolledModel) -> tuple[int, ...]:
    if not config.exits:
        return ()
    steps, given = start.steps, sorted(set(config.exits))
    if given[0] < 0 or given[-1] >= steps or len(given) > FEATURES - 2:
        raise OptionError(f"--exit takes up to {FEATURES - 2} depths, from 0 to {steps - 1}")
    if not start.decoder.any() or config.steps or config.atoms:
        raise OptionError("--exit needs a model that is already trained, at this scale and shape")
    return SKIPPED, *given, steps


def _teacher(start: UnrolledModel) -> UnrolledModel:
    if not start.decoder.any():
        raise OptionError("--distil needs a trained model of the same scale to start from")
    return start


def _reshaped(
    model: UnrolledModel, config: TrainingConfig, examples: Examples, random: np.random.Generator
) -> UnrolledModel:
    trials = [examples.draw(random) for _ in range(32 if config.atoms else 0)]
    model = with_atoms(model, config.atoms or model.atoms, trials, random)
    model = with_steps(model, config.steps or model.steps)
    return (
        replace(model, compute_budget=np.array([config.compute_budget]))
        if config.compute_budget
        else model
    )


def _score(
    model: UnrolledModel, pairs: list[Pair], config: TrainingConfig, workers: Workers
) -> float:
    effort = config.effort or "balanced"
    options = unestimated(Options(model=model, effort=effort, threads=workers.threads))
    return fmean(min(luma_psnr(pair, enlarged(pair, options)), 100) for pair in pairs)
