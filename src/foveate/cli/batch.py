"""Telling the user how a batch is going: lines, a bar, a summary and a report."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

from foveate.batch.planning import plan_batch
from foveate.batch.record import settings_digest
from foveate.batch.running import TaskProgress, run_batch
from foveate.batch.tasks import Job, Outcome, Status, Task
from foveate.cli.console import ExitStatus, say, showing_progress
from foveate.errors import OptionError, PictureError
from foveate.io.atomic import check_target, writing_to
from foveate.io.formats import PICTURE_SUFFIXES
from foveate.options import Options
from foveate.options.output import Output
from foveate.pipeline.resolve import resolve

_REPORT_START = b'{"source": '
_BYTES_FOR_ANY_FILE = 20_000  # what a file costs however small it is
_MOST_SKIPS_SHOWN = 3  # for each reason


def convert_many(
    paths: tuple[str, ...],
    out: str | None,
    options: Options,
    output: Output,
    *,
    recursive: bool,
    videos: bool,
    dry_run: bool,
    report: Path | None,
    scheduler: str | None,
) -> ExitStatus:
    start, options = time.monotonic(), resolve(options)
    batch = plan_batch(
        paths,
        out,
        Job(options, output, settings_digest(options, output), dry_run),
        recursive=recursive,
        videos=videos,
    )
    counts, reasons = Counter[Status](), Counter[str | None]()
    with (
        _reporting(report, output.overwrite) as write_report,
        showing_progress(f"{len(batch.tasks):,} files") as progress,
        closing(run_batch(batch, _by_size(batch.tasks, progress), scheduler)) as outcomes,
    ):
        try:
            for outcome in outcomes:
                counts[outcome.status] += 1
                write_report(outcome)
                if outcome.status is Status.SKIPPED:
                    reasons[outcome.message] += 1
                if reasons[outcome.message] <= _MOST_SKIPS_SHOWN:
                    _describe(outcome)
        except KeyboardInterrupt:
            say(f"Stopped with {counts[Status.MADE]:,} made; run it again to finish the rest.")
            raise
    for reason, count in reasons.items():
        if count > _MOST_SKIPS_SHOWN:
            say(f"skipped: {count - _MOST_SKIPS_SHOWN:,} more, each of which {reason}")
    if counts.keys() <= {Status.SKIPPED}:
        raise PictureError(f"there are no pictures to work on in {', '.join(paths[:3])}")
    summary = ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])
    say(f"{summary} in {time.monotonic() - start:.1f} s")
    return (
        ExitStatus.FAILED
        if counts[Status.FAILED]
        else ExitStatus.LEFT_ALONE
        if counts[Status.LEFT_ALONE]
        else ExitStatus.DONE
    )


def _describe(outcome: Outcome) -> None:
    if outcome.status is not Status.UP_TO_DATE:
        detail = f": {outcome.message}" if outcome.message else f" -> {outcome.result}"
        say(f"{outcome.status}: {outcome.source}{detail}")
    for note in outcome.notes:
        say(f"note: {outcome.source}: {note}")


def _by_size(tasks: list[Task], progress: Callable[[float], None]) -> TaskProgress:
    """The share of a batch that is done, with files weighed by their size."""
    total, done, lock = sum(task.size + _BYTES_FOR_ANY_FILE for task in tasks), 0.0, Lock()
    shares: dict[str, float] = {}

    def report(task: Task, share: float) -> None:
        nonlocal done
        with lock:
            done += (share - shares.get(task.source, 0)) * (task.size + _BYTES_FOR_ANY_FILE)
            shares[task.source] = share
            progress(done / total)

    return report


@contextmanager
def _reporting(path: Path | None, overwrite: bool) -> Iterator[Callable[[Outcome], None]]:
    """Each line is flushed, so that a report can be followed. It may replace an earlier one."""
    if path is None:
        yield lambda outcome: None
        return
    if path.suffix.lower() in PICTURE_SUFFIXES:
        raise OptionError(f"{path} is named as a picture, and a report is JSON lines")

    def write(outcome: Outcome) -> None:
        line = {
            name: getattr(outcome, name)
            for name in ("source", "status", "result", "message", "notes", "style")
        }
        print(json.dumps(line | {"seconds": round(outcome.seconds, 3)}), file=file, flush=True)

    with writing_to(path):
        if path.is_file():
            with path.open("rb") as earlier:
                check_target(
                    path,
                    overwrite=overwrite or earlier.read(len(_REPORT_START)) in (b"", _REPORT_START),
                )
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="ascii") as file:
            yield write
