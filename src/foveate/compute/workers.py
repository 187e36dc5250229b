"""Threads for kernels that release the interpreter lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

Item = TypeVar("Item")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    """How many threads a job may use, and who hears what share of it is done.

    `report` is called on the calling thread, and may raise to cancel the job.
    """

    threads: int = 1
    report: Callable[[float], None] = lambda share: None

    def part(self, start: float, end: float) -> "Workers":
        """For the piece of this job that lies between two shares of it."""
        return replace(self, report=lambda share: self.report(start + share * (end - start)))

    @property
    def silent(self) -> "Workers":
        return Workers(self.threads)

    def each(self, function: Callable[[Item], object], items: Sequence[Item]) -> None:
        if min(self.threads, len(items)) == 1:
            for item in items:
                function(item)
        else:
            with ThreadPoolExecutor(self.threads) as pool:
                list(pool.map(function, items))


ONE_THREAD = Workers()
