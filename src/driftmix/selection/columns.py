"""Checking a second table of rows against the training table, before anything is fitted."""

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from driftmix.core.arrays import Floats
from driftmix.core.validation import check_rows, remember_columns


class TrainingTable(BaseEstimator):
    """Holds the training table's columns, for scikit-learn's checks of count and names."""


def check_same_columns(X: ArrayLike, other: ArrayLike) -> tuple[Floats, Floats]:
    """Both tables as floats."""
    table = TrainingTable()
    rows = check_rows(table, X, as_fitted=False)
    remember_columns(table, X)
    return rows, check_rows(table, other, as_fitted=True)
