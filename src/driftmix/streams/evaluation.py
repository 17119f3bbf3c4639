"""Prequential evaluation: predict each row, then learn it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.utils import _safe_indexing, indexable

from driftmix.arrays import Floats, Ints
from driftmix.parameters import between, count
from driftmix.streams.base import StreamClassifier
from driftmix.streams.events import NO_EVENTS, Events
from driftmix.streams.kernels.rows import UNLABELLED
from driftmix.validation import check_labels, check_rows, sorted_classes


@dataclass(frozen=True, repr=False)
class PrequentialResult:
    """Every row's prediction, and scores over the rows from `warmup` on.

    Rows before the first label arrives, row 0 among them, get the first class as a placeholder.
    """

    labels: NDArray[Any]
    predictions: NDArray[Any]
    probabilities: Floats | None  # row × class; None if the model gives none
    classes: NDArray[Any]
    warmup: int
    events: pd.DataFrame  # `row` and `kind` of every event
    model: Any  # the clone, after the last row

    def __repr__(self) -> str:
        scored = len(self.labels) - self.warmup
        return f"PrequentialResult(accuracy={self.accuracy:.4f}, over {scored} rows)"

    @cached_property
    def _correct(self) -> NDArray[np.bool_]:
        return (self.predictions == self.labels)[self.warmup :]

    def _class_counts(self, labels: NDArray[Any], weights: ArrayLike | None = None) -> Floats:
        columns = np.searchsorted(self.classes, labels[self.warmup :])
        return np.bincount(columns, weights, len(self.classes)).astype(float)

    def _kappa_against(self, baseline: float) -> float:
        return (self.accuracy - baseline) / (1 - baseline) if baseline < 1 else np.nan

    @property
    def accuracy(self) -> float:
        return float(self._correct.mean())

    @property
    def recall(self) -> pd.Series:
        """Accuracy within each class that occurs among the scored rows."""
        hits = pd.Series(self._class_counts(self.labels, self._correct), self.classes)
        return (hits / self._class_counts(self.labels)).dropna()

    @property
    def balanced_accuracy(self) -> float:
        return float(self.recall.mean())

    @property
    def kappa(self) -> float:
        """Cohen's kappa: 0 is chance, 1 is perfect. NaN if chance is already perfect."""
        agreements = self._class_counts(self.labels) @ self._class_counts(self.predictions)
        return self._kappa_against(float(agreements) / len(self._correct) ** 2)

    @property
    def kappa_temporal(self) -> float:
        """Kappa against repeating the previous row's label; negative if that does better."""
        previous = np.concatenate([self.classes[:1], self.labels[:-1]])
        return self._kappa_against(float((previous == self.labels)[self.warmup :].mean()))

    def accuracy_over_time(self, block_size: int = 250) -> pd.Series:
        """Accuracy in consecutive blocks of scored rows, indexed by each block's middle row."""
        starts = np.arange(0, len(self._correct), count("block_size", block_size))
        sizes = np.diff(starts, append=len(self._correct))
        middles = pd.Index(self.warmup + starts + sizes // 2, name="row")
        return pd.Series(np.add.reduceat(self._correct, starts) / sizes, middles, name="accuracy")


def prequential(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    warmup: int = 200,
    *,
    delay: int = 0,
    label_share: float = 1.0,
    label_seed: int = 0,
) -> PrequentialResult:
    """Test, then train, a fresh clone of `model` on each row in turn.

    Parameters
    ----------
    model : any scikit-learn classifier with `partial_fit`. This package's run compiled.
    warmup : rows at the start that are predicted and learned, but not scored.
    delay : a row's label is learned only after this many further rows have been predicted.
    label_share : the chance that a row's label ever arrives. Every row is still scored.
    label_seed : seeds which labels arrive. The model has its own `random_state`.
    """
    if not hasattr(model, "partial_fit"):
        raise TypeError(f"{model!r} has no partial_fit, so it cannot learn from a stream.")
    (X,) = indexable(X)
    n_rows = np.shape(X)[0]
    labels = check_labels(y, n_rows, X).copy()
    if count("warmup", warmup, minimum=0) >= n_rows:
        raise ValueError(f"warmup={warmup} leaves none of the {n_rows} rows to score: lower it.")
    # The row that is learned after each prediction, or UNLABELLED.
    lessons = np.maximum(np.arange(n_rows) - count("delay", delay, minimum=0), UNLABELLED)
    if between("label_share", label_share) < 1:
        arrives = np.random.default_rng(label_seed).random(len(labels)) < label_share
        lessons[~arrives[lessons]] = UNLABELLED

    model, classes = clone(model), sorted_classes(pd.unique(labels))
    evaluate = _compiled if isinstance(model, StreamClassifier) else _row_by_row
    predictions, probabilities, events = evaluate(model, X, labels, classes, lessons)
    if probabilities is not None:
        probabilities[np.einsum("ij->i", probabilities) == 0] = 1 / len(classes)
    table = pd.DataFrame(events)
    return PrequentialResult(labels, predictions, probabilities, classes, warmup, table, model)


def _compiled(
    model: StreamClassifier, X: Any, labels: NDArray[Any], classes: NDArray[Any], lessons: Ints
) -> tuple[NDArray[Any], Floats | None, Events]:
    rows = check_rows(model, X, as_fitted=False)
    model._restart(X, rows.shape[1])
    model.classes_, model._declared = classes, False
    taught = lessons != UNLABELLED
    codes = np.full(len(rows), UNLABELLED)
    codes[taught] = model._encode(labels[lessons[taught]])
    if np.array_equal(lessons[taught], np.flatnonzero(taught)):
        proba, events = model._test_then_train(rows, codes)
    else:  # late labels: each row passes once without its label, and later with it
        asked = np.arange(len(rows)) + np.cumsum(taught) - taught
        order = np.insert(np.arange(len(rows)), np.flatnonzero(taught) + 1, lessons[taught])
        woven = np.full(len(order), UNLABELLED)
        woven[asked[taught] + 1] = codes[taught]
        proba, events = model._test_then_train(rows[order], woven)
        proba = proba[asked]
        events["row"] = np.searchsorted(asked, events["row"]) - 1
    return classes[proba.argmax(axis=1)], proba, events


def _row_by_row(
    model: Any, X: Any, labels: NDArray[Any], classes: NDArray[Any], lessons: Ints
) -> tuple[NDArray[Any], Floats | None, Events]:
    predictions = np.repeat(classes[:1], len(labels))
    proba = np.zeros((len(labels), len(classes))) if hasattr(model, "predict_proba") else None
    fitted = False
    for row, lesson in enumerate(lessons):
        if fitted:
            x = _safe_indexing(X, [row])
            predictions[row] = model.predict(x)[0]
            if proba is not None:
                proba[row] = model.predict_proba(x)[0]
        if lesson != UNLABELLED:
            model.partial_fit(_safe_indexing(X, [lesson]), labels[[lesson]], classes=classes)
            fitted = True
    return predictions, proba, NO_EVENTS
