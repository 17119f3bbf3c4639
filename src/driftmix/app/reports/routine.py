"""Watching a user's file, each device apart, and going on where an earlier file ended."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftmix import DriftMixture, DriftMonitor, load
from driftmix.app.reports.events import Findings, described, finding, source_columns
from driftmix.app.reports.pace import FEWEST_TIMES, Lapse, Ticks, lapses
from driftmix.app.reports.predictions import file_coding
from driftmix.app.reports.report import Report
from driftmix.app.reports.roles import MAX_DEVICES, calendar_columns, device_column
from driftmix.app.reports.rows import identifier, in_time_order, time_axis
from driftmix.app.reports.stream import MAX_ROWS, check_size
from driftmix.app.tables.reading import Table
from driftmix.app.tables.times import parse_times
from driftmix.core.arrays import Floats, Ints, blocks
from driftmix.core.codings import CODINGS, coding_of
from driftmix.core.storing import numbers
from driftmix.core.validation import fitted_names

RECENT_ROWS = 600  # of each device, against which the next file's changes are drawn
MAX_MEGABYTES = 4000


@dataclass
class Device:
    monitor: DriftMonitor
    recent: Floats | None = None
    ticks: Ticks = field(default_factory=Ticks)


def _seconds(axis: pd.Series) -> Floats:
    if axis.dtype.kind == "M":
        axis = axis - pd.Timestamp("1970")
    return (axis.dt.total_seconds() if axis.dtype.kind == "m" else axis).to_numpy(float)


def _written(seconds: float, axis: pd.Series) -> str:
    if axis.dtype.kind == "M":
        return str(pd.Timestamp(round(1000 * seconds), unit="ms"))
    return f"{seconds:.12g}"


def _lapse_line(lapse: Lapse, axis: pd.Series) -> tuple[float, str]:
    """Its magnitude, and its sentence. A hole counts as missing cells beside 500 rows."""
    if lapse.what == "rate":
        words = f"The rate of rows {'fell' if lapse.size < 0 else 'rose'} by {abs(lapse.size):.0%}"
        return abs(np.log1p(lapse.size)), words
    start, end = _written(lapse.start, axis), _written(lapse.row, axis)
    span = f"came between {start} and {end}" if lapse.what == "hole" else f"has come since {start}"
    magnitude = 2 * np.arcsin(np.sqrt(lapse.size / (lapse.size + 500)))
    return magnitude, f"No row {span}, a pause of {lapse.size + 1:,.0f} usual steps"


@dataclass
class Routine:
    """All that one file leaves for the next. Without a group, the one device is named ""."""

    false_alarm_rate: float
    devices: dict[str, Device] = field(default_factory=dict)
    classifier: DriftMixture | None = None
    # How the files are read: `variables`, `coding`, `time`, `group` and the `new` categories.
    layout: dict[str, Any] = field(default_factory=dict)

    @property
    def group(self) -> str | None:
        return self.layout.get("group")

    def resume(self, after: str, report: Report, **how: Any) -> None:
        """Take up a saved model, or watch an earlier file. `how` is as for `read`."""
        path = Path(after).expanduser()
        path = path / "model.driftmix" if path.is_dir() else path
        labelled = how["example"].y is not None
        if report.file is None:
            raise ValueError("--after needs a new file to go on with: give that too.")
        if path.suffix == ".driftmix" or _holds_model(path):
            self._restore(load(path, max_megabytes=MAX_MEGABYTES), path)
        else:
            table = self.read(Report("", str(path), None, False), **how)
            self.watch(table, how["reading"].get("keep", ()))
            if labelled:
                known = table.y.notna()
                labels = table.y[known].infer_objects()
                self.classifier = DriftMixture(random_state=0).fit(table.X[known], labels)
        if not labelled:
            self.classifier = None
        elif self.classifier is None:
            raise ValueError(
                f"{path} holds no classifier. Give --after the model.driftmix that `driftmix "
                "stream` wrote, or the earlier file."
            )
        report.note(f"This goes on from {path.name}, and lists only what the new rows show.")

    def _restore(self, model: Any, path: Path) -> None:
        monitors = model if isinstance(model, dict) else {"": model}
        first = next(iter(monitors.values()))
        if not isinstance(first, DriftMonitor | DriftMixture) or fitted_names(first) is None:
            raise ValueError(
                f"{path} holds no monitor or DriftMixture with named columns. Give --after the "
                "model.driftmix that `driftmix monitor` or `driftmix stream` wrote."
            )
        self.layout = {"variables": list(map(str, fitted_names(first) or []))}
        self.layout["coding"] = file_coding(first)
        if isinstance(model, DriftMixture):
            self.classifier = model
            self.layout["coding"]["classes"] = model.classes_.tolist()
            monitors = coding_of(model)["monitors"]
        for name, monitor in monitors.items():
            self.devices[name] = device = Device(monitor)
            self.false_alarm_rate = monitor._rate
            left = coding_of(monitor).get("routine", {})
            self.layout |= left.get("layout", {})
            if left.get("n_rows") == monitor.n_rows_seen_:  # or it has watched others since
                shape = len(left["recent"]), monitor.n_features_in_
                device.recent = numbers(left["recent"], *shape, gaps=True)
                device.ticks = Ticks(*numbers(left["ticks"], 2, len(left["ticks"][0])))
            elif clock := monitor._clock:
                times = pd.Series(np.array(clock.latest).view(f"M8[{clock.unit}]")).dropna()
                device.ticks = Ticks().then(np.sort(_seconds(times)))

    def model(self) -> Any:
        """What a report saves: its classifier, its monitor, or a monitor for each device."""
        for device in self.devices.values():
            left = {"layout": self.layout, "n_rows": device.monitor.n_rows_seen_}
            left |= {"recent": device.recent, "ticks": np.array(device.ticks)}
            if device.recent is not None:
                CODINGS[device.monitor] = coding_of(device.monitor) | {"routine": left}
        monitors = {name: device.monitor for name, device in self.devices.items()}
        if self.classifier is None:
            return monitors if self.group else monitors[""]
        CODINGS[self.classifier] = coding_of(self.classifier) | {"monitors": monitors}
        return self.classifier

    def read(
        self, report: Report, target: str | None, reading: dict[str, Any], example: Table
    ) -> Table:
        """The report's file in time order. It has labels if the `example` has."""
        labelled = "none" if example.y is None else "some"
        if self.layout:
            if reading.get("group") and not self.group:
                raise ValueError("The earlier rows were watched as one: start anew for --group.")
            like = pd.DataFrame(columns=self.layout["variables"])
            like.attrs["coding"] = self.layout["coding"]
            reading = {"group": self.group} | reading | {"like": like}
            if self.layout.get("named time") and self.layout["time"] not in reading.get(
                "ignore", ()
            ):
                reading = {"time": self.layout["time"]} | reading
            if labelled == "none":
                like.attrs["coding"] = self.layout["coding"] | {"target": None}
            elif not (target or self.layout["coding"].get("target")):
                raise ValueError("The model does not name its column of classes: give --target.")
        table = report.read(target, reading, example, MAX_ROWS, labelled)
        free = not (self.layout or reading.get("group")) and example.y is None
        if free and (group := device_column(table, reading.get("keep", ()))):
            reading = reading | {"group": group}
            table = report.read(target, reading, example, MAX_ROWS, labelled)
            table.notes.append(
                f"{group!r} seems to name devices, so each is watched apart, as with --group. To "
                "watch all rows as one stream, name it with --keep."
            )
        check_size(table)
        time = reading.get("time")
        if (earlier := self.layout.get("time")) and earlier in table.times:
            self._settle_dates(table.times, earlier)
            time = time or (earlier if table.times[earlier].nunique() == 1 else None)
        table = in_time_order(table, time, grouped=bool(reading.get("group")))
        if not self.layout:
            self.layout = {"variables": list(table.X), "coding": table.X.attrs.get("coding", {})}
        if reading.get("group"):
            self.layout["group"] = identifier(table, reading["group"]).name  # type: ignore[union-attr]
        self.layout["time"] = next(iter(table.times), None)
        self.layout["named time"] = reading.get("time") == self.layout["time"] is not None
        return table

    def _settle_dates(self, times: pd.DataFrame, name: str) -> None:
        """One day's file may not show whether day or month comes first, but the last one does."""
        if times[name].dtype.kind not in "Mmiuf":
            end = max((own.ticks.times.max(initial=0) for own in self.devices.values()), default=0)
            ways = [parse_times(times[name], day_first) for day_first in (True, False)]
            if dated := [own for own in ways if own.dtype.kind == "M" and own.max().year > 1970]:
                times[name] = min(dated, key=lambda own: abs(np.nanmin(_seconds(own)) - end))

    def _positions(self, table: Table) -> dict[str, Ints]:
        """The rows of each device. A known one may have none."""
        if not self.group:
            return {"": np.arange(len(table.X))}
        names = table.identifiers[self.group].fillna("(no name)").reset_index(drop=True)
        own = dict.fromkeys(self.devices, np.zeros(0, int)) | names.groupby(names).indices
        if len(own) > MAX_DEVICES:
            raise ValueError(
                f"{self.group!r} names {len(own):,} devices, and the limit is {MAX_DEVICES:,}. "
                "Split the file, or name another column with --group."
            )
        return own

    def watch(self, table: Table, keep: list[str] | tuple[()] = ()) -> Findings:
        """Watch the rows, and give what they show by their positions in the table."""
        source, axis = source_columns(table), time_axis(table)
        calendar = calendar_columns(table, keep)
        watched = [own for own in table.X if source[own] not in calendar] or list(table.X)
        for device in self.devices.values():
            watched = list(map(str, fitted_names(device.monitor) or []))
        found = Findings(calendar=[*dict.fromkeys(source[n] for n in table.X if n not in watched)])
        X = table.X[watched]
        X = X.set_axis(pd.DatetimeIndex(axis)) if axis.dtype.kind == "M" else X
        seconds = np.zeros(0) if table.times.empty else _seconds(axis)
        known = set(self.devices)
        new = list(self._new_categories(table))
        for name, positions in self._positions(table).items():
            device = self.devices.setdefault(name, Device(DriftMonitor(self.false_alarm_rate)))
            lines = list(_lapses(device, positions, seconds, axis))
            if known and name not in known:
                words = "It is new, and has no earlier rows to be compared with"
                lines.append(finding("new device", positions[0], len(positions) / len(X), words))
            found.add(name, events=lines)
            if len(positions):
                found.positions[name] = positions
                found.add(name, **_watch(device, X.iloc[positions], positions, source))
                found.n_seen[name] = device.monitor.n_rows_seen_
        for line in new:
            found.explain(line)
            own = (name for name, rows in found.positions.items() if line["row"] in rows)
            found.add(next(own), events=[line])
        return found

    def _new_categories(self, table: Table) -> Iterator[dict[str, Any]]:
        """Each is a finding in the first file that has it."""
        told = self.layout.setdefault("new", [])
        source = source_columns(table)
        for (column, level), rows in table.new_categories.items():
            if [column, level] not in told:
                told.append([column, level])
                marked = np.isin(table.rows, rows)
                first = int(marked.argmax())
                words = f"{column} has the new category {level!r}, in {marked.sum():,} of the rows"
                variables = tuple(own for own in source if source[own] == column)
                yield finding("new category", first, marked[first:].mean(), words, variables)


def _holds_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(40).endswith(b"model.json")  # the first member's name, in a ZIP archive


def _lapses(
    device: Device, positions: Ints, seconds: Floats, axis: pd.Series
) -> Iterator[dict[str, Any]]:
    """Holes and changes of rate, since the device's last row in the earlier file."""
    times, counts = device.ticks
    timed = len(times) >= FEWEST_TIMES and times[-1] < seconds.max(initial=-np.inf)
    if not len(positions) and not timed:
        yield finding("silent", 0, 1, "It has no row in this file")
        return
    if not len(seconds):
        device.ticks = Ticks()
        return
    own = seconds[positions]
    if len(own) and len(times):
        shared = np.diff(counts[-2:]).sum() > 1 or np.sum(own == own[0]) > 1  # as one day's rows
        if own[0] < times[-1] or (own[0] == times[-1] and not shared):
            if axis.dtype.kind == "M" and axis.iloc[0].year > 1970:
                raise ValueError(
                    f"The file has rows from {_written(own[0], axis)} on, but the earlier rows go "
                    f"up to {_written(times[-1], axis)}. Give --after what came just before this "
                    "file, or remove the rows that overlap."
                )
            device.ticks = Ticks()  # a count, or a time of day, starts again in each file
    for lapse in lapses(device.ticks, own, seconds[-1]):
        rows = np.append(positions, len(seconds) - 1)[
            np.searchsorted(own, [lapse.start, lapse.row])
        ]
        magnitude, words = _lapse_line(lapse, axis)
        line = finding(lapse.what, rows[1], 0, words)
        yield line | {
            "start": rows[0] if len(own) else 0,
            "size": lapse.size,
            "magnitude": magnitude,
        }
    device.ticks = device.ticks.then(own).thinned()


def _watch(
    device: Device, X: pd.DataFrame, positions: Ints, source: dict[str, str]
) -> dict[str, list[dict[str, Any]]]:
    """What the monitor finds in one device's rows. What began earlier starts at the first."""
    monitor = device.monitor
    seen = getattr(device.monitor, "n_rows_seen_", 0)
    parts = []
    for block in blocks(len(X), 100_000):  # the monitor keeps only its latest findings
        monitor.partial_fit(X.iloc[block])
        parts.append((monitor.events_, monitor.alerts_))
    events, alerts = (
        pd.concat(own).drop_duplicates(["row", "variables", "what"], keep="last")
        for own in zip(*parts, strict=True)
    )
    values = X.to_numpy() if device.recent is None else np.vstack([device.recent, X])
    device.recent = values[-RECENT_ROWS:].copy()
    rows = pd.RangeIndex(seen + len(X) - len(values), seen + len(X))
    events = described(events, pd.DataFrame(values, rows, X.columns), source, since=seen)

    def placed(table: pd.DataFrame, last: str, *others: str) -> list[dict[str, Any]]:
        table = table[table[last] >= seen].drop(columns=["time", "start_time"], errors="ignore")
        places = {own: (table[own].to_numpy(int) - seen).clip(0) for own in (last, *others)}
        return table.assign(**{own: positions[at] for own, at in places.items()}).to_dict("records")

    return {
        "events": placed(events, "row", "start"),
        "alerts": placed(alerts, "row"),
        "unwatched": placed(monitor.unwatched_, "last_row", "first_row"),
    }
