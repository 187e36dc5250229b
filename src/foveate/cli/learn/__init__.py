"""`foveate learn`."""

from pathlib import Path
from typing import Any

from click import Choice, FloatRange, IntRange, argument, get_current_context, group, option
from click.core import ParameterSource

from foveate.cli.console import print_path, say, showing_progress
from foveate.cli.learn.arguments import check_model_target, learning_flags, training_pictures
from foveate.cli.learn.estimator import classifier, estimator
from foveate.cli.learn.outlines import head, refiner
from foveate.cli.learn.subject import subject
from foveate.compute.workers import Workers, available_cores
from foveate.errors import OptionError, OutputError
from foveate.options import SOLVERS, TOLERANCES

MOST_UNROLLED_ATOMS = 512
_FOR_BOTH, _FOR_EXACT = {"scale", "atoms", "seed"}, {"patch", "overlap", "patches", "regions"}


@group(commands=[classifier, estimator, head, refiner, subject])
def learn() -> None:
    """Fit a model to your own pictures."""


@learn.command
@argument("folder")
@learning_flags
@option("-s", "--scale", type=IntRange(2, 8), metavar="N", help="[default: 2]")
@option("--solver", type=Choice(SOLVERS), default="unrolled", show_default=True)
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
    type=IntRange(16),
    metavar="N",
    help="A multiple of 16.  [default: the start's, or 48; exact: 1024]",
)
@option("--steps", type=IntRange(1, 128), metavar="N", help="[default: the start's, or 16]")
@option(
    "--appetite",
    "compute_budget",
    type=FloatRange(0.01, 100),
    metavar="N",
    help="The compute budget: more runs more steps.  [default: the start's, or 1]",
)
@option(
    "--exit",
    "exits",
    type=IntRange(0),
    multiple=True,
    metavar="N",
    help="A depth at which blocks may stop, by predicted gain instead of detail. Repeat it.",
)
@option(
    "--effort",
    type=Choice(list(TOLERANCES)),
    help="What it will be run at.  [default: any]",
)
@option(
    "--pace",
    "rate_scale",
    type=FloatRange(0.001, 10),
    metavar="N",
    help="Scales the learning rate; 1 suits a start from nothing.  [default: by the start]",
)
@option(
    "--teacher",
    metavar="MODEL.onnx",
    help="Imitate this upscaler on worn copies of the pictures. Needs --minutes.",
)
@option("--distil", is_flag=True, help="Imitate the starting model, which is quicker to learn.")
@option(
    "--general",
    is_flag=True,
    help="For all kinds of picture: vary them, and add drawings and patterns.",
)
@option("--device", default="cpu", show_default=True, metavar="cpu|cuda", help="Where to train.")
@option("--resume", is_flag=True, help="Continue a run that was stopped, from MODEL.checkpoint.")
@option(
    "--patch",
    type=int,
    metavar="N",
    help="Exact: its side, in pixels of the input enlarged twice.  [default: 5; odd scales: 6]",
)
@option("--overlap", type=int, metavar="N", help="Exact: of patches.  [default: the most]")
@option("--patches", type=int, metavar="N", help="Exact: for each dictionary.  [default: 100000]")
@option(
    "--regions/--no-regions",
    default=True,
    help="Exact: learn edge and saliency dictionaries beside the general one.  [default: regions]",
)
def upscaler(
    folder: str, out: Path, threads: int | None, overwrite: bool, solver: str, **settings: Any
) -> None:
    """Adapt the upscaler to pictures like the sharp originals in FOLDER."""
    exact = solver == "exact"
    flags = {flag.name: flag.opts[0] for flag in get_current_context().command.params}
    for name in [
        name for name in settings if name not in _FOR_BOTH and (name in _FOR_EXACT) != exact
    ]:
        if get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise OptionError(f"{flags[name]} does not go with --solver {solver}")
        del settings[name]
    check_model_target(out, overwrite)
    paths = training_pictures(folder)
    teach = _learn_exact if exact else _learn_unrolled
    teach(paths, out, overwrite, threads or available_cores(), **settings)
    print_path(out)


def _learn_exact(
    paths: list[Path], out: Path, overwrite: bool, threads: int, **settings: Any
) -> None:
    from foveate.models.dictionaries import Patching
    from foveate.models.file import write_model
    from foveate.training.dictionaries.learn import DictionaryConfig, learn_dictionaries

    given = {name: value for name, value in settings.items() if value is not None}
    patching = Patching.usual(
        given.pop("scale", 2), given.pop("patch", None), given.pop("overlap", None)
    )
    config = DictionaryConfig(patching, **given)
    with showing_progress("Learning") as progress:
        learnt = learn_dictionaries(paths, config, Workers(threads, progress))
    write_model(learnt.model, out, overwrite=overwrite)
    scores = {"bicubic": learnt.bicubic, "bundled": learnt.bundled, "learnt": learnt.learnt}
    listed = ", ".join(f"{score:.2f} dB {name}" for name, score in scores.items() if score)
    say(f"Learnt from {learnt.trained_on} pictures. On {learnt.held_out} held out: {listed}.")
    rival = "the bundled dictionaries" if learnt.bundled else "bicubic"
    gain = round(learnt.learnt - (learnt.bundled or learnt.bicubic), 2)
    say(
        f"That is a gain of {gain:.2f} dB over {rival}."
        if gain > 0
        else f"There is no gain over {rival}."
    )


def _learn_unrolled(
    paths: list[Path], out: Path, overwrite: bool, threads: int, resume: bool, **settings: Any
) -> None:
    if (settings["atoms"] or 0) > MOST_UNROLLED_ATOMS:
        raise OptionError(f"--atoms is at most {MOST_UNROLLED_ATOMS} for the unrolled solver")
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    from foveate.io.targets import check_not_an_input
    from foveate.models import save_model
    from foveate.training.restoration.learn import learn_from_teacher
    from foveate.training.upscaler.config import TrainingConfig
    from foveate.training.upscaler.learn import learn_upscaler

    config = TrainingConfig(**settings)
    check_not_an_input(out, [config.start, config.teacher])
    if resume and not (config.minutes and checkpoint.exists()):
        raise OptionError(f"--resume needs --minutes, and {checkpoint}")
    if config.minutes and checkpoint.exists() and not resume:
        raise OutputError(f"{checkpoint} is left from a stopped run; use --resume, or delete it")
    with showing_progress("Learning") as progress:
        learner = learn_from_teacher if config.teacher else learn_upscaler
        learnt = learner(paths, config, checkpoint, Workers(threads, progress))
    save_model(learnt.model, out, overwrite=overwrite)
    if config.minutes:
        checkpoint.unlink(missing_ok=True)
    scores = f"{learnt.before:.2f} dB before, {learnt.after:.2f} dB after"
    say(f"Learnt from {learnt.trained_on} pictures. On {learnt.held_out} held out: {scores}.")
    say(
        "Those are PSNRs against the teacher's results; judge the model by eye."
        if config.teacher
        else f"That is a gain of {learnt.after - learnt.before:.2f} dB."
        if learnt.gained
        else "There is no gain, but it has the shape that was asked for."
        if config.reshapes
        else "There is no gain on them, which imitating the starting model does not aim for."
        if config.distil
        else "There is no gain, so the model that it started from is written unchanged."
    )
