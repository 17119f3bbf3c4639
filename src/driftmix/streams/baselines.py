"""Classifiers that ignore `X`. A stream method that cannot beat them has learned nothing."""

import numpy as np
from sklearn.utils import Tags

from driftmix.core.arrays import Floats, Ints
from driftmix.streams.base import StreamClassifier
from driftmix.streams.events import NO_EVENTS, Events
from driftmix.streams.kernels.rows import UNLABELLED


class _Baseline(StreamClassifier):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = tags.input_tags.allow_nan = True
        return tags


class MajorityClass(_Baseline):
    """Predicts the class seen most often so far."""

    title = "Majority class"

    def _start(self, n_features: int) -> None:
        return None

    def _run(self, X: Floats, codes: Ints, proba: Floats) -> Events:
        """Rows that are left blank get the class counts."""
        return NO_EVENTS


class PreviousLabel(_Baseline):
    """Predicts the label learned last."""

    title = "Previous label"

    def _start(self, n_features: int) -> int:
        return UNLABELLED

    def _run(self, X: Floats, codes: Ints, proba: Floats) -> Events:
        history = np.append(self._state, codes)
        positions = np.where(history != UNLABELLED, np.arange(len(history)), 0)
        latest = history[np.maximum.accumulate(positions)]
        proba[:] = latest[:-1, None] == np.arange(proba.shape[1])
        self._state = int(latest[-1])
        return NO_EVENTS
