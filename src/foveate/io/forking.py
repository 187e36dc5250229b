"""Letting a process that has used libvips fork, as `multiprocessing` does by default on Linux.

libvips keeps its idle threads for reuse. A child has none of them, but would hand them work and
wait for ever. So they are all kept busy during the fork, and the child starts threads of its own.
"""

import ctypes
import os
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import local

_MOST_THREADS = 512  # in case another thread keeps libvips at work meanwhile
_forking = local()


def _wait(queues: tuple[SimpleQueue, SimpleQueue], _: int) -> None:
    started, released = queues
    started.put(None)
    released.put(released.get())  # and so release the next


_WAIT = ctypes.CFUNCTYPE(None, ctypes.py_object, ctypes.c_void_p)(_wait)


def _worker_count() -> int:
    count = 0
    for name in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # it has just ended
            count += name.read_bytes() == b"libvips worker\n"
    return count


def _occupy_workers() -> None:
    import _libvips

    execute = ctypes.CDLL(_libvips.__file__).vips_thread_execute
    _forking.queues = queues = SimpleQueue[None](), SimpleQueue[None]()
    waiting = 0
    while waiting < min(_worker_count(), _MOST_THREADS):
        for _ in range(_worker_count() - waiting):
            if execute(b"fork", _WAIT, ctypes.py_object(queues)):
                return
            queues[0].get()
            waiting += 1


def allow_forking() -> None:
    os.register_at_fork(
        before=_occupy_workers, after_in_parent=lambda: _forking.queues[1].put(None)
    )
