"""Carrying out one task, on this machine or another, up to a finished draft."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from foveate.batch.record import Entry, contents_digest, digest, read_record
from foveate.batch.tasks import Job, Outcome, Status, Task
from foveate.converting import conversion_of
from foveate.errors import FoveateError
from foveate.io.atomic import Draft, Stamp, check_target
from foveate.pipeline.plan import Progress

# Given a picture's megapixels, waits for its turn and yields how many threads it may use.
Turn = Callable[[float], AbstractContextManager[int]]


def make(
    task: Task, job: Job, turn: Turn | None = None, progress: Progress | None = None
) -> Outcome:
    """Whatever goes wrong with one file is that file's outcome, and stops no other."""
    start = time.perf_counter()
    try:
        outcome = _make(
            task, job, turn or (lambda _: nullcontext(job.options.threads or 1)), progress
        )
    except Exception as error:
        outcome = failure(task, error)
    outcome.seconds = time.perf_counter() - start
    return outcome


def failure(task: Task, error: Exception) -> Outcome:
    message = str(error) if isinstance(error, FoveateError) else f"{type(error).__name__}: {error}"
    return Outcome(task.source, Status.FAILED, message=message)


def _make(task: Task, job: Job, turn: Turn, progress: Progress | None) -> Outcome:
    source, stamp = Path(task.source), Stamp.of(task.source)
    conversion = conversion_of(source, job.options, job.output)
    name = task.names[conversion.suffix_for(source)]
    target = task.path(name)
    settings = job.settings_for(task.source)
    entry = Entry(name, task.relative, settings, list(stamp or ()), digest(source), [], "")
    check_target(Path(target), overwrite=True)
    draft = Draft(Path(target), Stamp.of(target), conversion.inheritance(source), job.run)
    if os.path.lexists(target) and not job.output.overwrite and (outcome := judge(task, entry)):
        return outcome
    if name in task.inputs:
        return Outcome(
            task.source,
            Status.LEFT_ALONE,
            target,
            f"{target} is an input, and an input is never replaced",
        )
    if job.dry_run:
        return Outcome(task.source, Status.PLANNED, target, notes=tuple(conversion.notes))
    with turn(conversion.megapixels) as threads, draft.writing() as file:
        replace(conversion, options=replace(conversion.options, threads=threads)).run(
            file, progress
        )
        contents = contents_digest(file)
    entry = entry._replace(result_stamp=list(draft.stamp or ()), result_digest=contents)
    return Outcome(
        task.source,
        Status.MADE,
        target,
        notes=tuple(conversion.notes),
        style=", ".join(conversion.styles) or None,
        entry=entry,
        draft=draft,
    )


def judge(task: Task, wanted: Entry) -> Outcome | None:
    """Why the file under the wanted name stays; None if it is a result of ours, and out of date."""
    target = task.path(wanted.result)
    stamp, known = Stamp.of(target), [e for e in task.entries if e.result == wanted.result]
    if not any(tuple(entry.result_stamp) == stamp for entry in known):
        # Another run may have made it since this one read the record.
        known = read_record(task.folder, wanted.result).get(wanted.result, [])
    contents = stamp and known and digest(target)
    ours = [entry for entry in known if entry.result_digest == contents]
    if any(
        (entry.source_digest, entry.settings) == (wanted.source_digest, wanted.settings)
        for entry in ours
    ):
        refreshed = wanted._replace(
            result_stamp=list(stamp or ()), result_digest=ours[0].result_digest
        )
        return Outcome(task.source, Status.UP_TO_DATE, target, entry=refreshed)
    if any(
        entry.source == wanted.source or entry.source_digest == wanted.source_digest
        for entry in ours
    ):
        return None
    cure = "delete it" if wanted.result in task.inputs else "use --overwrite"
    why = (
        f"was made from {ours[-1].source}"
        if ours
        else "has been edited since it was made"
        if known
        else "is not a recorded result"
    )
    return Outcome(task.source, Status.LEFT_ALONE, target, f"{target} {why}; {cure} to replace it")
