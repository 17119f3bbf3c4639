"""Checking a second table of rows against the training table, before anything is fitted."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from driftmix.core.arrays import Floats
from driftmix.core.validation import check_rows, remember_columns


class TrainingTable(BaseEstimator):
    """Holds the training table's columns, for scikit-learn's checks of count and names."""


def check_same_columns(X: ArrayLike, other: ArrayLike, table: Any = None) -> tuple[Floats, Floats]:
    """Both tables as floats. `table` is an unfitted estimator, whose tags may allow gaps."""
    table = TrainingTable() if table is None else table
    rows = check_rows(table, X, as_fitted=False)
    remember_columns(table, X)
    return rows, check_rows(table, other, as_fitted=True)
