"""Alerts: the first signs of anything unlike the past, joined into incidents."""

from typing import Any, NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from driftmix.core.arrays import Floats
from driftmix.streams.events import MAX_EVENTS
from driftmix.streams.monitor.signs import CYCLE_ROWS, KINDS, QUIET, find_signs, no_signs

MARGIN, MARGIN_GROWTH = 1.6, 0.1  # of a score, and the power of the variables' number in it
ALIKE = 0.3  # the autocorrelation that a period must reach, and must have risen by
YOUNG, SEARCH_ROWS = 4096, 6144  # after so many rows, periods are sought only this far apart


class Alert(NamedTuple):
    row: int
    variables: tuple[Any, ...]
    what: str
    size: float


def find_period(column: Floats) -> int:
    """The lag of the best peak of the autocorrelation among those that fit three times, or 0."""
    n, values = len(column), column[~np.isnan(column)]
    low, high = np.quantile(values[:: n // 1000 + 1], [0.01, 0.99]) if len(values) else (0, 0)
    if low == high:
        return 0
    clipped = (np.clip(column, low, high) - low) / (high - low)
    lags = np.arange(n // 3 + 1)
    length = next_fast_len(n + len(lags), real=True)
    spectrum = rfft(np.nan_to_num(clipped - np.nanmean(clipped)), length)
    products = irfft(spectrum.real**2 + spectrum.imag**2, length)[: len(lags)] / (n - lags)
    correlations = products / products[0]
    rises = correlations - np.minimum.accumulate(correlations)
    peaks = (np.minimum(correlations, rises) > ALIKE) & (np.diff(correlations, append=1) <= 0)
    return int(np.argmax(peaks * correlations * (1 - lags / (2 * n))))  # the shorter of equals


class Alarm:
    """The state behind `alerts_`. A sign soon after the last one joins its incident."""

    def __init__(self, d: int, first_row: int = 0) -> None:
        self.signs = no_signs(d)
        self.first_row = first_row  # the stream's number for the first row that is fed
        self.n_rows = 0
        self.alerts: list[Alert] = []
        self.last_sign = -QUIET - 1

    def feed(self, rows: Floats) -> None:
        sizes, kinds = np.zeros(rows.shape), np.empty(rows.shape, np.int64)
        margin = MARGIN * rows.shape[1] ** MARGIN_GROWTH
        find_signs(self.signs, rows, self.n_rows, margin, sizes, kinds)
        places = zip(*np.nonzero(sizes), strict=True)
        for t, j in sorted(places, key=lambda place: (place[0], -abs(sizes[place]))):
            self._note(self.first_row + self.n_rows + int(t), int(j), kinds[t, j], sizes[t, j])
        del self.alerts[:-MAX_EVENTS]
        self.n_rows += len(rows)

    def _note(self, row: int, variable: int, kind: int, size: float) -> None:
        if row - self.last_sign > QUIET:
            unbounded = abs(size) > 1e9  # the signal had been constant
            self.alerts.append(Alert(row, (), KINDS[kind], size * np.inf if unbounded else size))
        incident = self.alerts[-1]
        variables = tuple(dict.fromkeys([*incident.variables, variable]))
        self.alerts[-1] = incident._replace(variables=variables)
        self.last_sign = row

    def latest(self, n_rows: int) -> Floats:
        """Up to so many of the latest rows, oldest first."""
        places = np.arange(max(self.n_rows - n_rows, 0), self.n_rows) % CYCLE_ROWS
        return self.signs.rows[:, places].T

    def seek_periods(self) -> None:
        """To be called at each look for codes. Most looks at a long stream are passed over."""
        if self.n_rows <= YOUNG or self.n_rows % SEARCH_ROWS == 0:
            self.signs.progress["period"] = [*map(find_period, self.latest(CYCLE_ROWS).T)]
