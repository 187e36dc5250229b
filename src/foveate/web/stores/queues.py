"""Work that waits its turn in a line of bounded length, and stops when nobody wants it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from traceback import clear_frames
from typing import Generic, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from foveate.pipeline.plan import Progress
from foveate.web.refusals import busy

Result = TypeVar("Result")


class Cancelled(Exception):
    """Raised inside work that is no longer wanted."""


@dataclass(eq=False)
class QueuedWork(Generic[Result]):
    future: Future[Result] = field(init=False)
    share: float = 0
    _unwanted: Event = field(default_factory=Event)

    def report(self, share: float) -> None:
        if self._unwanted.is_set():
            raise Cancelled
        self.share = share

    def cancel(self) -> None:
        self._unwanted.set()
        self.future.cancel()

    async def result_for(self, request: Request) -> Result:
        """Cancelled if the client hangs up first. The request's body must have been read."""
        finished = asyncio.wrap_future(self.future)
        hung_up = asyncio.ensure_future(_hang_up(request))
        either: list[asyncio.Future] = [finished, hung_up]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            raise busy("the server is stopping") from None
        finally:
            hung_up.cancel()
            if finished.cancel():
                self.cancel()
        if finished.cancelled():
            raise ClientDisconnect
        return finished.result()


class Queue:
    """`lanes` tasks run at once, out of at most `length`."""

    def __init__(self, lanes: int, length: int) -> None:
        self._pool, self._length = ThreadPoolExecutor(lanes), length
        self._tasks: set[QueuedWork] = set()

    def check_room(self) -> None:
        if len(self._tasks) >= self._length:
            raise busy("the queue is full")

    def add(self, work: Callable[[Progress], Result]) -> QueuedWork[Result]:
        self.check_room()
        task: QueuedWork[Result] = QueuedWork()
        task.future = self._pool.submit(_run, work, task.report)
        self._tasks.add(task)
        task.future.add_done_callback(lambda _: self._tasks.discard(task))
        return task

    def close(self) -> None:
        for task in self._tasks.copy():
            task.cancel()
        self._pool.shutdown()


def _run(work: Callable[[Progress], Result], progress: Progress) -> Result:
    """An error refers to its task, so the pixels in its frames would wait for the collector."""
    try:
        return work(progress)
    except Exception as error:
        clear_frames(error.__traceback__)
        raise


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
