"""Drift detectors: they read a stream of outcomes, where 1 is an error, and raise signals."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator

from driftmix.core.arrays import Floats
from driftmix.core.compiling import callback
from driftmix.core.parameters import between, count, positive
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
        outcomes = np.asarray(errors)
        if outcomes.ndim != 1 or not set(outcomes.tolist()) <= {0, 1}:
            raise ValueError(
                "A detector reads a sequence of outcomes, each 0 (right) or 1 (an error). Turn "
                "losses or error rates into such outcomes, and drop the missing ones."
            )
        state, signals = self.start(), []
        for error in outcomes.astype(bool):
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


class DDM(Detector):
    """Compares the error rate with its lowest level so far (Gama et al. 2004).

    The levels are standard deviations above that lowest level. It is silent for 30 outcomes.
    """

    def __init__(self, drift_level: float = 3.0, warning_level: float = 2.0) -> None:
        self.drift_level = drift_level
        self.warning_level = warning_level

    def start(self) -> Floats:
        levels = [positive(name, getattr(self, name)) for name in ["drift_level", "warning_level"]]
        return np.array([*levels, 0, 0, np.inf, 0])

    @staticmethod
    def step(state: Floats, error: bool) -> int:
        drift_level, warning_level, seen, errors, best_rate, best_sd = state
        state[2] = seen = seen + 1
        state[3] = errors = errors + error
        if seen < 30:
            return NORMAL
        rate = errors / seen
        sd = math.sqrt(rate * (1 - rate) / seen)
        if rate + sd <= best_rate + best_sd:
            state[4], state[5] = best_rate, best_sd = rate, sd
        if rate + sd > best_rate + drift_level * best_sd:
            return DRIFT
        return WARNING if rate + sd > best_rate + warning_level * best_sd else NORMAL


class EDDM(Detector):
    """Compares the gaps between errors with their record (Baena-García et al. 2006).

    The levels are shares of the record of the gaps' mean plus two standard deviations. Records
    count after `min_rows` outcomes, and signals after 30 errors; a signal lasts to the next error.
    """

    def __init__(
        self, drift_level: float = 0.9, warning_level: float = 0.95, min_rows: int = 30
    ) -> None:
        self.drift_level = drift_level
        self.warning_level = warning_level
        self.min_rows = min_rows

    def start(self) -> Floats:
        levels = [between(name, getattr(self, name)) for name in ["drift_level", "warning_level"]]
        return np.array([*levels, count("min_rows", self.min_rows, minimum=0), 0, 0, 0, 0, 0, 0])

    @staticmethod
    def step(state: Floats, error: bool) -> int:
        drift_level, warning_level, min_rows, seen, errors, last, squares, record, signal = state
        state[3] = seen = seen + 1
        if not error:
            return int(signal)
        errors, squares, signal = errors + 1, squares + (seen - last) ** 2, NORMAL
        mean = seen / errors  # the gaps add up to the outcomes seen
        level = mean + 2 * math.sqrt(max(squares / errors - mean**2, 0.0))
        if seen > min_rows:
            record = max(record, level)
            if errors > 30 and level < drift_level * record:
                signal = DRIFT
            elif errors > 30 and level < warning_level * record:
                signal = WARNING
        state[4], state[5], state[6], state[7], state[8] = errors, seen, squares, record, signal
        return int(signal)


class ADWIN(Detector):
    """Looks for a cut after which the error rate is higher (Bifet and Gavaldà 2007).

    The outcomes sit in an exponential histogram with five buckets of each size, and every cut
    between buckets is tested every `clock` outcomes, with confidence `delta`. A fall in the error
    rate drops the oldest bucket without a signal. It gives no warnings.
    """

    def __init__(self, delta: float = 0.002, clock: int = 32) -> None:
        self.delta = delta
        self.clock = clock

    def start(self) -> Floats:
        settings = [between("delta", positive("delta", self.delta)), count("clock", self.clock)]
        return np.array([*settings, 0, 0] + [0] * 2 * 5 * 48, float)

    @staticmethod
    def step(state: Floats, error: bool) -> int:
        delta, clock, seen, n = state[0], state[1], state[2] + 1, int(state[3]) + 1
        sizes, sums = state[4::2], state[5::2]  # of the buckets, oldest first
        sizes[n - 1], sums[n - 1] = 1, error
        oldest = n - 6
        while oldest >= 0 and sizes[oldest] == sizes[oldest + 5]:  # merge the oldest two of six
            sizes[oldest], sums[oldest], n = (
                2 * sizes[oldest],
                sums[oldest] + sums[oldest + 1],
                n - 1,
            )
            for k in range(oldest + 1, n):
                sizes[k], sums[k] = sizes[k + 1], sums[k + 1]
            oldest -= 5
        state[2], state[3] = seen, n
        if seen % clock:
            return NORMAL
        width, total, before, errors = sizes[:n].sum(), sums[:n].sum(), 0.0, 0.0
        for k in range(n - 1):
            before, errors = before + sizes[k], errors + sums[k]
            if min(before, width - before) < 5:
                continue
            scale = (1 / before + 1 / (width - before)) * math.log(2 * math.log(width) / delta)
            bound = math.sqrt(2 * scale * total / width * (1 - total / width)) + 2 / 3 * scale
            rise = (total - errors) / (width - before) - errors / before
            if rise > bound:
                return DRIFT
            if rise < -bound:
                for slot in range(n - 1):
                    sizes[slot], sums[slot] = sizes[slot + 1], sums[slot + 1]
                state[3] = n - 1
                break
        return NORMAL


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
