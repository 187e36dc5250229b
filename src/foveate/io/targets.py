"""What a user's output path means."""

import os
from pathlib import Path
from typing import Any

from foveate.errors import OutputError


def is_folder(target: str | os.PathLike[str]) -> bool:
    """A folder that exists, or a name that ends in a slash or has no suffix such as `.png`."""
    path = Path(target)
    named_as_file = path.suffix[1:2].isalpha() or os.path.exists(path)  # `x1.5` is a folder
    return os.path.isdir(path) or os.fspath(target).endswith(("/", os.sep)) or not named_as_file


def check_not_an_input(target: Path, inputs: list[Any]) -> None:
    paths = [
        path for path in inputs if isinstance(path, str | os.PathLike) and os.path.exists(path)
    ]
    real = os.path.realpath(target)
    if os.path.exists(real) and any(os.path.samefile(real, path) for path in paths):
        raise OutputError(
            f"{target} is an input, and an input is never replaced; choose another name"
        )
