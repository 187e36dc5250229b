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
from foveate.models import BUNDLED_SCALES, UnrolledModel, bundled_model, read_model
from foveate.models.exit_predictor import FEATURES, SKIPPED
from foveate.models.file import model_digest
from foveate.options import TOLERANCES, Effort, Options
from foveate.training.crops import Crops
from foveate.training.pictures import general_pool, middle, read_to_learn_and_test
from foveate.training.upscaler import refit
from foveate.training.upscaler.examples import Examples
from foveate.training.upscaler.shaping import untrained_model, with_atoms, with_steps

LEAST_GAIN = 0.01  # dB
HELD_OUT_SIDE = 1200
EXIT_EXAMPLES_PER_MINUTE, MOST_EXIT_EXAMPLES = 400, 4000  # examples


@dataclass(frozen=True)
class TrainingConfig:
    """What to learn, and how. With no `minutes`, the decoder is refitted and nothing else."""

    scale: int | None = None
    minutes: float = 0
    start: str | None = None  # a model file, "nothing", or None for the bundled model
    atoms: int | None = None
    steps: int | None = None
    compute_budget: float | None = None
    exits: tuple[int, ...] = ()  # the depths, short of all steps, to predict_errors the gain of
    effort: Effort | None = None  # that the model is meant for; None for all of them
    rate_scale: float | None = None  # of learning, as a share of the rate_scale from nothing
    distil: bool = False  # learn the starting model's results, rather than the originals
    general: bool = False  # for pictures of every kind, not for this kind alone
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        Options(device=self.device, effort=self.effort or "balanced")
        if self.atoms and self.atoms % 16:
            raise OptionError(f"--atoms must be a multiple of 16, not {self.atoms}")
        if self.distil and not (self.atoms or self.steps):
            raise OptionError("--distil makes a smaller model, so it needs --atoms or --steps")
        if not self.minutes and (self.reshapes or self.rate_scale or self.device != "cpu"):
            raise OptionError(
                "--start nothing, --atoms, --steps, --appetite, --exit, --pace and --device "
                "need --minutes"
            )

    @property
    def reshapes(self) -> bool:
        return self.start == "nothing" or any(
            (self.atoms, self.steps, self.compute_budget, self.exits)
        )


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
    model = first = _starting_model(config, random)
    exits = _exits(config, model)
    pictures, held = read_to_learn_and_test(paths, refit.SIDE * model.scale)
    order = random.permutation(len(pictures))
    pairs = [
        Pair.of(middle(pictures[i], HELD_OUT_SIDE), Degrader(model.scale)) for i in order[:held]
    ]
    pool = [pictures[i] for i in order[held:]]
    aim = replace(config, minutes=1, device="cpu", start=model_digest(first))
    run = hashlib.sha256(repr((aim, paths)).encode()).hexdigest()
    pool = general_pool(pool) if config.general else pool

    def examples(side: int, *, turned: bool) -> Examples:
        crops = Crops(pool, side * first.scale, turned=turned, recoloured=config.general)
        tolerance = TOLERANCES[config.effort] if config.effort else None
        return Examples(crops, first.scale, 0.2 if config.general else 0.1, tolerance)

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
        schedule = descent.Schedule(seconds, batch, config.rate_scale or rate_scale, config.seed)
        model, steps = descent.descend(
            model, training_examples, schedule, device, descent.Checkpoint(checkpoint, run), workers
        )
    origin = f"{len(pictures) - held} pictures from the folder {paths[0].resolve().parent.name!r}"
    origin += f", for {steps:,} steps" * bool(steps)
    model = replace(model, training="; before that, ".join(filter(None, [origin, first.training])))
    after = _score(model, pairs, config, workers)
    learnt = Learnt(model, len(pictures) - held, held, before, after)
    return learnt if learnt.gained or config.reshapes else replace(learnt, model=first)


def _starting_model(config: TrainingConfig, random: np.random.Generator) -> UnrolledModel:
    if config.start is None:
        if (config.scale or 2) not in BUNDLED_SCALES:
            raise OptionError("only x2, x3 and x4 are bundled; for another scale, give --start")
        return bundled_model(config.scale or 2, config.effort or "balanced")
    if config.start == "nothing":
        return untrained_model(config.scale or 2, config.atoms or 48, config.steps or 16, random)
    model = read_model(config.start, UnrolledModel)
    if config.scale in (None, model.scale):
        return model
    decoder = np.zeros((3 * (config.scale or 2) ** 2, model.atoms, 3, 3))
    return replace(model, decoder=decoder, exit_predictor=None)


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
