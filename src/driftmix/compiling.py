"""Compiling kernels with a disk cache that cannot go stale.

numba checks only the file that defines a cached function, so a caller keeps old code from the
modules that it imports. Here the cache folder is named after a hash of all those modules.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

from driftmix.sources import PACKAGE, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config  # its settings are created at run time


@contextmanager
def _cache_named_after(module: str) -> Iterator[None]:
    chosen = _config.CACHE_DIR
    _config.CACHE_DIR = str(Path(chosen or PACKAGE / "__pycache__", source_digest(module)))
    try:
        yield
    finally:
        _config.CACHE_DIR = chosen


class _PauseCollector(event.Listener):
    """Python's garbage collector would take a tenth of the time of compiling our kernels."""

    outermost: Any = None

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if gc.isenabled() and module.startswith("driftmix."):
            self.outermost = started.data["dispatcher"]
            gc.disable()

    def on_end(self, ended: Any) -> None:
        if ended.data["dispatcher"] is self.outermost:
            self.outermost = None
            gc.enable()


event.register("numba:compile", _PauseCollector())


def _compiled(function: Function, **options: Any) -> Function:
    with _cache_named_after(function.__module__):
        options["no_cfunc_wrapper"] = True  # an entry that nothing uses, and slow to compile
        compiler = numba.njit(cache=True, error_model="numpy", **options)
        return cast(Function, compiler(function))


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and cache it on disk."""
    return _compiled(function, fastmath=False, _nrt=True)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which vectorises them.

    A sum's last digit then depends on its length: never sum over classes that may yet appear.
    """
    return _compiled(function, fastmath={"contract", "reassoc"}, _nrt=True)


def row_kernel(function: Function) -> Function:
    """A vector kernel that allocates nothing, and so skips numba's reference counting.

    That counting would cost as much as the work in a function that is called for every row.
    """
    return _compiled(function, fastmath={"contract", "reassoc"}, _nrt=False)


def inlined(function: Function) -> Function:
    """A part of a kernel, compiled only within its caller.

    numba optimises a callee again in every caller, so each level of calls adds to the first wait.
    """
    return cast(Function, numba.njit(inline="always")(function))


def inner(function: Function) -> Function:
    """A kernel with no entry from Python, which for a large state is slow to compile."""
    return cast(
        Function, register_jitable(error_model="numpy", fastmath=False, _nrt=True)(function)
    )


def _typed(compiled: Any) -> Any:
    compiled._numba_type_ = numba.typeof(compiled)  # or every call would work it out again
    return compiled


@cache
def callback(function: Callable[[Any, Any], int], signature: str) -> Any:
    """Compile `function` so that a cached kernel can take it as an argument.

    A callback cannot raise, so one of the user's returns -1 instead.
    """
    if _config.DISABLE_JIT:
        return function
    if function.__module__.startswith("driftmix."):
        with _cache_named_after(function.__module__):
            return _typed(numba.cfunc(signature, cache=True, error_model="numpy")(function))
    checked = numba.njit(boundscheck=True)(function)  # uncached: nothing tells when it goes stale

    def guarded(first: Any, second: Any) -> int:
        try:
            return checked(first, second)
        except Exception:
            return -1

    return _typed(numba.cfunc(signature)(guarded))
