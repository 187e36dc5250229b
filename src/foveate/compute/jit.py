"""Decorators that compile with numba, and keep the machine code between runs.

Compiled code does not allocate: its callers pass it scratch memory.
"""

import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache

from foveate.compute.lanes import WIDTH

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


def inlined(function: Function) -> Function:
    """A piece of a kernel, pasted into its callers."""
    return cast(Function, njit(forceinline=True, **_CALLED_BY_KERNELS)(function))


def routine(function: Function) -> Function:
    """A piece of a kernel that is too large to paste into its callers."""
    return cast(Function, njit(**_CALLED_BY_KERNELS)(function))


def kernel(function: Function) -> Function:
    """A cached function that Python calls, and that runs without the interpreter lock.

    numba caches beside the source or, if that is read-only, in the user's cache folder.
    """
    # numba notices edits to the function's own file alone, but names the cache after this.
    function.__qualname__ += (
        f"_{WIDTH}_{_source_digest(Path(function.__code__.co_filename).parent)}"
    )
    compiled = njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled._cache = _QuickCache(function)
    except RuntimeError:
        log.info("No folder is writable for compiled code; set NUMBA_CACHE_DIR to keep it.")
    return cast(Function, compiled)


_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_CALLED_BY_KERNELS = _OPTIONS | {"no_cpython_wrapper": True}


class _QuickCache(FunctionCache):
    """numba's cache, less the quarter of a second in which it loads its whole compiler first.

    Code that does not allocate needs none of that to run. This reaches into numba, which is why
    its version is capped.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _source_digest(package: Path) -> str:
    """Of all that a package's kernels may call: `compute`, and its own modules named `_*.py`."""
    sources = sorted({*Path(__file__).parent.glob("*.py"), *package.glob("_[a-z]*.py")})
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


class _Announcer(event.Listener):
    """numba raises the compile event only when its cache has missed."""

    announced = False

    def on_start(self, event: Any) -> None:
        if not self.announced and event.data["dispatcher"].__module__.startswith("foveate."):
            self.announced = True
            log.warning("Compiling for this processor; later runs will not need to.")

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
