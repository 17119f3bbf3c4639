"""The scores of NAB and SKAB, in their standard profiles, for the alerts in one file."""

from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints

FALSE_COST, FULL_POINTS = 0.11, 2  # a missed incident earns 0, and one alerted at once earns 2
NAB_UNSCORED_SHARE, NAB_UNSCORED_ROWS = 0.15, 750
SKAB_UNSCORED_ROWS, SKAB_SECONDS = 400, 60


class Tally(NamedTuple):
    incidents: int
    caught: int
    false_alerts: int
    points: float


def nab_unscored(n_rows: int) -> int:
    return min(int(NAB_UNSCORED_SHARE * n_rows), NAB_UNSCORED_ROWS)


def _sigmoid(x: float) -> float:
    """NAB's 2 / (1 + exp(5x)) − 1."""
    return float(-np.tanh(2.5 * x))


def nab_tally(alerts: Ints, windows: list[tuple[int, int]], n_rows: int) -> Tally:
    """`alerts` are rows, and a window is its first and its last row."""
    alerts = np.unique(alerts[alerts >= nab_unscored(n_rows)])
    outside, earned = np.ones(len(alerts), bool), []
    for first, last in windows:
        inside = (first <= alerts) & (alerts <= last)
        outside &= ~inside
        if inside.any():
            left = (last - alerts[inside][0] + 1) / (last - first + 1)
            earned.append(1 + _sigmoid(-left) / _sigmoid(-1))
    cost = 0.0
    for row in alerts[outside]:
        lateness = np.inf
        if earlier := [window for window in windows if window[1] < row]:
            first, last = max(earlier)
            lateness = (row - last) / (last - first)
        cost -= FALSE_COST * _sigmoid(lateness)
    return Tally(len(windows), len(earned), int(outside.sum()), sum(earned) - cost)


def skab_tally(alerts: Ints, changes: Ints, seconds: Floats) -> Tally:
    """`alerts` and `changes` are rows, and `seconds` is each row's time."""
    times = seconds[np.unique(alerts[alerts >= SKAB_UNSCORED_ROWS])]
    starts = seconds[changes[changes >= SKAB_UNSCORED_ROWS]]
    ends = starts + SKAB_SECONDS
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    outside, earned = np.ones(len(times), bool), []
    for start, end in zip(starts, ends, strict=True):
        inside = (start <= times) & (times <= end)
        outside &= ~inside
        if inside.any():
            share = (times[inside][0] - start) / (end - start)
            earned.append(1.445 - 0.555 * np.tanh(np.pi * (share - 0.5)) / np.tanh(np.pi / 2))
    n_false = int(outside.sum())
    return Tally(len(starts), len(earned), n_false, sum(earned) - FALSE_COST * n_false)
