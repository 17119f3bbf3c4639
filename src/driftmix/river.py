"""This package's stream models as River classifiers. It needs `pip install driftmix[river]`."""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from river.base import Classifier

from driftmix.streams.base import StreamClassifier
from driftmix.streams.kernels.rows import UNLABELLED
from driftmix.validation import LARGEST_VALUE, check_rows, fitted_names


class RiverAdapter(Classifier):
    """Runs a copy of `model`, which goes on from where it is if it has been fitted.

    The variables are the fitted model's, or else `features`, or the keys of the first row learned.
    A key that a row lacks is a missing value, which only `DriftMixture` accepts.
    """

    def __init__(self, model: StreamClassifier, features: Sequence[Hashable] | None = None) -> None:
        if not isinstance(model, StreamClassifier):
            raise TypeError(f"RiverAdapter takes a stream model of driftmix, not {model!r}.")
        self.model, self.features = model, features
        self._model = deepcopy(model)
        self._keys = fitted_names(model) or list([] if features is None else features)
        if features is not None and set(features) != set(self._keys):
            raise ValueError(f"features must be the names that the model has, {self._keys}.")
        # A row to learn waits here for the next row to predict, so that one call does both.
        self._rows, self._codes = np.empty((2, 0)), np.array([UNLABELLED, UNLABELLED])

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def model_(self) -> StreamClassifier:
        """The model, for `events_` or `save`. Read this anew each time: a row may be waiting."""
        if self._codes[0] != UNLABELLED:
            self._learn_waiting(1)
        return self._model

    def _learn_waiting(self, n_rows: int) -> list[float]:
        proba = np.zeros((n_rows, len(self._model._codes)))
        self._model._learn_one(self._rows[:n_rows], self._codes[:n_rows], proba)
        self._codes[0] = UNLABELLED
        return proba[-1].tolist()

    def _values(self, x: dict[Any, Any]) -> Any:
        keys = self._keys or list(x)
        try:
            values = [x[key] for key in keys]
            if len(x) == len(keys) and sum(map(abs, values)) <= LARGEST_VALUE:
                return values
        except (KeyError, TypeError):
            pass
        if self.features is None and (new := [key for key in x if key not in keys]):
            raise ValueError(f"The variable {new[0]!r} is new: list them all in `features`.")
        row = pd.DataFrame([[np.nan if x.get(key) is None else x[key] for key in keys]], None, keys)
        return check_rows(self._model, row.rename(columns=str), as_fitted=False)[0]

    def _place(self, position: int, x: dict[Any, Any]) -> None:
        values = self._values(x)
        if not self._rows.size:
            if len(values) != self._model.n_features_in_:
                raise ValueError(
                    f"The model takes {self._model.n_features_in_} variables, not {x}."
                )
            self._keys, self._rows = self._keys or list(x), np.empty((2, len(values)))
        self._rows[position] = values

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        model = self.model_
        if (code := getattr(model, "_codes", {}).get(y)) is not None:
            self._place(0, x)
            self._codes[0] = code
            return
        keys, row = self._keys or list(x), np.array([self._values(x)], float)
        names = fitted_names(model) if hasattr(model, "classes_") else keys
        model.partial_fit(row if names is None else pd.DataFrame(row, columns=names), [y])
        self._keys = keys

    def predict_proba_one(self, x: dict[Any, Any], **kwargs: Any) -> dict[Any, float]:
        model = self._model
        if not hasattr(model, "classes_"):
            return {}
        self._place(1, x)
        if self._codes[0] != UNLABELLED and any(proba := self._learn_waiting(2)):
            return dict(zip(model._codes, proba, strict=True))
        (row,), _ = model._test_then_train(self._rows[1:], self._codes[1:])
        return dict(zip(model._codes, row[model._columns].tolist(), strict=True))

    def predict_one(self, x: dict[Any, Any], **kwargs: Any) -> Any:
        proba = self.predict_proba_one(x)
        return max(sorted(proba), key=proba.__getitem__, default=None)  # ties as in `predict`
