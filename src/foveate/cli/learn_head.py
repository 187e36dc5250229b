"""`foveate learn head`."""

from pathlib import Path

from click import FloatRange, argument, command, option

from foveate.cli.console import print_path, say, showing_progress
from foveate.cli.learning import check_model_target, learning_flags, training_pictures
from foveate.compute.workers import Workers, available_cores
from foveate.errors import needing_torch


@command
@argument("images")
@argument("masks", type=Path)
@learning_flags
@option(
    "--minutes",
    type=FloatRange(0, 1e6, min_open=True),
    default=4,
    show_default=True,
    metavar="N",
    help="Train for this long.",
)
@option("--device", default="cpu", show_default=True, metavar="cpu|cuda", help="Where to train.")
def head(
    images: str,
    masks: Path,
    out: Path,
    seed: int,
    threads: int | None,
    overwrite: bool,
    minutes: float,
    device: str,
) -> None:
    """Rebuild the head behind `--subject auto`, from IMAGES and the MASKS of the same names.

    Needs the train extra, and gains from thousands of pictures and a GPU.
    """
    check_model_target(out, overwrite)
    paths = training_pictures(images)
    from foveate.models.file import write_model
    from foveate.pipeline.options import Options

    with needing_torch("learning a head"):
        from foveate.training.head import learn_heads
        from foveate.upscaling.coder import checked_device
    from foveate.training.masked import masked_pictures

    with showing_progress("Learning") as progress:
        heads = learn_heads(
            masked_pictures(paths, masks),
            seconds=60 * minutes,
            device=checked_device(Options(device=device).device),
            seed=seed,
            training=f"pictures from the folder {Path(images).resolve().name!r}",
            workers=Workers(threads or available_cores(), progress),
        )
    write_model(heads[0].model, out, overwrite=overwrite)
    say(f"Showed {heads[0].examples} examples. On the pictures held out, with the kept head first:")
    for learnt in heads:
        size, score = learnt.model.size, learnt.score
        say(
            f"width {size.width}, {size.depth} blocks:"
            f" IoU {score.iou:.3f}, max F {score.max_f:.3f}, MAE {score.mae:.3f}"
        )
    print_path(out)
