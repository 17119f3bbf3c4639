"""Comparing classifiers on tables."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from driftmix.comparison.groups import fit_with_groups
from driftmix.comparison.protocol import Protocol, Tables, filling_gaps
from driftmix.comparison.result import Comparison
from driftmix.comparison.runs import Runner
from driftmix.core.arrays import Ints
from driftmix.core.classifier import Classifier
from driftmix.core.measures import Predictions
from driftmix.core.parameters import seeded
from driftmix.core.validation import as_pandas, check_labels, check_row_order, has_gaps


class Split(NamedTuple):
    """Rows to fit a model to, and rows to grade it on."""

    X_train: Any
    y_train: Any
    X_test: Any
    y_test: Any
    fit_params: Mapping[str, Any] = {}  # each goes to the methods whose `fit` takes it
    rows: Ints | None = None  # the test rows' positions in their table


def make_folds(
    X: Any, y: Any, groups: Any = None, n_folds: int = 5, random_state: int = 0
) -> Iterator[Split]:
    """Shuffled, stratified folds, which keep any `groups` whole. Few are left out in turn."""
    X = as_pandas(X)
    labels = check_labels(y, np.shape(X)[0], X)
    check_row_order(X, groups, "groups")
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    codes = np.unique(labels, return_inverse=True)[1]
    splitter = kind(n_folds, shuffle=True, random_state=random_state)
    if groups is not None and len(np.unique(groups := np.asarray(groups))) <= n_folds:
        splitter = LeaveOneGroupOut()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a rare class
        folds = list(splitter.split(X, codes, groups))
    for train, test in folds:
        more = {}
        # A method's own folds can keep groups whole only if some class has two of them.
        if (
            groups is not None
            and pd.Series(groups[train]).groupby(codes[train]).nunique().max() > 1
        ):
            more["groups"] = groups[train]
        if len(test):
            parts = [_safe_indexing(part, rows) for rows in (train, test) for part in (X, labels)]
            yield Split._make([*parts, more, test])


def _fitted(model: Any, split: Split) -> Any:
    given = {n: value for n, value in split.fit_params.items() if has_fit_parameter(model, n)}
    # A grid search meets this warning at the corners of its grid.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if (groups := split.fit_params.get("groups")) is None or "groups" in given:
            return model.fit(split.X_train, split.y_train, **given)
        return fit_with_groups(model, split.X_train, split.y_train, groups, **given)


def _has_gaps(split: Split) -> bool:
    return has_gaps(split.X_train) or has_gaps(split.X_test)


def _without_gaps(split: Split) -> Split:
    """A gap takes its variable's median in the training rows."""
    if not _has_gaps(split):
        return split
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    imputer.set_output(transform="pandas" if hasattr(split.X_train, "iloc") else "default")
    try:
        X_train = imputer.fit_transform(split.X_train)
    except ValueError as error:
        raise ValueError(
            f"The gaps cannot be filled ({error}). Put an imputer in the method's pipeline."
        ) from error
    return split._replace(X_train=X_train, X_test=imputer.transform(split.X_test))


def _pooled(splits: list[Split], models: list[Any]) -> Predictions:
    """Each model's predictions for its test rows, one fold after the other."""
    labels = np.concatenate([split.y_test for split in splits])
    classes = np.unique(np.concatenate([labels, *(split.y_train for split in splits)]))
    predictions, proba = [], []
    for split, model in zip(splits, models, strict=True):
        if hasattr(model, "predict_proba"):
            own = model.predict_proba(split.X_test)
            proba.append(np.zeros((len(own), len(classes))))
            proba[-1][:, np.searchsorted(classes, model.classes_)] = own
        if getattr(type(model), "predict", None) is Classifier.predict:  # known to be the arg-max
            predictions.append(model.classes_[own.argmax(axis=1)])
        else:
            predictions.append(model.predict(split.X_test))
    return Predictions(
        labels, np.concatenate(predictions), np.vstack(proba) if proba else None, classes, 0
    )


@dataclass(frozen=True)
class _CrossValidation(Protocol):
    n_folds: int

    def _splits(self, data: Any, run: int, seed: int) -> list[Split]:
        if not callable(data):
            X, y, groups = (*data, None)[:3]
            return list(make_folds(X, y, groups, self.n_folds, seed))
        splits = list(data(run))
        if not all(isinstance(split, Split) for split in splits):
            raise ValueError("A table's function must return a list of Split: see make_folds.")
        return splits

    def run_once(self, model: Any, data: Any, run: int, seed: int) -> Tables:
        splits = self._splits(data, run, seed)
        if not any(map(_has_gaps, splits)):
            return self._score(model, splits, seed)
        return filling_gaps(
            model,
            lambda fill: self._score(
                model, list(map(_without_gaps, splits)) if fill else splits, seed
            ),
        )

    def _score(self, model: Any, splits: list[Split], seed: int) -> Tables:
        started = time.process_time()
        models = [_fitted(seeded(model, seed), split) for split in splits]
        result = _pooled(splits, models)
        line = result.measures() | {"cpu_seconds": time.process_time() - started}

        folds = np.repeat(range(len(splits)), [len(split.y_test) for split in splits])
        accuracies = np.bincount(folds, result.predictions == result.labels) / np.bincount(folds)
        lines = [
            {"accuracy": accuracy} | (self.extra(fitted, split) if self.extra else {})
            for accuracy, fitted, split in zip(accuracies, models, splits, strict=True)
        ]
        numbers = [name for name, value in lines[0].items() if isinstance(value, Real)]
        line |= {name: np.mean([own[name] for own in lines]) for name in numbers}
        tables: Tables = {
            "scores": [line],
            "parts": [{"fold": k} | own for k, own in enumerate(lines)],
        }
        if self.keep_predictions:
            by_row = result.by_row().assign(fold=folds)
            if all(split.rows is not None for split in splits):
                by_row["row"] = np.concatenate([np.asarray(split.rows) for split in splits])
            tables["predictions"] = by_row.sort_values("row")
        return tables


def compare_tables(
    methods: Mapping[str, Any],
    tables: Mapping[str, Any],
    *,
    runs: int = 1,
    seed: int | None = None,
    n_folds: int = 5,
    extra: Callable[[Any, Split], dict[str, Any]] | None = None,
    keep_predictions: bool = False,
    skip_failures: bool = False,
    **running: Any,
) -> Comparison:
    """Cross-validate every method on every table. All get the same folds.

    Whatever a method selects or tunes, it does so on the training rows alone. `accuracy` is the
    mean over the folds, as in scikit-learn. The other measures pool the folds' predictions, so that
    rare classes count properly. A method that cannot take missing values gets the training rows'
    medians in their place.

    Parameters
    ----------
    methods : dict of scikit-learn classifiers by name
    tables : dict of `(X, y)` or `(X, y, groups)` by name
        The folds keep each group whole, and so do the methods' own. For a simulation or folds of
        your own, give a function from the run's number to a list of `Split`.
    runs : int
        Repeats, each with another seed for the folds and for every `random_state` that is None.
    n_folds : int
    extra : function or None
        Takes a fitted model and its `Split`, and returns more columns for the fold's line in
        `parts`. The means of those that are numbers go into `scores`.
    seed, keep_predictions, skip_failures, n_jobs, cache, progress : as in `compare_streams`
    """
    for name, model in methods.items() if isinstance(methods, Mapping) else ():
        regressor = isinstance(model, BaseEstimator) and is_regressor(model)
        if regressor or not hasattr(model, "get_params"):
            raise ValueError(
                f"{name} is no scikit-learn classifier, which tables need. Give an instance of a "
                "class that derives from ClassifierMixin and BaseEstimator."
            )
    protocol = _CrossValidation(runs, seed, extra, keep_predictions, skip_failures, n_folds)
    return protocol.compare(methods, tables, Runner(**running))
