"""Writing a file so that its final name never holds a partial result."""

import hashlib
import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from foveate.errors import OutputError

DRAFT_PREFIX = ".foveate-draft-"


class Stamp(NamedTuple):
    """What changes when a file does."""

    size: int
    modified: int

    @staticmethod
    def of(path: str | Path) -> "Stamp | None":
        try:
            status = os.stat(path)
        except OSError:
            return None
        return Stamp(status.st_size, status.st_mtime_ns)


def folded(name: str) -> str:
    """Many file systems do not tell these apart."""
    return unicodedata.normalize("NFC", name).casefold()


def draft_name(name: str) -> str:
    """Always the same for one target, so that the next attempt clears what a kill left behind."""
    return DRAFT_PREFIX + hashlib.sha256(os.fsencode(name)).hexdigest()[:16]


@dataclass
class Draft:
    """A hidden file beside its target, which takes the target's name once it is whole."""

    target: Path
    replaces: Stamp | None = None
    stamp: Stamp | None = None

    @property
    def path(self) -> Path:
        return self.target.with_name(draft_name(self.target.name))

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        with writing_to(self.target):
            self.replaces = Stamp.of(self.target)
            self.target.parent.mkdir(parents=True, exist_ok=True)
            self.path.unlink(missing_ok=True)
            try:
                with self.path.open("x+b") as file:
                    if self.replaces:  # a file that was private stays so
                        self.path.chmod(self.target.stat().st_mode & 0o777)
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                    written = os.fstat(file.fileno())
                if not (self.path.exists() and os.path.samestat(written, self.path.stat())):
                    raise OutputError(f"{self.target} is being written by another program")
                self.stamp = Stamp.of(self.path)
            except BaseException:
                self.path.unlink(missing_ok=True)
                raise

    def publish(self) -> None:
        with writing_to(self.target):
            try:
                if (Stamp.of(self.path), Stamp.of(self.target)) != (self.stamp, self.replaces):
                    raise OutputError(f"{self.target} was written by another program meanwhile")
                self.path.replace(self.target)
            except BaseException:
                self.path.unlink(missing_ok=True)
                raise


@contextmanager
def writing_to(target: Path | str) -> Iterator[None]:
    """Turn the system's refusal into a message that names the file."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{target} cannot be written ({error.strerror or error})") from error


def check_target(target: Path, *, overwrite: bool) -> None:
    """Refuse a name that is taken, or that the file system does not allow."""
    with writing_to(target):
        if target.exists() and not target.is_file():
            raise OutputError(f"{target} exists, and is not a regular file")
    if os.path.lexists(target) and not overwrite:
        raise OutputError(f"{target} already exists; use --overwrite to replace it")


@contextmanager
def written_atomically(target: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    check_target(target, overwrite=overwrite)
    draft = Draft(target)
    with draft.writing() as file:
        yield file
    draft.publish()
