"""Compiling kernels with a disk cache that cannot go stale.

numba checks only the file that defines a cached function, so a caller keeps old code from the
modules that it imports. numba names a cache file after the function, so here that name gets a hash
of all those modules. It then holds in whichever folder numba can write to.

`_nrt`, the `no_…_wrapper` options, `_numba_type_`, the flags and how a part is built are
undocumented. They only save time, and numba has no public way to do what they do. So they stay in
this file, and pyproject.toml admits only the numba series that they were tested with.
"""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, update_wrapper
from threading import current_thread, main_thread
from traceback import walk_stack
from typing import Any, TypeVar, cast
from uuid import uuid4

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.types import ExternalFunctionPointer, unliteral
from numba.extending import is_jitted

from driftmix.core.sources import edited_since_import, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

_config: Any = numba.config  # its settings are created at run time
_THIS_PROCESS = uuid4().hex[:16]


class _Notice(event.Listener):
    """Says once for each model why its first use is slow. A cached kernel raises no such event."""

    def __init__(self) -> None:
        self.told: set[str] = set()

    def on_start(self, started: Any) -> None:
        if not str(started.data["dispatcher"].py_func.__module__).startswith("driftmix."):
            return
        frames = list(walk_stack(None))
        if current_thread().name == "driftmix":  # which works for the main thread
            frames += walk_stack(sys._current_frames()[main_thread().ident or 0])
        callers = [type(frame.f_locals.get("self")) for frame, _ in frames]
        models = [c for c in callers if c.__module__.startswith("driftmix.") and hasattr(c, "fit")]
        name = models[-1].__name__ if models else "its kernels"
        if name not in self.told and (models or not self.told):
            self.told.add(name)
            logging.getLogger("driftmix").warning(
                "driftmix is compiling %s, which can take half a minute. Later runs reuse it.", name
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def _cache_as(compiled: Any, function: Callable[..., Any], digest: str) -> None:
    function.__qualname__ = f"{function.__name__}_{digest}"
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled.enable_caching()


def _loaded_kernels() -> list[Any]:
    modules = [
        module for name, module in sys.modules.copy().items() if name.startswith("driftmix.")
    ]
    things = [thing for module in modules for thing in vars(module).values()]
    return list(filter(is_jitted, (t.entry if isinstance(t, _Part) else t for t in things)))


class _Flags(Flags):
    """numba looks up its flags for every operator that it types. These compare far sooner."""

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: Any) -> bool:
        return bool(self._values == other._values)


def _jitted(function: Callable[..., Any], **options: Any) -> Any:
    options["no_cfunc_wrapper"] = True  # an entry that nothing uses, and slow to compile
    compiled: Any = numba.njit(error_model="numpy", **options)(function)
    compiled._compiler._customize_flags = _Flags
    typed = compiled.get_call_template  # which would compile again for each constant argument
    compiled.get_call_template = lambda args, kws: typed(tuple(map(unliteral, args)), kws)
    return compiled


def _compiled(function: Function, **options: Any) -> Function:
    if _config.DISABLE_JIT:
        return function
    compiled = _jitted(function, **options)
    if edited_since_import(function.__module__):
        # After a reload, older kernels see the new globals too. No other process may get them.
        for other in [compiled, *_loaded_kernels()]:
            _cache_as(other, other.py_func, _THIS_PROCESS)
    else:
        _cache_as(compiled, function, source_digest(function.__module__))
    return cast(Function, compiled)


class _PartLibrary(JITCodeLibrary):
    """Hands its code to the caller as it is, without optimising it or making machine code."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._final_module.data_layout

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for own in self._final_module.functions:
            if not own.is_declaration:
                if own.linkage.name == "external":
                    self._shared_module.get_function(own.name).linkage = "linkonce_odr"
                own.linkage = "available_externally"


class _PartCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), "part")
        return super().define_pipelines()


class _Part:
    """A kernel that is built only as a part of its caller, unless Python calls it.

    numba would build it alone, with an entry from Python, and again at each level of calls above.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.entry = _compiled(function, **options)
        update_wrapper(self, function)
        self.within = _jitted(
            function, pipeline_class=_PartCompiler, no_cpython_wrapper=True, **options
        )
        self._numba_type_ = numba.typeof(self.within)  # which refers to it only weakly

    def __call__(self, *arguments: Any) -> Any:
        return self.entry(*arguments)


def _part(function: Function, **options: Any) -> Function:
    return function if _config.DISABLE_JIT else cast(Function, _Part(function, **options))


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, and cache it on disk."""
    return _compiled(function, fastmath=False, _nrt=True)


def long_kernel(function: Function) -> Function:
    """A kernel that lets other threads run, so that one of them can tell it to stop."""
    return _compiled(function, fastmath=False, _nrt=True, nogil=True)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which vectorises them.

    A sum's last digit then depends on its length: never sum over classes that may yet appear.
    """
    return _compiled(function, fastmath={"contract", "reassoc"}, _nrt=True)


def row_kernel(function: Function) -> Function:
    """A vector kernel that allocates nothing, and so skips numba's reference counting.

    That counting would cost as much as the work in a function that is called for every row.
    """
    return _part(function, fastmath={"contract", "reassoc"}, _nrt=False)


def lane_kernel(function: Function) -> Function:
    """An inlined part that allocates nothing. It rounds as written, so what should tie does."""
    return _part(function, fastmath=False, forceinline=True, _nrt=False)


def fused_kernel(function: Function) -> Function:
    """A lane kernel in which a product and a sum may be one instruction."""
    return _part(function, fastmath={"contract"}, forceinline=True, _nrt=False)


def inlined(function: Function) -> Function:
    """A part of a kernel, compiled only within its caller.

    numba optimises a callee again in every caller, so each level of calls adds to the first wait.
    """
    return cast(Function, numba.njit(inline="always")(function))


def inner(function: Function) -> Function:
    """A kernel that other kernels call. Like a row kernel, it is built as a part of them."""
    return _part(function, fastmath=False, _nrt=True)


class _Pointer:
    """A compiled function as an argument. numba loses a Ctrl-C while it unpacks the `cfunc`."""

    def __init__(self, cfunc: Any) -> None:
        self.cfunc = cfunc
        self._numba_type_ = ExternalFunctionPointer(numba.typeof(cfunc).signature, _address)


def _address(pointer: _Pointer) -> int:
    return pointer.cfunc.address


@cache
def callback(function: Callable[[Any, Any], int], signature: str) -> Any:
    """Compile `function` so that a cached kernel can take it as an argument.

    A callback cannot raise, so one of the user's returns -1 instead.
    """
    if _config.DISABLE_JIT:
        return function
    if function.__module__.startswith("driftmix.") and not edited_since_import(function.__module__):
        function.__qualname__ += f"_{source_digest(function.__module__)}"
        with suppress(RuntimeError):  # no folder is writable
            return _Pointer(numba.cfunc(signature, cache=True, error_model="numpy")(function))
    checked = numba.njit(boundscheck=True)(function)  # uncached: nothing tells when it goes stale

    def guarded(first: Any, second: Any) -> int:
        try:
            return checked(first, second)
        except Exception:
            return -1

    return _Pointer(numba.cfunc(signature)(guarded))
