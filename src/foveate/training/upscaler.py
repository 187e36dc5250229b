"""Learning an upscaler from a user's pictures, and measuring whether that helped."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from time import monotonic

import numpy as np

from foveate.compute.workers import Workers
from foveate.errors import OptionError, PictureError, needing_torch
from foveate.evaluation.degrading import Degradation
from foveate.evaluation.protocol import Pair, enlarged, luma_psnr, unestimated
from foveate.models import BUNDLED_SCALES, UnrolledModel, bundled_model, load_model
from foveate.pipeline.options import Options
from foveate.training import refit
from foveate.training.crops import Crops
from foveate.training.examples import Examples
from foveate.training.pictures import general_pool, read_pictures

LEAST_GAIN = 0.01  # dB
MOST_HELD_OUT, HELD_OUT_SIDE = 8, 1200


@dataclass(frozen=True)
class Lesson:
    """What to learn, and how. With no `minutes`, the decoder is refitted and nothing else."""

    scale: int | None = None
    minutes: float = 0
    start: str | None = None  # a model file, "nothing", or None for the bundled model
    atoms: int | None = None
    steps: int | None = None
    general: bool = False  # for pictures of every kind, not for this kind alone
    device: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        Options(device=self.device)
        if (self.atoms or self.steps) and self.start != "nothing":
            raise OptionError("--atoms and --steps go with --start nothing")
        if not self.minutes and (self.start == "nothing" or self.device != "cpu"):
            raise OptionError("--start nothing and --device need --minutes")


@dataclass(frozen=True)
class Learnt:
    model: UnrolledModel  # the starting one again, if there was no gain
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
            from foveate.upscaling.coder import checked_device
        device = checked_device(lesson.device)
    random = np.random.default_rng(lesson.seed)
    model = first = _starting_model(lesson, random)
    pictures = read_pictures(paths, refit.SIDE * model.scale)
    if len(pictures) < 2:
        raise PictureError(
            f"learning needs at least two pictures of {refit.SIDE * model.scale} pixels each way"
        )
    order = random.permutation(len(pictures))
    held = min(max(len(pictures) // 5, 1), MOST_HELD_OUT)
    pairs = [Pair.of(_middle(pictures[i]), Degradation(model.scale)) for i in order[:held]]
    pool = [pictures[i] for i in order[held:]]
    run = hashlib.sha256(
        repr((lesson.general, lesson.seed, first.digest, paths)).encode()
    ).hexdigest()
    pool = general_pool(pool) if lesson.general else pool

    def examples(side: int, *, turned: bool) -> Examples:
        crops = Crops(pool, side * first.scale, turned=turned, recoloured=lesson.general)
        return Examples(crops, first.scale, 0.4 if lesson.general else 0.1)

    before = _score(first, pairs, workers)
    afresh = lesson.general or lesson.start == "nothing"
    if not (lesson.minutes and afresh):
        listener = workers.silent if lesson.minutes else workers
        model = refit.refit(model, examples(refit.SIDE, turned=lesson.general), random, listener)
    if lesson.minutes:
        side, batch = (64, 32) if device.type == "cuda" else (48, 4)
        seconds = max(60 * lesson.minutes - (monotonic() - began), 30 * lesson.minutes)
        schedule = descent.Schedule(seconds, batch, 1 if afresh else 0.5, lesson.seed)
        # With every weight free, a few pictures would be learnt by heart if they were not turned.
        model = descent.descend(
            model,
            examples(side, turned=True),
            schedule,
            device,
            descent.Checkpoint(checkpoint, run),
            workers,
        )
    origin = f"{len(pictures) - held} pictures from the folder {paths[0].resolve().parent.name!r}"
    model = replace(model, training="; before that, ".join(filter(None, [origin, first.training])))
    learnt = Learnt(model, len(pictures) - held, held, before, _score(model, pairs, workers))
    return learnt if learnt.gained else replace(learnt, model=first)


def _starting_model(lesson: Lesson, random: np.random.Generator) -> UnrolledModel:
    if lesson.start is None:
        if (lesson.scale or 2) not in BUNDLED_SCALES:
            raise OptionError("only x2, x3 and x4 are bundled; for another scale, give --start")
        return bundled_model(lesson.scale or 2)
    if lesson.start == "nothing":
        return untrained_model(lesson.scale or 2, lesson.atoms or 48, lesson.steps or 16, random)
    model = load_model(lesson.start)
    if lesson.scale in (None, model.scale):
        return model
    return replace(model, decoder=np.zeros((3 * (lesson.scale or 2) ** 2, model.atoms, 3, 3)))


def untrained_model(
    scale: int, atoms: int, steps: int, random: np.random.Generator
) -> UnrolledModel:
    """It enlarges by bicubic, and each step keeps half of the code before."""
    encoder = random.standard_normal((atoms, 3, 3, 3)) * np.array([2.8, 1.2, 1.2])[:, None, None]
    inhibition = random.normal(0, 0.1 / atoms**0.5, (steps, atoms, atoms, 3, 3))
    inhibition[..., 1, 1] += np.eye(atoms) / 2
    return UnrolledModel(
        encoder - encoder.mean((2, 3), keepdims=True),
        inhibition,
        np.zeros((steps + 1, atoms)),
        np.zeros((steps + 1, atoms, 3)),
        np.zeros((3 * scale**2, atoms, 3, 3)),
    )


def _middle(picture: np.ndarray) -> np.ndarray:
    top, left = (max(side - HELD_OUT_SIDE, 0) // 2 for side in picture.shape[:2])
    return picture[top : top + HELD_OUT_SIDE, left : left + HELD_OUT_SIDE]


def _score(model: UnrolledModel, pairs: list[Pair], workers: Workers) -> float:
    options = unestimated(Options(model=model, threads=workers.threads))
    return fmean(min(luma_psnr(pair, enlarged(pair, options)), 100) for pair in pairs)
