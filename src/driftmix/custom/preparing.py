"""Which methods run on a user's table, and what each of them is given."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from driftmix.arrays import Ints
from driftmix.tables.reading import Table

MAX_STREAM_ROWS, MAX_STREAM_VARIABLES, MAX_FULL_COVARIANCE = 5_000_000, 5_000, 100
MAX_TABLE_ROWS, MAX_TABLE_CELLS, MAX_SVM_ROWS = 200_000, 20_000_000, 5_000
FOLDS = 5


def check_stream(table: Table, min_rows: int) -> None:
    n, d = table.X.shape
    if table.y.nunique() < 2:
        raise ValueError(f"The target {table.y.name!r} has a single class: name another column.")
    if n < min_rows:
        raise ValueError(f"A stream needs {min_rows} labelled rows, and this has {n}: give more.")
    if n > MAX_STREAM_ROWS or d > MAX_STREAM_VARIABLES:
        raise ValueError(
            f"The stream has {n:,} rows and {d:,} variables; the limits are {MAX_STREAM_ROWS:,} "
            f"and {MAX_STREAM_VARIABLES:,}. Take a part of it, or use prequential_chunks."
        )


def check_table(table: Table) -> None:
    if (table.y.value_counts() >= FOLDS).sum() < 2:
        raise ValueError(
            f"Cross-validation needs two classes of {FOLDS} rows or more, which the target "
            f"{table.y.name!r} lacks. Name another column, or give more rows."
        )
    if len(table.X) > MAX_TABLE_ROWS or table.X.size > MAX_TABLE_CELLS:
        raise ValueError(
            f"The table has {len(table.X):,} rows and {table.X.size:,} cells; the limits are "
            f"{MAX_TABLE_ROWS:,} and {MAX_TABLE_CELLS:,}. Take a sample of its rows."
        )


def filled(X: pd.DataFrame) -> pd.DataFrame:
    """A gap takes the variable's latest value, or 0 if it has had none."""
    return X.ffill().fillna(0.0)


def standardised(X: pd.DataFrame, warmup: int) -> pd.DataFrame:
    """Scaled by the mean and standard deviation so far, which stay fixed after the warm-up.

    A variable with no spread by then follows its rows until it has one. No row sees a later one.
    """

    def column(values: pd.Series) -> pd.Series:
        spread = (values.cummax() > values.cummin()).to_numpy()
        so_far = values.iloc[: max(warmup, spread.argmax() + 1)].expanding()
        mean, sd = (part.reindex(values.index).ffill() for part in (so_far.mean(), so_far.std()))
        return (values - mean) / sd.where(sd > 0, np.inf)

    return filled(X.apply(column))


def grouped_folds(codes: Ints, groups: Ints, seed: int) -> list[tuple[Ints, Ints]]:
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    return [split for split in splitter.split(codes, codes, groups) if len(split[1])]


def fit_on(rows: Ints, model: Any, X: pd.DataFrame, codes: Ints, groups: Ints | None) -> Any:
    """The model fitted to those rows, behind a step that fills gaps with their medians."""
    steps = [("model", model)]
    if X.isna().any(axis=None):
        steps.insert(0, ("gaps", SimpleImputer(strategy="median", keep_empty_features=True)))
    grouped = groups is not None and has_fit_parameter(model, "groups")
    more = {"model__groups": groups[rows]} if groups is not None and grouped else {}
    return Pipeline(steps).fit(X.iloc[rows], codes[rows], **more)
