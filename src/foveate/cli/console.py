"""Messages and progress. Both go to standard error, which leaves standard output for results."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any

from foveate.errors import OutputError

PATIENCE = 1.0  # seconds before progress is shown at all
SECONDS_PER_LINE = 5  # when not on a terminal


class ExitStatus(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    LEFT_ALONE = 3
    INTERRUPTED = 130


def printable(text: object) -> str:
    """A file's name may hold anything, such as a newline or a terminal's control codes."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
    encoding = sys.__stderr__.encoding if sys.__stderr__ else "ascii"
    return shown.encode(encoding, "backslashreplace").decode(encoding)


def say(text: object) -> None:
    sys.stderr.write(printable(text) + "\n")
    sys.stderr.flush()


def print_path(path: Path) -> None:
    """On standard output: as it is for another program, and escaped for a person."""
    try:
        os.write(
            1,
            (
                printable(path).encode(sys.stdout.encoding, "replace")
                if os.isatty(1)
                else os.fsencode(path)
            )
            + b"\n",
        )
    except OSError as error:
        raise OutputError(
            f"{path} is made, but its name cannot be printed ({error.strerror})"
        ) from error


class Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def showing_progress(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function to tell the share that is done: a bar on a terminal, or plain lines."""
    terminal, lock = sys.stderr.isatty(), Lock()
    bar: Any = None
    start = due = None

    def report(share: float) -> None:
        nonlocal bar, start, due
        now = monotonic()
        with lock:
            if start is None or due is None:  # not before, since compiling is no guide to the rest
                start, due = now, now + PATIENCE
            if now < due or not 0 < share < 1:
                return
            left = _duration((now - start) * (1 - share) / share)
            due = now + (0.1 if terminal else SECONDS_PER_LINE)
            if not terminal:
                say(f"{title}: {share:.0%}, {left} left")
                return
            bar = bar or _started_bar(title)
            bar.update(bar.task_ids[0], completed=share, left=left)

    try:
        yield report
    finally:
        if bar:
            bar.stop()


def _started_bar(title: str) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    name, left = (
        TextColumn("{task.description}", markup=False),
        TextColumn("{task.fields[left]} left"),
    )
    bar = Progress(
        name,
        BarColumn(),
        TaskProgressColumn(),
        left,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(printable(title), total=1, left="")
    bar.start()
    return bar


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
