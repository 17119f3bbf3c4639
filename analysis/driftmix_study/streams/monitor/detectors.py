"""The detectors. Each takes rows and some thresholds, and gives a table of events for each."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import compress, count
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from river.drift import ADWIN
from scipy.special import expit
from scipy.stats import ks_2samp, rankdata

from driftmix import DriftMonitor
from driftmix.core.arrays import Floats, Ints

MONITOR = "DriftMonitor"
SCALING_ROWS = 1000
OLD, NEW = 200, 50  # rows in the two windows of the KS test and of D3, which move on by NEW
KSWIN_WINDOW, KSWIN_SAMPLE = 100, 30  # River's defaults

Tables = Iterator[pd.DataFrame]


def standardised(X: Floats, scaling_rows: int) -> Floats:
    """In the units of the first rows, whose mean also fills the gaps."""
    mean, sd = np.nanmean(X[:scaling_rows], axis=0), np.nanstd(X[:scaling_rows], axis=0)
    return np.nan_to_num((X - mean) / np.where(sd > 0, sd, 1))


def monitor(X: Floats, rates: Sequence[float]) -> Tables:
    for rate in rates:
        yield DriftMonitor(rate).fit(X).events_


def on_each_variable(
    alarm_rows: Callable[[Floats, float], Iterator[int]],
    X: Floats,
    levels: Sequence[float],
    scaling_rows: int = SCALING_ROWS,
) -> Tables:
    """A detector for each variable. Alarms in the same row are one event."""
    columns = standardised(X, scaling_rows).T
    for level in levels:
        alarms: dict[int, list[int]] = {}
        for j, column in enumerate(columns):
            for row in alarm_rows(column, level):
                alarms.setdefault(row, []).append(j)
        yield pd.DataFrame(sorted(alarms.items()), columns=["row", "variables"])


def adwin(column: Floats, delta: float) -> Iterator[int]:
    """The alarms of River's ADWIN, from its compiled part alone. After each it starts anew."""
    values, rows = iter(column.tolist()), count()
    while row := next(compress(rows, map(ADWIN(delta)._helper.update, values)), None):
        yield row


@cache
def _kswin_draws(n_tests: int) -> Ints:
    """The old rows that River's KSWIN with the seed 0 samples, test by test since its start."""
    rng, old_rows = Random(0), range(KSWIN_WINDOW - KSWIN_SAMPLE)
    return np.array([rng.sample(old_rows, KSWIN_SAMPLE) for _ in range(n_tests)])


@cache
def _kswin_p_values() -> Floats:
    """The p-value of each distance that two samples can have, in steps of 1 / their size.

    KSWIN ignores a distance of up to 0.1, so that gets 1.
    """
    sample = np.arange(KSWIN_SAMPLE)
    shifts = range(KSWIN_SAMPLE + 1)
    return np.array(
        [ks_2samp(sample, sample + shift).pvalue if shift > 3 else 1 for shift in shifts]
    )


def kswin(column: Floats, alpha: float) -> Iterator[int]:
    """The alarms of River's KSWIN. It tests one window at a time, and this all up to an alarm."""
    start, draws = 0, _kswin_draws(len(column))
    while len(column) - start >= KSWIN_WINDOW:
        windows = sliding_window_view(column[start:], KSWIN_WINDOW)
        old = np.take_along_axis(windows, draws[: len(windows)], axis=1)
        distances, _ = ks_distances(np.c_[old, windows[:, -KSWIN_SAMPLE:]][:, None], KSWIN_SAMPLE)
        alarms = _kswin_p_values()[np.rint(KSWIN_SAMPLE * distances).astype(int)] <= alpha
        if not alarms.any():
            return
        start += int(alarms.argmax()) + KSWIN_WINDOW
        yield start - 1


def ks_distances(windows: Floats, n_old: int = OLD) -> tuple[Floats, Floats]:
    """The largest Kolmogorov–Smirnov distance between old and new rows, and each variable's."""
    order, n_new = np.argsort(windows, axis=2), windows.shape[2] - n_old
    gaps = np.abs(np.where(order < n_old, 1 / n_old, -1 / n_new).cumsum(axis=2))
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
    test: Callable[[Floats], tuple[Floats, Floats]],
    X: Floats,
    limits: Sequence[float],
    scaling_rows: int = SCALING_ROWS,
) -> Tables:
    """Test windows (window × variable × row). An event drops the old rows, which must refill."""
    rows = standardised(X, scaling_rows)
    statistics, blame = test(sliding_window_view(rows, OLD + NEW, axis=0)[::NEW])
    for limit in limits:
        events, ready = [], 0
        for window in np.flatnonzero(statistics > limit).tolist():
            if window >= ready:
                events.append((NEW * window + OLD + NEW - 1, [blame[window].argmax()]))
                ready = window + OLD // NEW
        yield pd.DataFrame(events, columns=["row", "variables"])


class Detector(NamedTuple):
    run: Callable[..., Tables]
    thresholds: list[float]  # from eager to strict
    default: float


DETECTORS = {
    MONITOR: Detector(monitor, [1e-2, 1e-3, 1e-4, 1e-5, 1e-7], DriftMonitor().false_alarm_rate),
    "ADWIN": Detector(partial(on_each_variable, adwin), [0.5, 0.002, 1e-8, 1e-25, 1e-80], 0.002),
    "KSWIN": Detector(partial(on_each_variable, kswin), [0.005, 1e-5, 1e-10], 0.005),
    "Windowed KS": Detector(partial(on_windows, ks_distances), [0.25, 0.35, 0.5, 0.7, 0.9], 0.35),
    "D3": Detector(partial(on_windows, discrimination), [0.62, 0.7, 0.8, 0.95, 0.995], 0.7),
}
