"""`foveate learn head` and `foveate learn refiner`, which learn from pictures and their masks."""

from pathlib import Path
from typing import Any

from click import IntRange, argument, command, option

from foveate.cli.console import print_path, say, showing_progress
from foveate.cli.flags import with_flags
from foveate.cli.learn.arguments import check_model_target, learning_flags, training_pictures
from foveate.compute.workers import Workers, available_cores
from foveate.errors import needing_torch


def _sources(function: Any) -> Any:
    return with_flags(
        function,
        argument("images"),
        argument("masks", type=Path),
        learning_flags,
        option(
            "--cut-outs",
            metavar="FOLDER",
            help="Pictures with transparency, such as clip art, to lay over the others.",
        ),
    )


@command
@_sources
@option(
    "--views",
    type=IntRange(1, 1_000_000),
    default=13000,
    show_default=True,
    metavar="N",
    help="How many varied copies to describe. Each takes 2 MB of temporary disk space.",
)
@option(
    "--passes",
    type=IntRange(1, 1000),
    default=5,
    show_default=True,
    metavar="N",
    help="Passes over them.",
)
def head(
    images: str,
    masks: Path,
    cut_outs: str | None,
    out: Path,
    threads: int | None,
    overwrite: bool,
    **settings: int,
) -> None:
    """Rebuild the head behind `--subject auto`, from IMAGES and the MASKS of the same names.

    Needs the train extra, and gains from thousands of pictures.
    """
    check_model_target(out, overwrite)
    paths, objects = training_pictures(images), training_pictures(cut_outs) if cut_outs else []
    with needing_torch("learning a head"):
        from foveate.training.head.learn import learn_head
    from foveate.models.file import write_model

    with showing_progress("Learning") as progress:
        workers = Workers(threads or available_cores(), progress)
        model, held_out, score = learn_head(paths, masks, objects, workers=workers, **settings)
    write_model(model, out, overwrite=overwrite)
    scores = f"IoU {score.iou:.3f}, max F {score.max_f:.3f}, MAE {score.mae:.3f}"
    say(f"On {held_out} held out: {scores}.")
    print_path(out)


@command
@_sources
@option(
    "--views",
    type=IntRange(1, 100_000),
    default=4500,
    show_default=True,
    metavar="N",
    help="How many pictures to make and show to the head. Each takes 1.5 MB of memory.",
)
@option(
    "--steps",
    type=IntRange(1, 10_000_000),
    default=18000,
    show_default=True,
    metavar="N",
    help="Of gradient descent.",
)
def refiner(
    images: str,
    masks: Path,
    cut_outs: str | None,
    out: Path,
    threads: int | None,
    overwrite: bool,
    **settings: int,
) -> None:
    """Rebuild the network that mattes a subject's edge, from IMAGES and their MASKS.

    It learns the mistakes of the bundled head. Needs the train extra.
    """
    check_model_target(out, overwrite)
    paths, objects = training_pictures(images), training_pictures(cut_outs) if cut_outs else []
    with needing_torch("learning a refiner"):
        from foveate.training.refiner.learn import learn_refiner
    from foveate.models.file import write_model

    with showing_progress("Learning") as progress:
        workers = Workers(threads or available_cores(), progress)
        learnt = learn_refiner(paths, masks, objects, workers=workers, **settings)
    write_model(learnt.model, out, overwrite=overwrite)
    say(f"On {learnt.held_out} held out: MAE {learnt.before:.4f} before, {learnt.after:.4f} after.")
    print_path(out)
