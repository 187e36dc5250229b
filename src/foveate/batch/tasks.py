"""One file's task, and what became of it."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from foveate.batch.record import Entry
from foveate.errors import PictureError
from foveate.io.atomic import Draft, Stamp, new_run
from foveate.options.output import Output
from foveate.pipeline.mask_folders import masks_for
from foveate.pipeline.resolve import ResolvedOptions


class Status(StrEnum):
    MADE = "made"
    PLANNED = "planned"  # would be made, in a dry run
    UP_TO_DATE = "up to date"
    SKIPPED = "skipped"  # not a picture to upscale
    LEFT_ALONE = "left alone"  # a file that is not ours to replace is in the way
    FAILED = "failed"


@dataclass(frozen=True)
class Job:
    """What all of a batch's tasks share."""

    options: ResolvedOptions
    output: Output
    settings: str  # the digest of both
    dry_run: bool = False
    run: str = field(default_factory=new_run)  # marks its drafts

    def settings_for(self, source: str) -> str:
        """With the stamp of the picture's own mask, if there is a folder of them."""
        with suppress(PictureError):  # making it will say so
            for mask in masks_for(Path(source), self.options).values():
                return f"{self.settings} {Stamp.of(mask)}"
        return self.settings


@dataclass(slots=True)
class Task:
    source: str
    size: int  # in bytes, as a guess at the work
    folder: str  # of the result
    relative: str  # the source, from `folder`
    names: dict[str, str]  # the result's, for each suffix that what the source holds may call for
    entries: list[Entry] = field(default_factory=list)  # the record's, for these names
    inputs: list[str] = field(default_factory=list)  # those of these names that are inputs too
    drafts: list[str] = field(default_factory=list)  # of these names, by other runs

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)


@dataclass(slots=True)
class Outcome:
    source: str
    status: Status
    result: str | None = None
    message: str | None = None
    notes: tuple[str, ...] = ()
    style: str | None = None
    seconds: float = 0
    entry: Entry | None = None  # still to be recorded
    draft: Draft | None = None  # still to be published


@dataclass(frozen=True)
class Executor:
    """Whoever does the work, and how many tasks to keep in their hands."""

    submit: Callable[[Task], Future[Outcome]]
    capacity: int
