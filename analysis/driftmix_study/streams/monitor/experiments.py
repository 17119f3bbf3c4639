"""Every detector on the generated streams, on real ones, and on a step planted in a real one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from driftmix import DriftMixture, DriftMonitor, prequential, score_events
from driftmix.comparison.runs import Runner, seed_for
from driftmix.core.arrays import Floats, Ints
from driftmix_study.pipeline.results import running
from driftmix_study.streams.driftmixture.files import read_stream
from driftmix_study.streams.methods import OURS
from driftmix_study.streams.monitor.cases import CASES, DEADLINE, Trial, autoregressive, step
from driftmix_study.streams.monitor.detectors import DETECTORS
from driftmix_study.streams.replication.files import read_published

REAL = ["Occupancy", "ELEC", "NOAA"]
COMPARED = ["independent", "dependent"]  # the groups of cases that every detector meets
CO2, CO2_STEP, PLANTED_ROWS = 3, 3000, range(2000, 20_001, 1000)
# KSWIN runs a test on every row, which is costly. It gets one draw in five, cut to the rows
# that fill its window and to those that are scored.
SLOW, SLOW_SHARE, SLOW_LEAD, SLOW_STEADY_ROWS = "KSWIN", 5, 100, 500
FAST = [name for name in DETECTORS if name != SLOW]
ALERTED_STEP = 3  # standard deviations

Lines = list[dict[str, Any]]


def score(events: pd.DataFrame, trial: Trial) -> dict[str, float]:
    """`mentioned` counts the changes whose variable is anywhere in a timely event's list."""
    events, n_rows = events[events["row"] >= trial.first_scored], len(trial.X)
    scores = score_events(events, trial.changes, n_rows, trial.deadline)
    mentioned = sum(
        any(
            0 <= row - start < trial.deadline and not set(names).isdisjoint(moved)
            for row, names in zip(events["row"], events["variables"], strict=True)
        )
        for start, moved in trial.changes.items()
    )
    del scores["false_per_10000"]
    return scores | {"mentioned": mentioned, "rows": n_rows - trial.first_scored}


def shortened(trial: Trial) -> Trial:
    """The trial from shortly before its change, or the end of a steady one."""
    first = min(trial.changes, default=len(trial.X) - SLOW_STEADY_ROWS) - SLOW_LEAD
    changes = {row - first: moved for row, moved in trial.changes.items()}
    return Trial(trial.X[first:], trial.y[first:], changes, trial.deadline, SLOW_LEAD)


def grade(trial: Trial, detectors: Sequence[str], sweep: bool = False) -> Lines:
    """A line for each detector at its default or, with `sweep`, at each of its thresholds."""
    lines: Lines = []
    for name in detectors:
        if name == OURS:
            events = prequential(DriftMixture(random_state=0), trial.X, trial.y).events
            lines.append({"detector": name, "default": True, **score(events, trial)})
            continue
        run, thresholds, default = DETECTORS[name]
        own, tried = shortened(trial) if name == SLOW else trial, thresholds if sweep else [default]
        for threshold, events in zip(tried, run(own.X, tried), strict=True):
            setting = {"detector": name, "threshold": threshold, "default": threshold == default}
            lines.append(setting | score(events, own))
    return lines


def _generated(group: str, case: str, seed: int, draw: int) -> Lines:
    trial = CASES[group][case](np.random.default_rng(seed_for(seed, case, draw)))
    slow = [SLOW] if group in COMPARED and (draw + 1) % SLOW_SHARE == 0 else []
    lines = grade(trial, [OURS, *FAST, *slow], sweep=group in COMPARED)
    return [{"group": group, "case": case, "draw": draw, **line} for line in lines]


def _real(name: str, X: Floats, y: Ints) -> Lines:
    return [{"case": name, **line} for line in grade(Trial(X, y, {}), [OURS, *FAST])]


def _planted(X: Floats, y: Ints, row: int) -> Lines:
    """The step, and the same rows without it, which show what a detector catches by chance."""
    lines = []
    for size in [CO2_STEP, 0]:
        moved = X[: row + DEADLINE].copy()
        moved[row:, CO2] += size
        trial = Trial(moved, y[: len(moved)], {row: [CO2]})
        lines += [{"row": row, "step": size, **line} for line in grade(trial, [OURS, *FAST])]
    return lines


def tabulate(title: str, function: Callable[..., Lines], runs: list[Any]) -> pd.DataFrame:
    results = Runner(**running(title)).map(function, runs)
    return pd.DataFrame([line for lines in results for line in lines])


def run_generated(seed: int, draws: int) -> pd.DataFrame:
    cases = [(group, case) for group in CASES for case in CASES[group]]
    runs = [(*case, seed, draw) for case in cases for draw in range(draws)]
    return tabulate("Generated streams", _generated, runs)


def _steady_alerts(group: str, case: str, seed: int, draw: int) -> Lines:
    trial = CASES[group][case](np.random.default_rng(seed_for(seed, case, draw)))
    if trial.changes:
        return []
    alerts = DriftMonitor().fit(trial.X).alerts_
    count = int((alerts["row"] >= trial.first_scored).sum())
    values = trial.X[trial.first_scored :].size
    return [{"case": case, "draw": draw, "alerts": count, "values": values}]


def _step_alert(seed: int, draw: int) -> Lines:
    """The delay is that of the first alert that names the variable, and NaN without one."""
    trial = step(np.random.default_rng(seed_for(seed, "alert", draw)), autoregressive, ALERTED_STEP)
    ((start, (moved,)),) = trial.changes.items()
    alerts = DriftMonitor().fit(trial.X).alerts_.itertuples()
    delays = [own.row - start for own in alerts if own.row >= start and moved in own.variables]
    return [{"draw": draw, "delay": min(delays, default=np.nan)}]


def run_steady_alerts(seed: int, draws: int) -> pd.DataFrame:
    cases = [(group, case) for group in COMPARED for case in CASES[group]]
    runs = [(*case, seed, draw) for case in cases for draw in range(draws)]
    return tabulate("Alerts on steady streams", _steady_alerts, runs)


def run_step_alerts(seed: int, draws: int) -> pd.DataFrame:
    return tabulate("Alerts after a step", _step_alert, [(seed, draw) for draw in range(draws)])


def read_real() -> dict[str, tuple[Floats, Ints]]:
    """Those of the real streams that the fetch stage could get."""
    streams = {name: (X, y) for name, (X, y, _) in read_published().items()}
    if (table := read_stream("Occupancy")) is not None:
        streams["Occupancy"] = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].to_numpy()
    return {name: streams[name] for name in REAL if name in streams}


def run_real(streams: dict[str, tuple[Floats, Ints]]) -> pd.DataFrame:
    return tabulate("Real streams", _real, [(name, *stream) for name, stream in streams.items()])


def run_planted(streams: dict[str, tuple[Floats, Ints]], draws: int) -> pd.DataFrame:
    rows = PLANTED_ROWS[:draws] if "Occupancy" in streams else range(0)
    return tabulate("Planted step", _planted, [(*streams["Occupancy"], row) for row in rows])
