"""Deciding, from names and stamps alone, what each picture's result is called and if it is due."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

from foveate.batch.finding import Group, find
from foveate.batch.record import Entry, digest, read_record
from foveate.batch.tasks import Job, Outcome, Status, Task
from foveate.errors import PictureError
from foveate.io.atomic import Stamp, draft_name, drafts_in, folded
from foveate.io.formats import (
    PICTURE_SUFFIXES,
    VIDEO_MUXERS,
    Contents,
    default_format,
    format_named,
    suffix_for,
)
from foveate.pipeline.files import label_for
from foveate.pipeline.mask_folders import COMPANIONS, masks_for
from foveate.pipeline.resolve import ResolvedOptions

_A_RESULT = "looks like an earlier result; to work on it again, name it alone"
_A_NAMESAKE = "would get the mask of a namesake in another folder; put masks in matching folders"


@dataclass
class Batch:
    job: Job
    tasks: list[Task] = field(default_factory=list)
    settled: list[Outcome] = field(default_factory=list)  # without any work
    drafts: list[str] = field(default_factory=list)  # of results that are up to date


def plan_batch(
    paths: Sequence[str],
    out: str | None,
    job: Job,
    *,
    recursive: bool = False,
    videos: bool = False,
) -> Batch:
    """No picture is opened, and nothing is written."""
    batch, groups = Batch(job), []
    real, record = cache(os.path.realpath), cache(read_record)
    for found in find(paths, out, recursive=recursive, videos=videos):
        if isinstance(found, Group):
            groups.append(found)
        else:
            batch.settled.append(found)
    inputs = {os.path.join(real(group.folder), name) for group in groups for name in group.names}
    options, owners = job.options, _owners_of_masks(job.options, groups)
    # These serve the other pictures, and are neither tasks nor replaced.
    aids = {*map(real, options.files.values()), *owners}
    shared = {
        path for paths in owners.values() if len({p.parent for p in paths}) > 1 for path in paths
    }
    companions = COMPANIONS if options.subject or options.files else ()
    labels = (label_for(options, job.output), *companions)
    seen, by_results = set(aids), defaultdict(list)
    for group in groups:
        here, there = real(group.folder), real(group.results)
        stems = {os.path.splitext(name)[0] for name in group.names}
        way = _way(here, there)
        for name in group.names:
            if (path := os.path.join(here, name)) in seen:
                continue
            seen.add(path)
            source = os.path.join(group.folder, name)
            entries = record(here).get(name, [])
            origins = (os.path.normpath(os.path.join(here, entry.source)) for entry in entries)
            ours = not inputs.isdisjoint(origins)  # the result of another input
            if ours and _is_unchanged(path, entries):
                inputs.discard(path)
            elif ours or (here == there and (entries or _looks_like_a_result(name, stems, labels))):
                batch.settled.append(Outcome(source, Status.SKIPPED, message=_A_RESULT))
            elif shared and Path(path) in shared:
                batch.settled.append(Outcome(source, Status.FAILED, message=_A_NAMESAKE))
            else:
                by_results[there].append(Task(source, 0, group.results, way + name, {}))
    # A link may lead to any file, and that file is an input too.
    protected = inputs | aids | {real(path) for path in inputs if os.path.islink(path)}
    for there, tasks in by_results.items():
        _name(tasks, job, record(there))
        _settle(batch, tasks, record(there), there, protected)
    return batch


def _owners_of_masks(options: ResolvedOptions, groups: list[Group]) -> dict[str, list[Path]]:
    """For each mask in a folder of them, the pictures that it would serve; all as real paths."""
    owners = defaultdict(list)
    for group in groups if options.mask_folders else ():
        for name in group.names:
            with suppress(PictureError):
                for mask in masks_for(Path(group.folder, name), options).values():
                    owners[os.path.realpath(mask)].append(Path(group.folder).resolve() / name)
    return owners


def _way(here: str, there: str) -> str:
    """What goes before a name in `here`, seen from `there`."""
    with suppress(ValueError):  # there is no relative way between Windows drives
        here = os.path.relpath(here, there)
    return "" if here == "." else here.replace(os.sep, "/") + "/"


def _is_unchanged(path: str, entries: list[Entry]) -> bool:
    stamp = Stamp.of(path)
    with suppress(OSError):
        return any(tuple(entry.result_stamp) == stamp for entry in entries) or digest(path) in (
            entry.result_digest for entry in entries
        )
    return False


def _looks_like_a_result(name: str, stems: set[str], labels: tuple[str, ...]) -> bool:
    stem, _, ending = os.path.splitext(name)[0].rpartition("_")
    return stem in stems and (ending in labels or bool(re.fullmatch(r"x[\d.]+|[wh]\d+", ending)))


@cache
def _suffixes(suffix: str, format: str | None, transparent: bool) -> dict[str, bool]:
    """Those that a result may get, depending on what its source holds, and whether each is likely.

    A misnamed file, such as a WebP with alpha that is called .jpg, gets an unlikely one.
    """
    if suffix.lower() in VIDEO_MUXERS:
        return {suffix: True}
    if format:
        return {suffix_for(suffix, format_named(format)): True}
    kind = suffix.lower()
    named = [kind] if kind in PICTURE_SUFFIXES else sorted(PICTURE_SUFFIXES)
    possible = {
        Contents(hdr=True): False,
        Contents(alpha=True): kind in (".heic", ".heif", ".hif"),
        Contents(transparent, paged=True): kind in (".heic", ".heif", ".hif"),
        Contents(transparent, animated=True): kind == ".gif",
        Contents(transparent): True,
    }
    return {
        suffix_for(suffix, default_format(name, contents)): likely or len(named) > 1
        for contents, likely in sorted(possible.items(), key=lambda item: item[1])
        for name in named
    }


def _name(tasks: list[Task], job: Job, record: dict[str, list[Entry]]) -> None:
    """Give each task names that no other gets: `a_x2.png`, `a.jpg_x2.png`, `a.jpg.2_x2.png`."""
    label, transparent = label_for(job.options, job.output), job.options.background == "transparent"
    format = job.output.format_for(job.options)
    # A result keeps its name, whatever pictures have been added or taken away since.
    owners = {folded(name): entries[-1].source for name, entries in record.items()}
    earlier = {(entries[-1].source, os.path.splitext(name)[0]) for name, entries in record.items()}
    present, taken = {task.relative for task in tasks}, set[str]()
    for task in tasks:
        file_name = os.path.basename(task.source)
        stem, suffix = os.path.splitext(file_name)
        stems = _stems(stem, file_name)
        if (task.relative, f"{file_name}_{label}") in earlier:
            next(stems)
        for stem in stems:
            task.names = {
                ending: f"{stem if likely else max(stem, file_name, key=len)}_{label}{ending}"
                for ending, likely in _suffixes(suffix, format, transparent).items()
            }
            keys = [folded(name) for name in task.names.values()]
            rivals = {owners.get(name) for name in keys} - {task.relative}
            if taken.isdisjoint(keys) and present.isdisjoint(rivals):
                taken.update(keys)
                break


def _stems(stem: str, file_name: str) -> Iterator[str]:
    yield from (stem, file_name)
    yield from (f"{file_name}.{number}" for number in count(2))


def _settle(
    batch: Batch, tasks: list[Task], record: dict[str, list[Entry]], there: str, inputs: set[str]
) -> None:
    prefix, drafts = os.path.join(there, ""), drafts_in(there)
    for task in tasks:
        stamp = Stamp.of(task.source)
        task.size = stamp.size if stamp else 0
        names = task.names.values()
        task.entries = [entry for name in names for entry in record.get(name, ())]
        task.inputs = [name for name in names if prefix + name in inputs]
        if drafts:
            task.drafts = [path for name in names for path in drafts.get(draft_name(name), ())]
        current = [
            entry
            for entry in task.entries
            if (entry.source, entry.settings, tuple(entry.source_stamp))
            == (task.relative, batch.job.settings_for(task.source), stamp)
            and tuple(entry.result_stamp) == Stamp.of(task.path(entry.result))
        ]
        if current and not batch.job.output.overwrite:
            batch.drafts += task.drafts
            batch.settled.append(
                Outcome(task.source, Status.UP_TO_DATE, task.path(current[-1].result))
            )
        else:
            batch.tasks.append(task)
