"""The changes in a user's stream: found, put in the file's terms, and ranked."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from driftmix.core.arrays import blocks
from driftmix.streams.monitor.estimator import DriftMonitor
from driftmix.tables.coding import indicators
from driftmix.tables.reading import Table


def source_columns(table: Table) -> dict[str, str]:
    """The file's column for each variable: a column of categories has several."""
    levels = table.X.attrs.get("levels", {})
    coded = {own: name for name in levels for own in indicators(name, levels[name])}
    return {variable: coded.get(variable, variable) for variable in table.X}


def _as_columns(table: Table, events: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A column's 0/1 variables move together, which is one change, of the share that moved most."""
    source, reported = source_columns(table), dict[str, int]()
    for event in events.to_dict("records"):
        first, row, start = event["variables"][0], event["row"], event["start"]
        own = [variable for variable in source if source[variable] == source[first]]
        paired = event["what"] == "correlation" and event["variables"][1] not in own
        if source[first] != first and event["what"] != "missing" and not paired:
            if start <= reported.get(source[first], -1):
                continue
            reported[source[first]] = 2 * row - start  # smaller moves are dated late
            before, after = (
                table.X.iloc[max(3 * start - 2 * row, 0) : start],
                table.X.iloc[start : row + 1],
            )
            moves = (after[own].mean() - before[own].mean()).fillna(0)
            first = moves.abs().idxmax()
            variables = (first, *event["variables"])
            event |= {"variables": variables, "what": "categories", "size": moves[first]}
        yield event


def monitor_events(table: Table, false_alarm_rate: float) -> pd.DataFrame:
    """All of them, although the monitor keeps only its latest."""
    monitor = DriftMonitor(false_alarm_rate)
    parts = [monitor.partial_fit(table.X.iloc[b]).events_ for b in blocks(len(table.X), 100_000)]
    events = pd.concat(parts).drop_duplicates("row")
    return pd.DataFrame(_as_columns(table, events), columns=events.columns)


def signal(table: Table, errors: pd.Series | None, event: Any) -> pd.Series:
    """What moved, around the event's start and indexed by position in the stream."""
    reach = max(2 * (event.row - event.start), 300)
    rows = slice(max(event.start - reach, 0), event.start + reach)
    if errors is not None and event.kind == "real":
        return errors.iloc[rows]
    part = table.X.iloc[rows][list(event.variables[:2])]
    part.index = np.arange(len(part)) + rows.start
    if event.what == "correlation":
        steps = part.diff()
        return steps.iloc[:, 0].rolling(40, 10, center=True).corr(steps.iloc[:, 1]).clip(-1, 1)
    return part.iloc[:, 0].isna().astype(float) if event.what == "missing" else part.iloc[:, 0]


def magnitude(what: str, size: float, before: float) -> float:
    """The shift of a mean, in standard deviations, that is as easy to see (Fisher's distance)."""
    if what == "level":
        return abs(size)
    if what == "spread":
        return np.inf if size <= -1 else float(np.sqrt(2) * abs(np.log1p(size)))
    ends = np.nan_to_num(before) + np.array([0, size])
    if what == "correlation":
        return float(np.ptp(np.arctanh(ends.clip(-0.99, 0.99))))
    return float(np.ptp(2 * np.arcsin(np.sqrt(ends.clip(0, 1)))))  # a share, or an error rate
