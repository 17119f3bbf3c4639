"""The quantities behind a monitor's alerts."""

import numpy as np

from driftmix.monitor.alerts import Alarm, Alert
from driftmix.monitor.signs import CYCLE_ROWS, QUIET
from driftmix.saving.values import Stored, fill, fill_fields, indices, pick, require
from driftmix.streams.events import MAX_EVENTS


def describe_alarm(alarm: Alarm) -> Stored:
    """The rows are in the order of their places in the ring."""
    progress = alarm.signs.progress
    return {
        **pick(alarm, "first_row n_rows last_sign"),
        "alerts": [tuple(alert) for alert in alarm.alerts],
        "progress": {name: progress[name] for name in progress.dtype.names or ()},
        "rows": alarm.signs.rows[:, : alarm.n_rows],
        "recalled": alarm.signs.recalled,
        "records": alarm.signs.records._asdict(),
    }


def restore_alarm(alarm: Alarm, stored: Stored) -> None:
    progress, rows, recalled, records = alarm.signs
    alarm.first_row = indices(stored["first_row"])
    alarm.n_rows = indices(stored["n_rows"])
    for row, variables, what, size in stored["alerts"][:MAX_EVENTS]:
        variables = tuple(indices(variables, len(variables), below=len(rows)).tolist())
        alarm.alerts.append(Alert(indices(row), variables, str(what), float(size)))
    alarm.last_sign = indices(stored["last_sign"], low=-QUIET - 1)
    require(alarm.alerts or alarm.last_sign < -QUIET, "an incident for the last sign")
    for name in progress.dtype.names or ():
        fill(progress[name], stored["progress"][name], gaps=True)
    indices(progress["period"], len(rows), below=CYCLE_ROWS // 3 + 1)
    fill(rows[:, : alarm.n_rows], stored["rows"], gaps=True)
    fill(recalled, stored["recalled"], gaps=True)
    fill_fields(records, stored["records"], "counts", low=0, high=alarm.n_rows)
    fill_fields(records, stored["records"], "extremes limits usual", low=-np.inf, high=np.inf)
