"""DriftMonitor on ten variables, beside River's ADWIN on each of them."""

from functools import partial

import numpy as np
import pandas as pd
from river.drift import ADWIN

from benchmarks.timing import cpu_seconds
from driftmix import DriftMonitor
from driftmix.core.arrays import Floats

ROWS, VARIABLES = 100_000, 10
ROWS_A_CALL = {ROWS: ROWS, 100: ROWS, 1: 10_000}  # each with the rows that are timed


def watch(X: Floats, rows_a_call: int) -> None:
    monitor = DriftMonitor()
    for first in range(0, len(X), rows_a_call):
        monitor.partial_fit(X[first : first + rows_a_call])


def adwin_on_each(rows: list[list[float]]) -> int:
    detectors, alarms = [ADWIN() for _ in range(VARIABLES)], 0
    for row in rows:
        for detector, value in zip(detectors, row, strict=True):
            detector.update(value)
            alarms += detector.drift_detected
    return alarms


def measure() -> pd.DataFrame:
    X = np.random.default_rng(0).normal(size=(ROWS, VARIABLES))
    adwin = 1e6 * cpu_seconds(partial(adwin_on_each, X.tolist())) / ROWS
    lines = []
    for rows_a_call, n in ROWS_A_CALL.items():
        ours = 1e6 * cpu_seconds(partial(watch, X[:n], rows_a_call)) / n
        lines.append([rows_a_call, ours, adwin, adwin / ours])
    columns = ["rows_a_call", "us_per_row", "adwin_us_per_row", "times_faster"]
    return pd.DataFrame(lines, columns=columns)
