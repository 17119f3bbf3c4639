"""Other libraries' classifiers in a form that `prequential` takes."""

from collections import deque
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from driftmix.arrays import Floats, Ints
from driftmix.parameters import count, seeded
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


class FromRiver(StreamClassifier):
    """A River classifier. `random_state` becomes its `seed`, unless it has one."""

    def __init__(self, model: Any, random_state: Any = None) -> None:
        self.model = model
        self.random_state = random_state

    def _start(self, n_features: int) -> Any:
        unseeded = self.model._get_params().get("seed", 0) is None
        return self.model.clone({"seed": draw_seed(self.random_state)} if unseeded else None)

    def _run(self, X: Floats, codes: Ints, proba: Floats) -> Events:
        model, names = self._state, getattr(self, "feature_names_in_", range(X.shape[1]))
        binary = not getattr(model, "_multiclass", True)
        if binary and proba.shape[1] > 2:
            raise ValueError(
                f"{model} takes two classes, and the stream has more. Wrap it in River's "
                "multiclass.OneVsRestClassifier."
            )
        for values, code, out in zip(X, codes.tolist(), proba, strict=True):
            x = dict(zip(names, values.tolist(), strict=True))
            try:
                answer = model.predict_proba_one(x)
            except NotImplementedError:
                answer = {model.predict_one(x): 1.0}
            for label, chance in answer.items():
                if label is not None and label < len(out):
                    out[int(label)] = chance
            if code != UNLABELLED:
                model.learn_one(x, bool(code) if binary else code)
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

    def _fit(self, rows: Floats, labels: Ints) -> Any:
        return clone(self._state["template"]).fit(self._table(rows), labels)

    def _predict(self, fitted: Any, X: Floats, out: Floats) -> None:
        if isinstance(fitted, int):  # the only class of its window
            out[:, fitted] = 1
        elif hasattr(fitted, "predict_proba"):
            out[:, fitted.classes_] = fitted.predict_proba(self._table(X))
        elif fitted is not None:
            out[np.arange(len(X)), fitted.predict(self._table(X))] = 1
