"""Other libraries' classifiers in a form that `prequential` takes."""

import itertools
import math
from collections import UserList, deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import Tags

from driftmix.core.arrays import Floats, Ints
from driftmix.core.parameters import count, seeded
from driftmix.core.validation import fitted_names, takes_gaps
from driftmix.streams.base import StreamClassifier, draw_seed
from driftmix.streams.events import NO_EVENTS, Events
from driftmix.streams.kernels.rows import UNLABELLED


def as_stream_classifier(model: Any) -> Any:
    """A scikit-learn or River classifier, ready for `prequential`.

    One without `partial_fit` is refitted every 200 rows, on the latest 1,000.
    """
    if hasattr(model, "partial_fit"):
        return model
    if hasattr(model, "learn_one") and hasattr(model, "predict_one"):
        return FromRiver(model)
    if hasattr(model, "fit") and hasattr(model, "predict"):
        return Refitted(model)
    raise TypeError(f"{model!r} is no classifier of scikit-learn's or River's kind.")


def _seeded_river(part: Any, seeds: Iterator[int]) -> Any:
    """A fresh copy of a River model, in which each part that has no seed gets its own."""
    if type(part) in (list, tuple):
        return type(part)(_seeded_river(member, seeds) for member in part)
    if isinstance(part, type) or not hasattr(part, "_get_params"):
        return part
    settings = part._get_params()
    changes = {"seed": next(seeds)} if settings.get("seed", 0) is None else {}
    steps = getattr(part, "steps", None) or getattr(part, "transformers", None)
    for name in settings:
        inner = steps[name] if isinstance(steps, dict) else getattr(part, name, None)
        if type(inner) is list or hasattr(inner, "_get_params"):
            changes[name] = _seeded_river(inner, seeds)
    copy = part.clone(changes)
    if isinstance(copy, UserList) and "model" in changes:  # its members copy one model and seed
        for position, member in enumerate(copy):
            if type(member) is type(part.model):
                copy[position] = _seeded_river(part.model, seeds)
    return copy


def _river_proba(model: Any, x: dict[Any, Any]) -> dict[Any, float]:
    try:
        return model.predict_proba_one(x)
    except NotImplementedError:
        return {model.predict_one(x): 1.0}


class FromRiver(StreamClassifier):
    """A River classifier. `random_state` seeds each part of it that has no seed.

    It gets the stream's labels, unless it knows only False and True: then the class that sorts
    last is True. A gap is a key left out, or None if the model has one of River's imputers.
    """

    def __init__(self, model: Any, random_state: Any = None) -> None:
        self.model = model
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _block_size(self) -> int:
        return 100

    def _start(self, n_features: int) -> dict[str, Any]:
        model = _seeded_river(self.model, itertools.count(draw_seed(self.random_state)))
        return {"model": model, "imputes": "Imputer" in repr(model)}

    def _dicts(self, X: Floats) -> Iterator[dict[Any, Any]]:
        names = fitted_names(self) or range(X.shape[1])
        gaps = dict.fromkeys(names) if self._state["imputes"] else {}
        for values in X.tolist():
            yield gaps | {n: v for n, v in zip(names, values, strict=True) if not math.isnan(v)}

    def _river_labels(self, X: Floats) -> list[Any]:
        """What the model calls each code."""
        state, labels = self._state, list(self._codes)
        if "binary" not in state:  # such a model has an answer before it has seen any label
            model, x = state["model"].clone(), next(self._dicts(np.nan_to_num(X[:1])))
            state["binary"] = not getattr(model, "_multiclass", True) and _river_proba(model, x)
            state["first"] = labels[:1] == (self.classes_[1:].tolist() or [1])
        if state["binary"] and len(labels) > 2:
            raise ValueError(
                f"{self.model} takes two classes, and the stream has more. Wrap it in River's "
                "multiclass.OneVsRestClassifier."
            )
        return [state["first"], not state["first"]][: len(labels)] if state["binary"] else labels

    def _run(self, X: Floats, codes: Ints, proba: Floats) -> Events:
        model, labels = self._state["model"], self._river_labels(X)
        for x, code, out in zip(self._dicts(X), codes.tolist(), proba, strict=True):
            answer = _river_proba(model, x)
            out[:] = [answer.get(label, 0) for label in labels]
            if code != UNLABELLED:
                model.learn_one(x, labels[code])
        return NO_EVENTS


class Refitted(StreamClassifier):
    """A batch classifier, fitted to the latest `window_size` rows after every `interval` rows.

    `random_state` seeds each part of it that has no seed.
    """

    def __init__(
        self, model: Any, interval: int = 200, window_size: int = 1000, random_state: Any = None
    ) -> None:
        self.model = model
        self.interval = interval
        self.window_size = window_size
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = takes_gaps(self.model)
        return tags

    def _block_size(self) -> int:
        return max(self.interval, 200)

    def _start(self, n_features: int) -> dict[str, Any]:
        count("interval", self.interval)
        window: deque[Any] = deque(maxlen=count("window_size", self.window_size))
        template = seeded(self.model, draw_seed(self.random_state))
        return {"template": template, "fitted": None, "window": window, "due": self.interval}

    def _table(self, X: Floats) -> Any:
        names = getattr(self, "feature_names_in_", None)
        return X if names is None else pd.DataFrame(X, columns=names)

    def _run(self, X: Floats, codes: Ints, proba: Floats) -> Events:
        state, done = self._state, 0
        while done < len(X):
            taught = done + np.flatnonzero(codes[done:] != UNLABELLED)[: state["due"]]
            state["due"] -= len(taught)
            end = len(X) if state["due"] else taught[-1] + 1
            self._predict(state["fitted"], X[done:end], proba[done:end])
            state["window"].extend(zip(X[taught], codes[taught], strict=True))
            if not state["due"]:
                rows, labels = map(np.array, zip(*state["window"], strict=True))
                state["due"], state["fitted"] = self.interval, int(labels[0])
                if np.ptp(labels):
                    state["fitted"] = self._fit(rows, labels)
            done = end
        return NO_EVENTS

    def _fit(self, rows: Floats, codes: Ints) -> Any:
        labels = self.classes_[self._columns][codes]
        return clone(self._state["template"]).fit(self._table(rows), labels)

    def _predict(self, fitted: Any, X: Floats, out: Floats) -> None:
        codes_of = pd.Index(list(self._codes)).get_indexer
        if isinstance(fitted, int):  # the only class of its window
            out[:, fitted] = 1
        elif hasattr(fitted, "predict_proba"):
            out[:, codes_of(fitted.classes_)] = fitted.predict_proba(self._table(X))
        elif fitted is not None:
            out[np.arange(len(X)), codes_of(fitted.predict(self._table(X)))] = 1
