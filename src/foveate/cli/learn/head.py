"""`foveate learn head`."""

from pathlib import Path

from click import IntRange, argument, command, option

from foveate.cli.console import print_path, say, showing_progress
from foveate.cli.learn.arguments import check_model_target, learning_flags, training_pictures
from foveate.compute.workers import Workers, available_cores
from foveate.errors import needing_torch


@command
@argument("images")
@argument("masks", type=Path)
@learning_flags
@option(
    "--views",
    type=IntRange(1, 1_000_000),
    default=3000,
    show_default=True,
    metavar="N",
    help="How many varied copies to describe. Each takes 2 MB of temporary disk space.",
)
@option(
    "--passes",
    type=IntRange(1, 1000),
    default=4,
    show_default=True,
    metavar="N",
    help="Passes over them.",
)
def head(
    images: str, masks: Path, out: Path, threads: int | None, overwrite: bool, **settings: int
) -> None:
    """Rebuild the head behind `--subject auto`, from IMAGES and the MASKS of the same names.

    Needs the train extra, and gains from thousands of pictures.
    """
    check_model_target(out, overwrite)
    paths = training_pictures(images)
    with needing_torch("learning a head"):
        from foveate.training.head.learn import learn_head
    from foveate.models.file import write_model

    with showing_progress("Learning") as progress:
        workers = Workers(threads or available_cores(), progress)
        model, held_out, score = learn_head(paths, masks, workers=workers, **settings)
    write_model(model, out, overwrite=overwrite)
    scores = f"IoU {score.iou:.3f}, max F {score.max_f:.3f}, MAE {score.mae:.3f}"
    say(f"On {held_out} held out: {scores}.")
    print_path(out)
