"""What every classifier of this package derives from its probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from driftmix.core.arrays import Floats, blocks
from driftmix.core.validation import check_labels, check_rows


class RowModel(BaseEstimator):
    """A fitted model that answers row by row, in blocks."""

    classes_: NDArray[Any]

    def _rows(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "classes_"):
            check_is_fitted(self)
        return check_rows(self, X, as_fitted=True)

    def _block_size(self) -> int:
        """The rows to work on at once: few enough to need little memory and time."""
        return 2**20 // (self.n_features_in_ + len(self.classes_))

    def _in_blocks(self, compute: Callable[..., NDArray[Any]], *arrays: NDArray[Any]) -> Any:
        """`compute(*arrays)`, for a computation that gives one line for each row."""
        n_rows = len(arrays[0])
        size = self._block_size()
        if n_rows <= size:
            return compute(*arrays)
        result = None
        for block in blocks(n_rows, size):
            part = compute(*(array[block] for array in arrays))
            if result is None:
                result = np.empty((n_rows, *part.shape[1:]), part.dtype)
            result[block] = part
        return result


class Classifier(ClassifierMixin, RowModel):
    def _proba(self, rows: Floats) -> Floats:
        """The class probabilities of rows that have been checked."""
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Class probabilities, in the order of `classes_`."""
        return self._in_blocks(self._proba, self._rows(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each row."""
        if len(rows := self._rows(X)) == 1:
            return self.classes_[self._proba(rows).argmax(), None].copy()
        return self.classes_[self._in_blocks(lambda part: self._proba(part).argmax(1), rows)]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy, for every type of label that `fit` takes."""
        predicted = self.predict(X)
        correct = predicted == check_labels(y, len(predicted), X)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return float(np.average(correct, weights=weights))
