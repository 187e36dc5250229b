"""What the `foveate learn` commands share."""

import os
from pathlib import Path
from typing import Any

from click import IntRange, option

from foveate.cli.flags import with_flags
from foveate.errors import OptionError
from foveate.io.atomic import check_target
from foveate.io.formats import PICTURE_SUFFIXES


def _model_path(text: str) -> Path:
    if text.endswith(("/", os.sep)):
        raise ValueError(f"{text} is a folder; name the model's file")
    return Path(text)


def learning_flags(function: Any) -> Any:
    """Fills the arguments `out`, `seed`, `threads` and `overwrite`."""
    return with_flags(
        function,
        option(
            "-o",
            "--output",
            "out",
            type=_model_path,
            required=True,
            metavar="MODEL",
            help="The file to write.",
        ),
        option(
            "--seed",
            type=IntRange(0),
            default=0,
            metavar="N",
            help="Of the random choices.  [default: 0]",
        ),
        option("--threads", type=IntRange(1, 1024), metavar="N", help="[default: every core]"),
        option("--overwrite", is_flag=True, help="Replace MODEL if it exists."),
    )


def check_model_target(out: Path, overwrite: bool) -> None:
    """Check where the model will go, before any work."""
    if out.suffix.lower() in PICTURE_SUFFIXES:
        raise OptionError(f"{out} is named as a picture; name the model *.safetensors")
    check_target(out, overwrite=overwrite)


def training_pictures(folder: str) -> list[Path]:
    """The pictures in a folder and below it."""
    if not Path(folder).is_dir():
        raise OptionError(f"{folder} is not a folder")
    from foveate.batch.finding import pictures_in

    return [Path(path).resolve() for path in pictures_in(folder, recursive=True)]
