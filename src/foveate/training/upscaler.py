"""Learning an upscaler from a user's pictures, and measuring whether that helped."""

import hashlib
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from statistics import fmean
from time import monotonic

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import OptionError, needing_torch
from foveate.evaluation.degrading import Degradation
from foveate.evaluation.protocol import Pair, enlarged, luma_psnr, unestimated
from foveate.models import BUNDLED_SCALES, UnrolledModel, bundled_model, read_model
from foveate.models.foresight import FEATURES, SKIPPED
from foveate.pipeline.options import TOLERANCES, Effort, Options
from foveate.training import refit
from foveate.training.crops import Crops
from foveate.training.examples import Examples
from foveate.training.pictures import general_pool, middle, read_to_learn_and_test
from foveate.training.shaping import untrained_model, with_atoms, with_steps

LEAST_GAIN = 0.01  # dB
HELD_OUT_SIDE = 1200
FORESEEN_PER_MINUTE, MOST_FORESEEN = 400, 4000  # examples


@dataclass(frozen=True)
class Lesson:
    """What to learn, and how. With no `minutes`, the decoder is refitted and nothing else."""

    scale: int | None = None
    minutes: float = 0
    start: str | None = None  # a model file, "nothing", or None for the bundled model
    atoms: int | None = None
    steps: int | None = None
    appetite: float | None = None
    exits: tuple[int, ...] = ()  # the depths, short of all steps, to foresee the gain of
    effort: Effort | None = None  # that the model is meant for; None for all of them
    pace: float | None = None  # of learning, as a share of the pace from nothing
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
        if not self.minutes and (self.reshapes or self.pace or self.device != "cpu"):
            raise OptionError(
                "--start nothing, --atoms, --steps, --appetite, --exit, --pace and --device "
                "need --minutes"
            )

    @property
    def reshapes(self) -> bool:
        return self.start == "nothing" or any((self.atoms, self.steps, self.appetite, self.exits))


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


def learn_upscaler(paths: list[Path], lesson: Lesson, checkpoint: Path, workers: Workers) -> Learnt:
    """The pictures are originals: the model learns to undo their reduction."""
    began = monotonic()
    if lesson.minutes:
        with needing_torch("--minutes"):
            from foveate.training import descent
            from foveate.training.foresight import with_foresight
            from foveate.upscaling.coder import checked_device
        device = checked_device(lesson.device)
    random = np.random.default_rng(lesson.seed)
    model = first = _starting_model(lesson, random)
    exits = _exits(lesson, model)
    pictures, held = read_to_learn_and_test(paths, refit.SIDE * model.scale)
    order = random.permutation(len(pictures))
    pairs = [
        Pair.of(middle(pictures[i], HELD_OUT_SIDE), Degradation(model.scale)) for i in order[:held]
    ]
    pool = [pictures[i] for i in order[held:]]
    aim = replace(lesson, minutes=1, device="cpu", start=first.digest)
    run = hashlib.sha256(repr((aim, paths)).encode()).hexdigest()
    pool = general_pool(pool) if lesson.general else pool

    def examples(side: int, *, turned: bool) -> Examples:
        crops = Crops(pool, side * first.scale, turned=turned, recoloured=lesson.general)
        tolerance = TOLERANCES[lesson.effort] if lesson.effort else None
        return Examples(crops, first.scale, 0.2 if lesson.general else 0.1, tolerance)

    before, steps = _score(first, pairs, lesson, workers), 0
    afresh = lesson.general or lesson.reshapes
    if not (lesson.minutes and afresh):
        listener = workers.silent if lesson.minutes else workers
        model = refit.refit(model, examples(refit.SIDE, turned=lesson.general), random, listener)
    if lesson.minutes:
        side, batch = (64, 32) if device.type == "cuda" else (48, 16 if lesson.minutes > 10 else 8)
        taught = examples(side, turned=False)  # the stock of examples turns them
        if lesson.distil:
            taught = replace(taught, teacher=_teacher(first))
        model = _reshaped(model, lesson, taught, random)
        if exits:
            count = min(ceil(FORESEEN_PER_MINUTE * lesson.minutes), MOST_FORESEEN)
            model = with_foresight(model, exits, taught, count, lesson.seed)
        seconds = max(60 * lesson.minutes - (monotonic() - began), 30 * lesson.minutes)
        alike = first.decoder.any() and model.settings() == first.settings()
        pace = 2 if lesson.distil else 1 if not alike else 0.35 if afresh else 0.5
        schedule = descent.Schedule(seconds, batch, lesson.pace or pace, lesson.seed)
        model, steps = descent.descend(
            model, taught, schedule, device, descent.Checkpoint(checkpoint, run), workers
        )
    origin = f"{len(pictures) - held} pictures from the folder {paths[0].resolve().parent.name!r}"
    origin += f", for {steps:,} steps" * bool(steps)
    model = replace(model, training="; before that, ".join(filter(None, [origin, first.training])))
    after = _score(model, pairs, lesson, workers)
    learnt = Learnt(model, len(pictures) - held, held, before, after)
    return learnt if learnt.gained or lesson.reshapes else replace(learnt, model=first)


def _starting_model(lesson: Lesson, random: np.random.Generator) -> UnrolledModel:
    if lesson.start is None:
        if (lesson.scale or 2) not in BUNDLED_SCALES:
            raise OptionError("only x2, x3 and x4 are bundled; for another scale, give --start")
        return bundled_model(lesson.scale or 2, lesson.effort or "balanced")
    if lesson.start == "nothing":
        return untrained_model(lesson.scale or 2, lesson.atoms or 48, lesson.steps or 16, random)
    model = read_model(lesson.start, UnrolledModel)
    if lesson.scale in (None, model.scale):
        return model
    decoder = np.zeros((3 * (lesson.scale or 2) ** 2, model.atoms, 3, 3))
    return replace(model, decoder=decoder, foresight=None)


def _exits(lesson: Lesson, start: UnrolledModel) -> tuple[int, ...]:
    if not lesson.exits:
        return ()
    steps, given = start.steps, sorted(set(lesson.exits))
    if given[0] < 0 or given[-1] >= steps or len(given) > FEATURES - 2:
        raise OptionError(f"--exit takes up to {FEATURES - 2} depths, from 0 to {steps - 1}")
    if not start.decoder.any() or lesson.steps or lesson.atoms:
        raise OptionError("--exit needs a model that is already trained, at this scale and shape")
    return SKIPPED, *given, steps


def _teacher(start: UnrolledModel) -> UnrolledModel:
    if not start.decoder.any():
        raise OptionError("--distil needs a trained model of the same scale to start from")
    return start


def _reshaped(
    model: UnrolledModel, lesson: Lesson, examples: Examples, random: np.random.Generator
) -> UnrolledModel:
    trials = [examples.draw(random) for _ in range(32 if lesson.atoms else 0)]
    model = with_atoms(model, lesson.atoms or model.atoms, trials, random)
    model = with_steps(model, lesson.steps or model.steps)
    return replace(model, appetite=np.array([lesson.appetite])) if lesson.appetite else model


def _score(model: UnrolledModel, pairs: list[Pair], lesson: Lesson, workers: Workers) -> float:
    effort = lesson.effort or "balanced"
    options = unestimated(Options(model=model, effort=effort, threads=workers.threads))
    return fmean(min(luma_psnr(pair, enlarged(pair, options)), 100) for pair in pairs)
