"""`foveate learn`."""

from pathlib import Path
from typing import Any

from click import Choice, FloatRange, IntRange, argument, group, option

from foveate.cli.console import print_path, say, showing_progress
from foveate.cli.learn_head import head
from foveate.cli.learning import check_model_target, learning_flags, training_pictures
from foveate.compute.workers import Workers, available_cores
from foveate.errors import OptionError, OutputError, needing_torch


@group(commands=[head])
def learn() -> None:
    """Fit a model to your own pictures."""


@learn.command
@argument("folder")
@learning_flags
@option("-s", "--scale", type=IntRange(2, 8), metavar="N", help="[default: 2]")
@option(
    "--minutes",
    type=FloatRange(0, 1e6),
    default=0,
    metavar="N",
    help="Train every weight for this long. Needs the train extra.",
)
@option(
    "--start", metavar="MODEL|nothing", help="What to start from.  [default: the bundled model]"
)
@option(
    "--atoms",
    type=IntRange(16, 512),
    metavar="N",
    help="A multiple of 16.  [default: the start's, or 48]",
)
@option("--steps", type=IntRange(1, 128), metavar="N", help="[default: the start's, or 16]")
@option(
    "--appetite",
    type=FloatRange(0.01, 100),
    metavar="N",
    help="How many steps detail calls for.  [default: the start's, or 1]",
)
@option(
    "--effort",
    type=Choice(["fast", "balanced", "best"]),
    help="What it will be run at.  [default: any]",
)
@option("--distil", is_flag=True, help="Imitate the starting model, which is quicker to learn.")
@option("--general", is_flag=True, help="For all kinds of picture: vary them, and add drawings.")
@option("--device", default="cpu", show_default=True, metavar="cpu|cuda", help="Where to train.")
@option("--resume", is_flag=True, help="Continue a run that was stopped, from MODEL.checkpoint.")
def upscaler(
    folder: str, out: Path, threads: int | None, overwrite: bool, resume: bool, **settings: Any
) -> None:
    """Adapt the upscaler to pictures like the sharp originals in FOLDER."""
    check_model_target(out, overwrite)
    paths, checkpoint = training_pictures(folder), out.with_name(f"{out.name}.checkpoint")
    from foveate.models import save_model
    from foveate.pipeline.targets import check_not_an_input
    from foveate.training.upscaler import Lesson, learn_upscaler

    lesson = Lesson(**settings)
    check_not_an_input(out, [lesson.start])
    if resume and not (lesson.minutes and checkpoint.exists()):
        raise OptionError(f"--resume needs --minutes, and {checkpoint}")
    if lesson.minutes and checkpoint.exists() and not resume:
        raise OutputError(f"{checkpoint} is left from a stopped run; use --resume, or delete it")
    with showing_progress("Learning") as progress:
        learnt = learn_upscaler(
            paths, lesson, checkpoint, Workers(threads or available_cores(), progress)
        )
    save_model(learnt.model, out, overwrite=overwrite)
    if lesson.minutes:
        checkpoint.unlink(missing_ok=True)
    scores = f"{learnt.before:.2f} dB before, {learnt.after:.2f} dB after"
    say(f"Learnt from {learnt.trained_on} pictures. On {learnt.held_out} held out: {scores}.")
    say(
        f"That is a gain of {learnt.after - learnt.before:.2f} dB."
        if learnt.gained
        else "There is no gain, but it has the shape that was asked for."
        if lesson.reshapes
        else "There is no gain, so the model that it started from is written unchanged."
    )
    print_path(out)


@learn.command
@argument("folder")
@learning_flags
@option(
    "--examples",
    type=IntRange(64),
    default=60_000,
    show_default=True,
    metavar="N",
    help="How many damaged pictures to make.",
)
@option(
    "--epochs",
    type=IntRange(1),
    default=3,
    show_default=True,
    metavar="N",
    help="Passes over them.",
)
def estimator(
    folder: str,
    out: Path,
    seed: int,
    threads: int | None,
    overwrite: bool,
    examples: int,
    epochs: int,
) -> None:
    """Rebuild the damage estimator from the originals in FOLDER. Needs the train extra."""
    check_model_target(out, overwrite)
    paths = training_pictures(folder)
    with needing_torch("learning an estimator"):
        from foveate.training.estimator import learn_estimator
    from foveate.models.file import write_arrays

    with showing_progress("Learning") as progress:
        workers = Workers(threads or available_cores(), progress)
        arrays = learn_estimator(
            paths, examples=examples, epochs=epochs, seed=seed, workers=workers
        )
    settings = {"examples": examples, "epochs": epochs, "seed": seed}
    write_arrays(
        out,
        "estimator",
        arrays,
        settings,
        f"pictures from the folder {Path(folder).resolve().name!r}",
        overwrite=overwrite,
    )
    print_path(out)
