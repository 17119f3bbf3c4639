"""Keeping Ctrl-C away from compiled calls, and from a model that is half updated.

numba runs Python code to hand back an array or a named tuple, and does not check whether that code
raised. A signal handler that raises there kills the interpreter. Python runs handlers in the main
thread alone, so that thread passes such work to another one, and waits.
"""

import os
import sys
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from threading import Lock, RLock, Thread, get_ident, main_thread
from typing import Any, TypeVar

import numpy as np
from numba.core import event

from driftmix.core.arrays import Ints

Result = TypeVar("Result")

POLL = 0.05  # seconds: not every signal ends a wait


class _Job:
    result: Any = None
    error: BaseException | None = None

    def __init__(self, work: Callable[[], Any], learning: bool) -> None:
        self.work = work
        self.learning = learning
        self.context = copy_context()  # which holds NumPy's error state
        self.interrupts = np.zeros(1, np.int64)
        self.running = RLock()  # so that `stop` may be cut short while it holds this
        self.unfinished = Lock()
        self.unfinished.acquire()

    def run(self) -> None:
        with self.running:
            try:
                self.context.run(_JOB.set, self)
                if not self.interrupts[0]:
                    self.result = self.context.run(self.work)
            except BaseException as error:
                self.error = error
        del self.context  # or the two would keep each other, and the work's arrays, alive
        self.unfinished.release()

    def stop(self) -> None:
        """Return once the work has ended, or can no longer begin."""
        while True:
            try:
                self.interrupts[0] += 1
                while not self.running.acquire(timeout=POLL):
                    pass
                self.running.release()
                return
            except BaseException:  # a further interrupt, and the caller raises the first
                continue


class _Worker(Thread):
    def __init__(self) -> None:
        super().__init__(name="driftmix", daemon=True)
        self.jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while job := self.jobs.get():
            job.run()
            del job


_JOB: ContextVar[_Job] = ContextVar("job")
_workers: list[_Worker] = []  # at most one


def sheltered(work: Callable[..., Result], *arguments: Any, learning: bool = False) -> Result:
    """`work(*arguments)`, which an interrupt cannot cut short: it is raised afterwards.

    Compiling, which can take a minute, does stop, unless the work is `learning`, and so may have
    updated a model by half. This costs about 30 µs. The work must take no lock of the caller's.
    """
    if get_ident() != main_thread().ident or sys.is_finalizing():
        return work(*arguments)
    if not _workers:
        _workers.append(_Worker())
    job = _Job(lambda: work(*arguments), learning)
    try:
        _workers[0].jobs.put(job)
        while not job.unfinished.acquire(timeout=POLL):
            pass
    except BaseException:
        job.stop()
        raise
    if job.error is not None:
        raise job.error
    return job.result


def interrupts() -> Ints:
    """One number, which counts the interrupts that wait for this work, for a long loop to watch."""
    job = _JOB.get(None)
    return job.interrupts if job else np.zeros(1, np.int64)


class _StopCompiling(event.Listener):
    def on_start(self, started: Any) -> None:
        job = _JOB.get(None)
        if job and job.interrupts[0] and not job.learning:
            raise KeyboardInterrupt

    def on_end(self, ended: Any) -> None:
        pass


def _retire_worker() -> None:
    """Python warns of a fork in a process that has threads."""
    if _workers and get_ident() == main_thread().ident:
        worker = _workers.pop()
        worker.jobs.put(None)
        worker.join()


event.register("numba:run_pass", _StopCompiling())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_retire_worker, after_in_child=_workers.clear)
