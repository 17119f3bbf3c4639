"""One re-entrant lock for each model that threads may share."""

import os
from collections.abc import Callable
from copy import deepcopy
from functools import wraps
from threading import RLock
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from sklearn.base import BaseEstimator

Function = TypeVar("Function", bound=Callable[..., Any])

# Kept beside the models, so that no copy, pickle or saved file holds one.
_LOCKS: WeakKeyDictionary[Any, RLock] = WeakKeyDictionary()
if hasattr(os, "register_at_fork"):  # a lock's owner may not exist in the child
    os.register_at_fork(after_in_child=_LOCKS.clear)


def lock_of(model: Any) -> RLock:
    return _LOCKS.get(model) or _LOCKS.setdefault(model, RLock())


def locked(method: Function) -> Function:
    """Run a method under its model's lock. Work that is `sheltered` must not call it."""

    @wraps(method)
    def under_lock(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with lock_of(self):
            return method(self, *arguments, **keywords)

    return cast(Function, under_lock)


class CopiedWhole(BaseEstimator):
    """A model that changes its arrays in place, and whose copies and pickles share none of them."""

    @locked
    def __getstate__(self) -> dict[str, Any]:
        return deepcopy(super().__getstate__())  # pickle reads it after the lock is released

    def __setstate__(self, state: dict[str, Any]) -> None:
        # joblib hands over large arrays read-only, and kernels write to theirs.
        super().__setstate__(deepcopy(state))
