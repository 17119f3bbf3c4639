"""Checks of an estimator's parameters, which return them as the one type that kernels take."""

import itertools
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import clone


def count(name: str, value: Any, minimum: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def positive(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}.")
    return float(value)


def not_negative(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}.")
    return float(value)


def between(name: str, value: Any, low: float = 0, high: float = 1) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, not {value!r}.")
    return float(value)


def one_of(name: str, value: Any, options: Sequence[Any]) -> Any:
    if value not in options:
        raise ValueError(f"{name} must be one of {list(options)}, not {value!r}.")
    return value


def seeded(model: Any, seed: int) -> Any:
    """A clone whose every `random_state` that is None, at any depth, is `seed`, `seed + 1`…"""
    parts, seeds = (model := clone(model)).get_params(), itertools.count(seed)
    for name in sorted(parts, key=lambda name: name.count("__")):
        if name.endswith("random_state") and parts[name] is None:
            model.set_params(**{name: next(seeds) % 2**32})
        elif (
            hasattr(parts[name], "get_n_splits") and getattr(parts[name], "random_state", 0) is None
        ):
            parts[name].random_state = next(seeds) % 2**32  # a splitter has no `set_params`
    return model
