"""A Dask cluster as the executor. Its workers see the same files under the same paths."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from foveate.batch.making import make
from foveate.batch.tasks import Executor, Job, Outcome, Task
from foveate.errors import FoveateError

CONNECT_SECONDS = 10
LEAST_IN_HAND = 256  # enough for workers that join later

log = logging.getLogger(__name__)


@contextmanager
def cluster(address: str, job: Job) -> Iterator[Executor]:
    """The scheduler gives a lost worker's tasks to the others."""
    try:
        from distributed import Client
    except ImportError:
        raise FoveateError(
            "--scheduler needs Dask; install Foveate with its `cluster` extra"
        ) from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FoveateError(f"no Dask scheduler answers at {address}") from error
    files = {name: os.path.abspath(path) for name, path in job.options.files.items()}
    job = replace(job, options=job.options.with_files(files))

    def submit(task: Task) -> Future[Outcome]:
        if client.status != "running":
            raise CancelledError
        return executor.submit(_make_remotely, task, job, os.getcwd())

    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            log.warning("Waiting for a worker to join %s", address)
        executor = client.get_executor(pure=False)
        try:
            yield Executor(submit, max(4 * threads, LEAST_IN_HAND))
        except CancelledError:
            raise FoveateError(
                f"the scheduler at {address} was lost; run again to finish the rest"
            ) from None
        finally:
            executor.shutdown(wait=False)


def _make_remotely(task: Task, job: Job, start: str) -> Outcome:
    """Paths are relative to `start`, and go back as the user wrote them."""
    outcome = make(
        replace(
            task, source=os.path.join(start, task.source), folder=os.path.join(start, task.folder)
        ),
        job,
    )
    return replace(
        outcome,
        source=task.source,
        result=outcome.result and task.path(os.path.basename(outcome.result)),
    )
