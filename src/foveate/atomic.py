"""Writing a file so that its final name never holds a partial result."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from foveate.errors import OutputError


def check_target(target: Path, *, overwrite: bool) -> None:
    """Refuse a name that is taken."""
    if os.path.exists(target) and not os.path.isfile(target):
        raise OutputError(f"{target}: exists, and is not a regular file")
    if os.path.lexists(target) and not overwrite:
        raise OutputError(f"{target}: already exists; use --overwrite to replace it")


@contextmanager
def written_atomically(target: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """A hidden file beside `target`, which takes its name if the block succeeds."""
    check_target(target, overwrite=overwrite)
    partial = target.with_name(f".foveate-{secrets.token_hex(8)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        file = partial.open("x+b")
        try:
            with file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            check_target(target, overwrite=overwrite)  # the work may have taken minutes
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{target}: cannot be written ({error.strerror})") from error
