"""Running a batch. Workers write drafts; this side alone records and publishes them."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from math import ceil
from threading import Event, Lock, Semaphore

from foveate.batch.making import failure, judge, make
from foveate.batch.planning import Batch
from foveate.batch.record import Entry, append_to_record
from foveate.batch.tasks import Executor, Job, Outcome, Status, Task
from foveate.compute.workers import available_cores
from foveate.errors import OutputError
from foveate.io.atomic import draft_name, remove_drafts

TaskProgress = Callable[[Task, float], None]
ALONE_MEGAPIXELS = 30  # a larger picture has the machine's memory to itself


def run_batch(
    batch: Batch, progress: TaskProgress = lambda *_: None, scheduler: str | None = None
) -> Generator[Outcome]:
    """Yield each file's outcome as it is settled. Closing the generator stops the work."""
    yield from batch.settled
    if not batch.job.dry_run:
        remove_drafts(batch.drafts)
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
                    outcome = _conclude(pending[future], future, batch.job)
                    progress(pending.pop(future), 1)
                    yield outcome
    finally:
        if not batch.job.dry_run:
            remove_drafts(path for task in pending.values() for path in _drafts(task, batch.job))


def _conclude(task: Task, future: Future[Outcome], job: Job) -> Outcome:
    try:
        outcome = future.result()
        if outcome.entry and not job.dry_run:
            append_to_record(task.folder, outcome.entry)
            outcome = _published(task, outcome, outcome.entry)
            remove_drafts(task.drafts)
    except CancelledError:  # the executor's fault, and not this file's
        raise
    except Exception as error:
        remove_drafts(_drafts(task, job))
        return failure(task, error)
    return outcome


def _published(task: Task, outcome: Outcome, entry: Entry) -> Outcome:
    """It is no failure if another run has made the same result meanwhile."""
    try:
        if outcome.draft:
            outcome.draft.publish()
    except OutputError:
        if (verdict := judge(task, entry)) and verdict.status is Status.UP_TO_DATE:
            return verdict
        raise
    return outcome


def _drafts(task: Task, job: Job) -> list[str]:
    return [task.path(draft_name(name, job.run)) for name in task.names.values()]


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
