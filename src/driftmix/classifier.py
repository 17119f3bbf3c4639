"""What every classifier of this package derives from its probabilities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from driftmix.validation import check_labels


class Classifier(ClassifierMixin, BaseEstimator):
    classes_: NDArray[Any]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each row."""
        columns = self.predict_proba(X).argmax(axis=1)
        return self.classes_[columns]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy, for every type of label that `fit` takes."""
        predicted = self.predict(X)
        correct = predicted == check_labels(y, len(predicted), X)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        return float(np.average(correct, weights=weights))
