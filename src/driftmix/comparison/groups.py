"""Giving the rows' groups to every part of a model that splits rows."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, StratifiedGroupKFold, TimeSeriesSplit
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.utils.validation import has_fit_parameter

from driftmix.core.composites import models_in, parts_of

_KEEPING_ROWS = (Pipeline, FeatureUnion, VotingClassifier)  # their parts get all rows


class _AcceptsGroups(TransformerMixin, BaseEstimator):
    """A step that does nothing, so that a pipeline takes groups whatever its other steps are."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        self.fitted_ = True
        return self

    def transform(self, X: Any) -> Any:
        return X


class _AdaBoost(AdaBoostClassifier):
    """Takes no groups, where the original would stop them from reaching any other part."""

    get_metadata_routing = BaseEstimator.get_metadata_routing


def _is_scikit_learns(model: Any) -> bool:
    return any(
        kind.__module__.startswith("sklearn.") and vars(kind).get("fit") is type(model).fit
        for kind in type(model).__mro__
    )


def _walk(model: Any, all_rows: bool = True) -> Iterator[tuple[Any, bool]]:
    """The model and the parts that groups can reach, each with whether it is fitted to all rows."""
    yield model, all_rows
    if _is_scikit_learns(model) and not isinstance(model, FrozenEstimator | AdaBoostClassifier):
        for part in parts_of(model):
            yield from _walk(part, all_rows and isinstance(model, _KEEPING_ROWS))


def _group_splitter(cv: Any, most: int) -> Any:
    """Folds like `cv` that keep groups whole, or None if the user has laid them out."""
    if "Group" in type(cv).__name__:
        return cv
    if isinstance(cv, PredefinedSplit | TimeSeriesSplit):
        return None
    if not (cv is None or isinstance(cv, int | np.integer) or hasattr(cv, "get_n_splits")):
        return None
    n_folds = int(cv) if isinstance(cv, int | np.integer) else getattr(cv, "n_splits", 5)
    seed = getattr(cv, "random_state", None) or 0
    return StratifiedGroupKFold(max(2, min(n_folds, most)), shuffle=True, random_state=seed)


def _keep_groups_whole(model: Any, y: Any, groups: Any, all_rows: bool) -> bool:
    """Set the model's own folds, and say whether they still need `groups` when it is fitted."""
    n_groups = len(set(groups))
    splitter = _group_splitter(model.cv, n_groups if all_rows else n_groups // 2)
    if splitter is None or (isinstance(model, StackingClassifier) and not all_rows):
        return False  # a stack routes nothing to its folds
    if all_rows:
        model.cv = [fold for fold in splitter.split(y, y, groups) if all(map(len, fold))]
    else:
        model.cv = splitter
    return not all_rows


def _clear_the_way(model: Any) -> None:
    """Mend the places at which scikit-learn's routing of groups would fail."""
    grid = getattr(model, "param_grid", None) or getattr(model, "param_distributions", None)
    if list(models_in(grid)) and isinstance(model.estimator, Pipeline):
        model.estimator.steps.insert(0, ("groups", _AcceptsGroups()))
    elif isinstance(model, StackingClassifier):  # its last model gets whatever its members get
        last = LogisticRegression() if model.final_estimator is None else model.final_estimator
        model.final_estimator = make_pipeline(_AcceptsGroups(), last)
    elif type(model) is AdaBoostClassifier:
        model.__class__ = _AdaBoost


def fit_with_groups(model: Any, X: Any, y: Any, groups: Any, **more: Any) -> Any:
    """Fit `model`, which is changed so that its searches and its parts keep the groups whole."""
    routed = False
    for part, all_rows in list(_walk(model)):
        if has_fit_parameter(part, "groups"):
            routed = True
        elif _is_scikit_learns(part) and hasattr(part, "cv"):
            routed |= _keep_groups_whole(part, y, groups, all_rows)
    if not routed:
        return model.fit(X, y, **more)
    for part, _ in list(_walk(model)):
        _clear_the_way(part)
    with config_context(enable_metadata_routing=True):
        for part, _ in _walk(model):
            if has_fit_parameter(part, "groups"):
                part.set_fit_request(groups=True)
        return model.fit(X, y, groups=groups, **more)
