"""One thread for linear algebra during a fit: on matrices this small, more threads only spin."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds
_lock = Lock()
_limit = ExitStack()
_running = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so of fits that overlap only the last lifts it."""
    global _running
    with _lock:
        if not _running:
            _limit.enter_context(_thread_pools().select(user_api="blas").limit(limits=1))
        _running += 1
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                _limit.close()
