"""The detectors. Each takes rows and some thresholds, and gives a table of events for each."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from river.drift import ADWIN, KSWIN
from scipy.special import expit
from scipy.stats import rankdata

from driftmix import DriftMonitor
from driftmix.core.arrays import Floats

MONITOR = "DriftMonitor"
SCALING_ROWS = 1000
OLD, NEW = 200, 50  # rows in the two windows of the KS test and of D3, which move on by NEW

Tables = Iterator[pd.DataFrame]


def standardised(X: Floats) -> Floats:
    """In the units of the first rows, whose mean also fills the gaps."""
    mean, sd = np.nanmean(X[:SCALING_ROWS], axis=0), np.nanstd(X[:SCALING_ROWS], axis=0)
    return np.nan_to_num((X - mean) / np.where(sd > 0, sd, 1))


def monitor(X: Floats, rates: Sequence[float]) -> Tables:
    for rate in rates:
        yield DriftMonitor(rate).fit(X).events_


def on_each_variable(build: Callable[[float], Any], X: Floats, levels: Sequence[float]) -> Tables:
    """One of River's detectors for each variable. Alarms in the same row are one event."""
    columns = standardised(X).T.tolist()
    for level in levels:
        alarms: dict[int, list[int]] = {}
        for j, column in enumerate(columns):
            detector = build(level)
            for row, value in enumerate(column):
                detector.update(value)
                if detector.drift_detected:
                    alarms.setdefault(row, []).append(j)
        yield pd.DataFrame(sorted(alarms.items()), columns=["row", "variables"])


def _kswin(alpha: float) -> KSWIN:
    return KSWIN(alpha, seed=0)


def ks_distances(windows: Floats) -> tuple[Floats, Floats]:
    """The largest Kolmogorov–Smirnov distance between old and new rows, and each variable's."""
    order = np.argsort(windows, axis=2)
    gaps = np.abs(np.where(order < OLD, 1 / OLD, -1 / NEW).cumsum(axis=2))
    last_of_ties = np.diff(np.take_along_axis(windows, order, 2), append=np.inf) > 0
    distances = (gaps * last_of_ties).max(axis=2)
    return distances.max(axis=1), distances


def logistic_weights(rows: Floats, labels: Floats) -> Floats:
    """A logistic regression with a ridge of 1 in each window, by eight of Newton's steps."""
    weights, ridge = np.zeros((*rows.shape[:2], 1)), np.eye(rows.shape[1])
    for _ in range(8):
        p = expit(weights.mT @ rows)
        hessian = (rows * p * (1 - p)) @ rows.mT + ridge
        weights += np.linalg.solve(hessian, rows @ (labels - p).mT - weights)
    return weights


def discrimination(windows: Floats) -> tuple[Floats, Floats]:
    """D3: the two-fold AUC with which new rows are told from old, and each variable's weight."""
    centred = windows - windows.mean(axis=2, keepdims=True)
    rows = np.concatenate([centred, np.ones_like(centred[:, :1])], axis=1)
    new, even = np.arange(OLD + NEW) >= OLD, np.arange(OLD + NEW) % 2 == 0
    fits = [logistic_weights(rows[..., fold], 1.0 * new[fold]) for fold in (even, ~even)]
    scores = np.where(even, fits[1].mT @ rows, fits[0].mT @ rows)[:, 0]
    auc = (rankdata(scores, axis=1)[:, new].mean(axis=1) - (NEW + 1) / 2) / OLD
    return auc, np.abs(fits[0] + fits[1])[:, :-1, 0] * centred.std(axis=2)


def on_windows(
    test: Callable[[Floats], tuple[Floats, Floats]], X: Floats, limits: Sequence[float]
) -> Tables:
    """Test windows (window × variable × row). An event drops the old rows, which must refill."""
    statistics, blame = test(sliding_window_view(standardised(X), OLD + NEW, axis=0)[::NEW])
    for limit in limits:
        events, ready = [], 0
        for window in np.flatnonzero(statistics > limit).tolist():
            if window >= ready:
                events.append((NEW * window + OLD + NEW - 1, [blame[window].argmax()]))
                ready = window + OLD // NEW
        yield pd.DataFrame(events, columns=["row", "variables"])


class Detector(NamedTuple):
    run: Callable[[Floats, Sequence[float]], Tables]
    thresholds: list[float]  # from eager to strict
    default: float


DETECTORS = {
    MONITOR: Detector(monitor, [1e-2, 1e-3, 1e-4, 1e-5, 1e-7], DriftMonitor().false_alarm_rate),
    "ADWIN": Detector(partial(on_each_variable, ADWIN), [0.5, 0.002, 1e-8, 1e-25, 1e-80], 0.002),
    "KSWIN": Detector(partial(on_each_variable, _kswin), [0.005, 1e-5, 1e-10], 0.005),
    "Windowed KS": Detector(partial(on_windows, ks_distances), [0.25, 0.35, 0.5, 0.7, 0.9], 0.35),
    "D3": Detector(partial(on_windows, discrimination), [0.62, 0.7, 0.8, 0.95, 0.995], 0.7),
}
