"""Running a batch. Workers write drafts; this side alone records and publishes them."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import islice
from math import ceil
from pathlib import Path
from threading import Event, Lock, Semaphore

from foveate.batch.making import failure, make
from foveate.batch.planning import Batch
from foveate.batch.record import append_to_record
from foveate.batch.tasks import Executor, Outcome, Task
from foveate.compute.workers import available_cores
from foveate.io.atomic import draft_name

TaskProgress = Callable[[Task, float], None]
ALONE_MEGAPIXELS = 30  # a larger picture has the machine's memory to itself


def run_batch(
    batch: Batch, progress: TaskProgress = lambda *_: None, scheduler: str | None = None
) -> Generator[Outcome]:
    """Yield each file's outcome as it is settled. Closing the generator stops the work."""
    yield from batch.settled
    if not batch.job.dry_run:
        _remove(batch.drafts)
    pending: dict[Future[Outcome], Task] = {}
    waiting = iter(batch.tasks)
    try:
        with _executor(batch, progress, scheduler) as executor:
            while True:
                for task in islice(waiting, max(executor.capacity - len(pending), 0)):
                    pending[executor.submit(task)] = task
                if not pending:
                    break
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    outcome = _conclude(pending[future], future, batch.job.dry_run)
                    progress(pending.pop(future), 1)
                    yield outcome
    finally:
        if not batch.job.dry_run:
            _remove([path for task in pending.values() for path in _drafts(task)])


def _conclude(task: Task, future: Future[Outcome], dry_run: bool) -> Outcome:
    try:
        outcome = future.result()
        if outcome.entry and not dry_run:
            append_to_record(task.folder, outcome.entry)
        if outcome.draft:
            outcome.draft.publish()
    except Exception as error:
        _remove([] if dry_run else _drafts(task))
        return failure(task, error)
    return outcome


def _drafts(task: Task) -> list[str]:
    return [task.path(draft_name(name)) for name in task.names.values()]


def _remove(paths: list[str]) -> None:
    for path in paths:
        with suppress(OSError):
            Path(path).unlink()


def _executor(
    batch: Batch, progress: TaskProgress, scheduler: str | None
) -> AbstractContextManager[Executor]:
    if scheduler and batch.tasks and not batch.job.dry_run:
        from foveate.batch.cluster import cluster

        return cluster(scheduler, batch.job)
    return _this_machine(batch, progress)


class _Stopped(BaseException):
    """Unwinds a worker's task, past the handlers that make an outcome of an error."""


@contextmanager
def _this_machine(batch: Batch, progress: TaskProgress) -> Iterator[Executor]:
    """Small pictures get a thread each, and large ones share theirs.

    There are twice as many places as cores, so that one file's decoding, encoding and waiting for
    the disk overlap another's solving.
    """
    cores = batch.job.options.threads or available_cores()
    places = 2 * cores if cores > 1 else 1
    free, queue, stop = Semaphore(places), Lock(), Event()

    @contextmanager
    def turn(megapixels: float) -> Iterator[int]:
        threads = min(max(ceil(megapixels), ceil(cores / len(batch.tasks))), cores)
        needed = places if megapixels > ALONE_MEGAPIXELS else threads
        with queue:
            for _ in range(needed):
                free.acquire()
        try:
            yield threads
        finally:
            free.release(needed)

    def submit(task: Task) -> Future[Outcome]:
        def report(share: float) -> None:
            if stop.is_set():
                raise _Stopped
            progress(task, share)

        return pool.submit(make, task, batch.job, turn, report)

    pool = ThreadPoolExecutor(places)
    try:
        yield Executor(submit, places + cores)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
