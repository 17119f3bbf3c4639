"""Input checks that every classifier shares. None of them changes a model."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, column_or_1d, get_tags
from sklearn.utils.validation import validate_data

from driftmix.arrays import Floats

LARGEST_VALUE = 1e100  # sums of squares stay far from overflow


def _as_floats(model: BaseEstimator, X: ArrayLike, as_fitted: bool) -> Floats:
    # scikit-learn's checks would cost many times the work on a single row.
    unnamed = as_fitted and not hasattr(model, "feature_names_in_")
    if (
        unnamed
        and type(X) is np.ndarray
        and X.shape == (1, model.n_features_in_)
        and X.dtype == float
    ):
        return X
    if isinstance(X, pd.DataFrame):
        for name, dtype in X.infer_objects().dtypes.items():
            if not pd.api.types.is_numeric_dtype(getattr(dtype, "categories", dtype)):
                raise ValueError(f"Column {name!r} holds {dtype}, not numbers: encode or drop it.")
    options = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}
    if as_fitted:
        return validate_data(model, X, reset=False, **options)
    return check_array(X, estimator=model, input_name="X", **options)


def check_rows(model: BaseEstimator, X: ArrayLike, *, as_fitted: bool) -> Floats:
    """`X` as floats. With `as_fitted`, its columns must be those the model has seen."""
    rows = _as_floats(model, X, as_fitted)
    if not np.abs(rows).max() <= LARGEST_VALUE:
        _refuse_unusable(model, rows)
    # One array type for every input, or numba would compile each kernel again.
    return rows if rows.flags.carray else np.require(rows, requirements=["C", "A", "W"])


def _refuse_unusable(model: BaseEstimator, rows: Floats) -> None:
    takes_nan = get_tags(model).input_tags.allow_nan
    usable = (np.abs(rows) <= LARGEST_VALUE) | (takes_nan & np.isnan(rows))
    if not usable.all():
        row, column = np.argwhere(~usable)[0]
        refused = "infinity" if takes_nan else "NaN, infinity"
        raise ValueError(
            f"X holds {rows[row, column]} at row {row}, column {column} (counted from 0). "
            f"{type(model).__name__} cannot use {refused} or values beyond "
            f"±{LARGEST_VALUE:g}: drop that row, or impute or rescale the column."
        )


def remember_columns(model: BaseEstimator, X: ArrayLike) -> None:
    """Store the number and the names of the columns, once all checks have passed."""
    validate_data(model, X, skip_check_array=True)


def check_labels(y: ArrayLike | None, n_rows: int | None = None) -> NDArray[Any]:
    """`y` as a vector of class labels that can be sorted."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    # NumPy would turn the list [1, "a", nan] into three strings.
    typed = pd.Series(y) if isinstance(y, list) and np.ndim(y) == 1 else y
    if isinstance(typed, pd.Series):
        typed = typed.to_numpy()
    labels = column_or_1d(typed, warn=True)
    if n_rows is not None and len(labels) != n_rows:
        raise ValueError(f"X has {n_rows} rows and y has {len(labels)}: give one label per row.")
    if labels.dtype == object and pd.api.types.infer_dtype(labels) != "string":
        labels = pd.Series(labels).infer_objects().to_numpy()
    missing = pd.isna(labels)
    if missing.any():
        raise ValueError(f"y is missing (NaN) at row {missing.argmax()}: drop the row or label it.")
    distinct = sorted_classes(pd.unique(labels))
    for label in distinct.tolist():
        if isinstance(label, float) and not label.is_integer():
            raise ValueError(
                f"Unknown label type: y holds {label}, so it looks continuous. "
                "If such values name classes, pass them as strings."
            )
    return labels


def sorted_classes(labels: NDArray[Any]) -> NDArray[Any]:
    """The distinct labels in order."""
    try:
        return np.unique(labels)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in labels}))
        raise ValueError(f"The labels mix {kinds}: convert them all to one type.") from None
