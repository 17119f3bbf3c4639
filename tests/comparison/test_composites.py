"""Groups and gaps reach the models inside other models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import RFE
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, RandomizedSearchCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from driftmix import compare_streams, compare_tables

GROUPS = np.repeat(range(24), 3)
GROUPED = GROUPS[:, None].astype(float), GROUPS % 2, GROUPS


class Blind(ClassifierMixin, BaseEstimator):
    """Fails if it must predict a group that it has learned. The one variable is the group."""

    def __init__(self, size=0):
        self.size = size

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.seen_ = set(X[:, 0])
        return self

    def predict_proba(self, X):
        assert not self.seen_ & set(X[:, 0])
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)

    def transform(self, X):
        return X


class Grouped(Blind):
    """Also fails unless it gets its rows' groups."""

    def fit(self, X, y, groups=None):
        assert np.array_equal(groups, X[:, 0])
        return super().fit(X, y)


def search(model, grid=None, cv=2):
    return GridSearchCV(model, grid or {}, cv=cv, error_score="raise")


BOOSTED = AdaBoostClassifier(n_estimators=2)
SWAPPED = {"step": [Grouped(), StandardScaler()]}
HOLDING = {
    "pipeline": make_pipeline(SimpleImputer(), make_pipeline(Grouped(), LogisticRegression())),
    "search": search(Blind(), {"size": [1, 2]}, KFold(3, shuffle=True)),
    "search by groups": search(Blind(), cv=GroupKFold(2)),
    "search of a model with groups": search(Grouped()),
    "search in a pipeline": make_pipeline(SimpleImputer(), search(make_pipeline(Grouped()))),
    "search of a search": search(search(Grouped(), cv=5)),
    "random search": RandomizedSearchCV(Grouped(), {"size": [1]}, n_iter=1, error_score="raise"),
    "swapped steps": search(Pipeline([("step", "passthrough"), ("last", Blind())]), SWAPPED),
    "boosting": search(make_pipeline(Grouped(), BOOSTED)),
    "calibration": search(CalibratedClassifierCV(Grouped(), cv=2)),
    "vote": VotingClassifier([("a", Grouped()), ("b", search(Blind()))]),
    "stack": StackingClassifier([("a", Grouped()), ("b", Blind())], cv=2),
}


@pytest.mark.parametrize("name", HOLDING)
def test_groups_reach_every_part_and_inner_folds_keep_them_whole(name):
    before = repr(HOLDING[name])
    result = compare_tables({name: HOLDING[name]}, {"table": GROUPED}, n_folds=2, progress=None)
    assert len(result.parts) == 2 and repr(HOLDING[name]) == before


TREE = DecisionTreeClassifier(max_depth=2)
IMPUTING = make_pipeline(SimpleImputer(), LogisticRegression())
WRAPPERS = {
    "boosting": AdaBoostClassifier(TREE, n_estimators=3),
    "bagging": BaggingClassifier(LogisticRegression(), 2),
    "elimination": RFE(TREE),
    "pairs": OneVsOneClassifier(TREE),
    "candidate": search(Pipeline([("last", TREE)]), {"last": [KNeighborsClassifier()]}),
    "late imputer": make_pipeline(PCA(), IMPUTING),
    "one member imputes": VotingClassifier([("a", IMPUTING), ("b", LogisticRegression())]),
    "one column is imputed": make_pipeline(
        make_column_transformer((SimpleImputer(), [0]), remainder="passthrough"),
        LogisticRegression(),
    ),
}


@pytest.mark.parametrize("compare", [compare_tables, compare_streams])
@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper_that_takes_no_gaps_gets_them_filled(name, compare):
    y = np.arange(260) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(260, 2)) + np.outer(y, [5, 0]))
    X.iloc[::9, 1] = np.nan
    result = compare({name: WRAPPERS[name]}, {"data": (X, y)}, progress=None)
    assert result.scores["accuracy"].item() > 0.9
