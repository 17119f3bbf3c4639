"""What GMM-VRD and its follow-up share: a detector, and a mixture that may outgrow its arrays."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from driftmix.core.arrays import Floats, Ints
from driftmix.streams.detectors import Detector
from driftmix.streams.gaussians import GaussianStreamClassifier
from driftmix.streams.kernels.mixture import with_capacity


def fresh_state(detector: Detector) -> Floats:
    detector.compiled_step()  # a step that cannot compile fails here, before anything changes
    return np.array(detector.start(), np.float64)


class RetrainingMixture(GaussianStreamClassifier):
    detector: Detector | None

    @abstractmethod
    def _default_detector(self) -> Detector: ...

    def _chosen_detector(self) -> Detector:
        if self.detector is None:
            return self._default_detector()
        if not isinstance(self.detector, Detector):
            raise TypeError(f"detector must be a Detector, such as ECDD(), not {self.detector!r}.")
        return clone(self.detector)

    def _restart(self, X: Any, n_features: int) -> None:
        super()._restart(X, n_features)
        self.detector_ = self._chosen_detector()

    def _run_with_room(
        self, run: Callable[..., int], X: Floats, codes: Ints, proba: Floats, flags: Ints
    ) -> None:
        watch = self.detector_.compiled_step()
        done = 0
        capacity = proba.shape[1] * self._state.training.max_components
        while done < len(X):
            mixture = with_capacity(self._state.mixture, capacity)
            if mixture is not self._state.mixture:
                self._state = self._state._replace(mixture=mixture)
            done += run(self._state, watch, X[done:], codes[done:], proba[done:], flags[done:])
            capacity = 2 * len(mixture.labels)  # the kernel stops early only when it is full
