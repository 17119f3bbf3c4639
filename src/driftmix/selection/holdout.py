"""The paper's criterion: accuracy on one held-out set of rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftmix.core.parameters import one_of
from driftmix.core.validation import check_labels
from driftmix.selection.columns import check_same_columns
from driftmix.selection.fitting import NAMES, SEARCH, arrange, by_column, evaluate, fit_model


class HoldoutAccuracy:
    """Scores a set of variables by the held-out accuracy of a model fitted to `X` and `y`.

    A search keeps the maximum of hundreds of such scores, so its final score overstates the
    accuracy on new rows. Grade the selection on rows that the search never saw.

    Attributes
    ----------
    scores : the score of each set tried; −∞ where the model could not be fitted.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        X_held_out: ArrayLike,
        y_held_out: ArrayLike,
        covariance: str = "VVV",
    ) -> None:
        rows, held_out = check_same_columns(X, X_held_out)
        classes, codes = np.unique(check_labels(y, len(rows), X), return_inverse=True)
        self._covariance = one_of("covariance", covariance, NAMES)
        self._sample, self._columns = arrange(rows, codes), by_column(held_out)
        self._truth = pd.Index(classes).get_indexer(
            check_labels(y_held_out, len(held_out), X_held_out)
        )
        if (self._truth < 0).all():
            raise ValueError(f"No held-out label is among {classes.tolist()}: code both alike.")
        self.scores: dict[tuple[int, ...], float] = {}

    def score(self, variables: Sequence[int]) -> float:
        key = tuple(variables)
        if key not in self.scores:
            if not all(0 <= variable < len(self._columns) for variable in key):
                raise IndexError(f"{key} names a column outside 0 to {len(self._columns) - 1}.")
            subset = np.array(key, np.int64)
            fit = fit_model(self._sample, subset, self._covariance, [SEARCH])
            self.scores[key] = -np.inf
            if not fit.failed:
                predicted = evaluate(fit.parameters, self._columns, subset)[0].argmax(axis=0)
                self.scores[key] = np.count_nonzero(predicted == self._truth) / len(predicted)
        return self.scores[key]

    def gain(self, selected: Sequence[int], candidate: int) -> float:
        return self.score([*selected, candidate]) - (self.score(selected) if selected else 0.0)
