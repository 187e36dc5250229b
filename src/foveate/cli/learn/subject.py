"""`foveate learn subject`."""

from pathlib import Path

from click import Choice, argument, command, option

from foveate.cli.console import print_path, say, showing_progress
from foveate.cli.learn.arguments import check_model_target, learning_flags, training_pictures
from foveate.compute.workers import Workers, available_cores
from foveate.errors import OptionError
from foveate.options import SOLVERS

MOST_EXAMPLES = 300  # their descriptors take half a gigabyte


@command
@argument("images")
@argument("masks", type=Path)
@learning_flags
@option(
    "--solver",
    type=Choice(SOLVERS),
    default="unrolled",
    show_default=True,
    help="exact works offline, and also learns to enlarge the subject x3; it is less accurate.",
)
@option("--name", metavar="TEXT", help="What messages call it.  [default: the name of MODEL]")
@option(
    "--without",
    metavar="FOLDER",
    help="Pictures that lack the subject, best of things that look like it. They need no masks.",
)
def subject(
    images: str,
    masks: Path,
    out: Path,
    seed: int,
    threads: int | None,
    overwrite: bool,
    solver: str,
    name: str | None,
    without: str | None,
) -> None:
    """Learn a class of subject from IMAGES and the MASKS of the same names.

    Five examples will do. A mask is white on the subject, or is a cut-out PNG.
    """
    check_model_target(out, overwrite)
    if without is not None and solver == "exact":
        raise OptionError("--without does not go with --solver exact")
    paths, others = training_pictures(images), [] if without is None else training_pictures(without)
    from foveate.models.classes import CLASSES, check_name
    from foveate.models.file import write_model
    from foveate.pipeline.mask_folders import without_companions
    from foveate.segmentation.dinov2.descriptors import describe
    from foveate.training.classes.exact import learn_exact_class
    from foveate.training.classes.examples import read_examples, read_unmasked
    from foveate.training.classes.learn import learn_class
    from foveate.training.masked import check_masks

    paths = without_companions(_unless_masks(paths, masks.resolve(), Path(images).resolve()))
    check_name(name := out.stem if name is None else name)
    for folder, found in (images, paths), (without, others):
        if folder is not None and not found:
            raise OptionError(f"{folder} has no pictures")
    if shared := set(paths) & set(others):
        raise OptionError(f"{min(shared)} is both an example and in --without")
    if len(paths) > MOST_EXAMPLES:
        paths = paths[:: -(-len(paths) // MOST_EXAMPLES)]
        say(f"Using {len(paths)} of the pictures, evenly spread.")
    check_masks(paths, masks)
    training = f"pictures from the folder {Path(images).resolve().name!r}"
    with showing_progress("Learning") as progress:
        workers = Workers(threads or available_cores(), progress)
        if solver == "exact":
            examples = read_examples(paths, masks, workers.part(0, 0.1))
            model = learn_exact_class(
                examples, name, training=training, seed=seed, workers=workers.part(0.1, 1)
            )
        else:
            middle = len(paths) / (len(paths) + len(others))
            examples = read_examples(paths, masks, workers.part(0, middle))
            rivals = read_unmasked(others, workers.part(middle, 1))
            model = learn_class(
                ((describe(each.picture, workers.silent).grid, each.mask) for each in examples),
                name,
                without=(describe(picture, workers.silent).grid for picture in rivals),
                training=training,
                seed=seed,
            )
    write_model(model, out, overwrite=overwrite)
    shown = f"./{out}" if str(out).lower() in ("auto", *CLASSES) else out
    say(f"Learnt {name}. Use it with {'--solver exact ' * (solver == 'exact')}--subject {shown}")
    print_path(out)


def _unless_masks(paths: list[Path], masks: Path, images: Path) -> list[Path]:
    """The folder of masks may lie inside the folder of pictures."""
    return [path for path in paths if images not in masks.parents or masks not in path.parents]
