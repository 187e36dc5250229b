"""Decorators that compile with numba, and keep the machine code between runs.

Compiled code does not allocate: its callers pass it scratch memory.
"""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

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
    function.__qualname__ += f"_{WIDTH}_{_source_digest(function.__module__)}"
    compiled = njit(nogil=True, **_OPTIONS)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        log.info("No folder is writable for compiled code; set NUMBA_CACHE_DIR to keep it.")
    load_or_compile = compiled.compile

    def despite_a_damaged_cache(signature: Any) -> Any:
        try:
            return load_or_compile(signature)
        except Exception:  # reading a damaged file may raise anything
            compiled.recompile()  # which empties the cache; any other fault is then raised again
            return load_or_compile(signature)

    compiled.compile = despite_a_damaged_cache
    return cast(Function, compiled)


_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_CALLED_BY_KERNELS = _OPTIONS | {"no_cpython_wrapper": True}
_IMPORT = re.compile(r"^from (foveate[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def reachable_sources(module: str) -> dict[str, str]:
    """The text of a module, and of every module of Foveate that it imports, directly or not."""
    sources, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in sources and (text := _source(name)):
            sources[name] = text
            for origin, names in _IMPORT.findall(text):
                waiting += [origin, *(f"{origin}.{each}" for each in re.findall(r"\w+", names))]
    return sources


def _source(module: str) -> str | None:
    """None if the name is not that of a module which has been imported."""
    path = getattr(sys.modules.get(module), "__file__", None)
    return path and Path(path).read_text(encoding="utf-8")


@cache
def _source_digest(module: str) -> str:
    return hashlib.sha256(repr(sorted(reachable_sources(module).items())).encode()).hexdigest()[:12]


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
