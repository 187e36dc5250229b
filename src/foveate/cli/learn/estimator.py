"""`foveate learn estimator` and `foveate learn classifier`, which rebuild two bundled models."""

from pathlib import Path

from click import IntRange, argument, command, option

from foveate.cli.console import print_path, showing_progress
from foveate.cli.learn.arguments import check_model_target, learning_flags, training_pictures
from foveate.compute.workers import Workers, available_cores
from foveate.errors import needing_torch


@command
@argument("folder")
@learning_flags
@option(
    "--examples",
    type=IntRange(64),
    default=60_000,
    show_default=True,
    metavar="N",
    help="How many degraded pictures to make.",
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
    """Rebuild the degradation estimator from the originals in FOLDER. Needs the train extra."""
    check_model_target(out, overwrite)
    paths = training_pictures(folder)
    with needing_torch("learning an estimator"):
        from foveate.training.estimator.learn import learn_estimator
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


@command
@argument("photos")
@argument("drawings")
@learning_flags
@option(
    "--examples",
    type=IntRange(64),
    default=32_000,
    show_default=True,
    metavar="N",
    help="How many pictures to make from them.",
)
def classifier(
    photos: str,
    drawings: str,
    out: Path,
    seed: int,
    threads: int | None,
    overwrite: bool,
    examples: int,
) -> None:
    """Rebuild what --style auto chooses by, from two folders. Needs the train extra."""
    check_model_target(out, overwrite)
    folders = training_pictures(photos), training_pictures(drawings)
    with needing_torch("learning a classifier"):
        from foveate.training.estimator.classifier import learn_classifier
    from foveate.models.file import write_arrays

    with showing_progress("Learning") as progress:
        workers = Workers(threads or available_cores(), progress)
        arrays = learn_classifier(*folders, examples=examples, seed=seed, workers=workers)
    origin = " and ".join(repr(Path(folder).resolve().name) for folder in (photos, drawings))
    settings = {"examples": examples, "seed": seed}
    write_arrays(
        out, "classifier", arrays, settings, f"pictures from {origin}", overwrite=overwrite
    )
    print_path(out)
