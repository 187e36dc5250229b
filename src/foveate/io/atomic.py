"""Writing a file so that its final name never holds a partial result."""

import hashlib
import os
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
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


def draft_name(name: str, run: str = "") -> str:
    """All the drafts of one target start alike, and each run has its own."""
    return DRAFT_PREFIX + hashlib.sha256(os.fsencode(name)).hexdigest()[:16] + run


def new_run() -> str:
    return secrets.token_hex(4)


def drafts_in(folder: str | Path) -> dict[str, list[str]]:
    """Their paths, by the `draft_name` of their target."""
    drafts: dict[str, list[str]] = {}
    length = len(draft_name(""))
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(DRAFT_PREFIX):
                drafts.setdefault(name[:length], []).append(os.path.join(folder, name))
    return drafts


def remove_drafts(paths: Iterable[str | Path]) -> None:
    """Another run's draft may go only once its target is finished, since it may be in use."""
    for path in paths:
        with suppress(OSError):
            os.unlink(path)


class Inheritance(NamedTuple):
    """What a new file takes over from the files that it is made from."""

    statuses: tuple[os.stat_result, ...] = ()  # it is no more readable than any of these
    modified: int | None = None  # in nanoseconds

    def mode(self, group: int) -> int:
        """If it belongs to another group than a source does, that group counts as outsiders."""
        mode = 0o777
        for status in self.statuses:
            mode &= status.st_mode
            if status.st_gid != group:
                mode &= 0o707 | (status.st_mode & 0o7) << 3
        return mode | 0o600


NO_INHERITANCE = Inheritance()


@dataclass
class Draft:
    """A hidden file beside its target, which takes the target's name once it is whole."""

    target: Path
    replaces: Stamp | None  # the target, when it was found fit to be replaced
    inherited: Inheritance = NO_INHERITANCE
    run: str = field(default_factory=new_run)
    stamp: Stamp | None = None

    @property
    def path(self) -> Path:
        return self.target.with_name(draft_name(self.target.name, self.run))

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        with writing_to(self.target):
            self.target.parent.mkdir(parents=True, exist_ok=True)
            self.path.unlink(missing_ok=True)  # a lost worker's
            try:
                with self._created() as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                if (modified := self.inherited.modified) is not None:
                    with suppress(FileNotFoundError):  # `publish` will say why
                        os.utime(self.path, ns=(modified, modified))
                self.stamp = Stamp.of(self.path)
            except BaseException:
                remove_drafts([self.path])
                raise

    def _created(self) -> BinaryIO:
        """With its final permissions from the start. A file that was private stays so."""
        self.path.touch(exist_ok=False)  # to learn the group and mode that a new file gets here
        usual = self.path.stat()
        self.path.unlink()
        mode = (self.target.stat() if self.replaces else usual).st_mode
        mode &= self.inherited.mode(usual.st_gid)
        file = open(self.path, "x+b", opener=partial(os.open, mode=mode))  # noqa: SIM115
        if self.replaces:
            self.path.chmod(mode)  # whatever the umask
        return file

    def publish(self) -> None:
        with writing_to(self.target):
            try:
                if not self.stamp or Stamp.of(self.target) != self.replaces:
                    raise OutputError(f"{self.target} was written by another program meanwhile")
                self.path.replace(self.target)
            except BaseException:
                remove_drafts([self.path])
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
def written_atomically(
    target: Path, *, overwrite: bool, inherited: Inheritance = NO_INHERITANCE
) -> Iterator[BinaryIO]:
    draft = Draft(target, Stamp.of(target), inherited)
    check_target(target, overwrite=overwrite)
    with draft.writing() as file:
        yield file
    draft.publish()
    remove_drafts(drafts_in(target.parent).get(draft_name(target.name), ()))
