"""Drift detectors: they read a stream of outcomes, where 1 is an error, and raise signals."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from driftmix.arrays import Floats
from driftmix.compiling import callback
from driftmix.parameters import between, positive
from driftmix.streams.kernels.rows import DRIFT, NORMAL, WARNING

STEP_SIGNATURE = "int64(float64[::1], boolean)"


class Detector(BaseEstimator, ABC):
    """The part of a model that decides when to retrain. Subclass it to try your own."""

    @abstractmethod
    def start(self) -> Floats:
        """A fresh state: one vector that holds the settings and the running statistics."""

    @staticmethod
    @abstractmethod
    def step(state: Floats, error: bool) -> int:
        """Update `state` in place; return 0 (normal), 1 (warning) or 2 (drift).

        numba compiles this function, so it may use only numbers, arrays and `math`. It
        freezes any global that it reads: put settings in the state.
        """

    def compiled_step(self) -> Any:
        return callback(type(self).step, STEP_SIGNATURE)

    def signals(self, errors: ArrayLike) -> NDArray[np.str_]:
        """Each outcome's signal, "normal", "warning" or "drift". A drift resets the state."""
        state, signals = self.start(), []
        for error in np.asarray(errors, bool):
            signals.append(self.step(state, error))
            if signals[-1] == DRIFT:
                state = self.start()
        return np.array(["normal", "warning", "drift"])[signals]


class ECDD(Detector):
    """An exponentially weighted moving average chart of the errors (Ross et al. 2012).

    Parameters
    ----------
    limit : float or "ross"
        Standard deviations above the mean error at which to signal drift: the GMM-VRD paper's c.
        Its value, 1, raises a false alarm about every 15 rows. "ross" makes the limit depend on
        the error rate, for a false alarm about every 400; that chart cannot fire once the error
        rate passes about one half.
    warning_share : float
        The warning level as a share of the limit: the paper's w.
    smoothing : float
        The weight λ of the latest outcome.
    """

    def __init__(
        self, limit: float | str = 1.0, warning_share: float = 0.5, smoothing: float = 0.2
    ) -> None:
        self.limit = limit
        self.warning_share = warning_share
        self.smoothing = smoothing

    def start(self) -> Floats:
        limit = 0.0 if self.limit == "ross" else positive('limit, unless "ross",', self.limit)
        warning_share = between("warning_share", self.warning_share)
        smoothing = between("smoothing", positive("smoothing", self.smoothing))
        return np.array([limit, warning_share, smoothing, 0, 0, 0, 1])

    @staticmethod
    def step(state: Floats, error: bool) -> int:
        limit, warning_share, smoothing, seen, errors, average, decay = state
        state[3] = seen = seen + 1
        state[4] = errors = errors + error
        state[5] = average = (1 - smoothing) * average + smoothing * error
        state[6] = decay = decay * (1 - smoothing) ** 2 if decay > 1e-20 else 0.0
        p = errors / seen
        if limit == 0:
            limit = 3.97 - 6.56 * p + 48.73 * p**3 - 330.13 * p**5 + 848.18 * p**7
        margin = limit * math.sqrt(p * (1 - p) * smoothing / (2 - smoothing) * (1 - decay))
        if average > p + margin:
            return DRIFT
        return WARNING if average > p + warning_share * margin else NORMAL


class Timer(Detector):
    """Signals drift by age alone: the control that shows what a real detector adds.

    Parameters
    ----------
    max_age : float
        Outcomes to let pass, counting the training window that primes the detector. With 0, a
        model is always collecting its next window; with infinity, it never retrains.
    """

    def __init__(self, max_age: float = 0) -> None:
        self.max_age = max_age

    def start(self) -> Floats:
        return np.array([between("max_age", self.max_age, high=np.inf)])

    @staticmethod
    def step(state: Floats, error: bool) -> int:
        state[0] -= 1
        return DRIFT if state[0] < 0 else NORMAL
