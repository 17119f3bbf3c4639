"""What the stream report and the monitor's both show: a timeline, and a picture of each change."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from driftmix.drawing.style import BLUE, RED, plain
from driftmix.reports.events import magnitude, signal, source_columns
from driftmix.reports.report import Report
from driftmix.reports.rows import time_axis
from driftmix.tables.reading import Table

LEARNING_ROWS, MAX_LANES = 500, 10
ERRORS = "DriftMixture's errors"
PHRASES = {
    "level": "The level of {name} {way} by {size:.1f} standard deviations",
    "spread": "The spread of {name} {way} by {size:.0%}",
    "constant": "{name} had been constant, and its {what} {way}",
    "missing": "The share of missing cells in {name} {way} by {points:.0f} points",
    "categories": "The share of {variable} {way} by {points:.0f} points",
    "correlation": "The correlation of {name} with {second} {way} by {size:.2f}",
    "rule": "The rule changed, and the error rate {way} by {points:.0f} points",
    "earlier rule": "An earlier rule returned, and the error rate {way} by {points:.0f} points",
    "rare class": "A rare class's rule changed, and the error rate {way} by {points:.1f} points",
}


def _sentence(event: Any, source: dict[str, str]) -> str:
    first, second = [*event.variables, "", ""][:2]
    size, way = abs(event.size), "fell" if event.size < 0 else "rose"
    names = {"variable": first, "name": source.get(first), "second": second, "what": event.what}
    phrase = PHRASES[event.what if np.isfinite(size) else "constant"]
    return phrase.format(size=size, points=100 * size, way=way, **names)


def _binned(values: pd.Series, n_bins: int) -> pd.DataFrame:
    """Stretches by their middle position. Of a 0/1 variable only the mean says anything."""
    width = -(-len(values) // n_bins)
    groups = values.groupby(values.index[np.arange(len(values)) // width * width] + width // 2)
    bins = groups.agg(["min", "mean", "max"]).rename(lambda row: min(row, values.index[-1]))
    return bins.assign(min=bins["mean"], max=bins["mean"]) if _is_share(values) else bins


def _is_share(values: pd.Series) -> bool:
    return bool(values.dropna().isin([0, 1]).all())


def _timeline(ax: Axes, lanes: dict[str, pd.Series], events: pd.DataFrame, axis: pd.Series) -> None:
    """A lane for each series, and a mark at each event's start, in its own lane or in a last."""
    for k, values in enumerate(lanes.values()):
        bins = _binned(values, 120 if _is_share(values) else 500)
        bins = (
            k
            + 0.4
            - 0.7 * (bins - bins["min"].min()) / (bins["max"].max() - bins["min"].min() or 1)
        )
        ax.fill_between(axis[bins.index], bins["min"], bins["max"], color="0.82", linewidth=0)
        ax.plot(axis[bins.index], bins["mean"], color="0.25", linewidth=0.6)
    places = events["lane"].map({name: k for k, name in enumerate(lanes)})
    names = [*lanes, *["Other variables"] * places.hasnans]
    places, starts = places.fillna(len(lanes)), axis[events["start"]]
    colours = np.where(events["lane"] == ERRORS, RED, BLUE).tolist()
    ax.vlines(starts, places - 0.4, places + 0.4, colours, linewidth=0.8)
    ax.scatter(starts, places - 0.4, 14, colours, marker="v", linewidths=0)
    ax.set_yticks(range(len(names)), [plain(name[:30]) for name in names])
    ax.set(xlabel=plain(axis.name), ylim=(len(names) - 0.5, -0.6))


def add_events(
    report: Report, table: Table, events: pd.DataFrame, errors: pd.Series | None = None
) -> pd.DataFrame:
    """Add the sections and a paragraph of the verdict. Return the events, as in `events.csv`."""
    source, axis, lines = source_columns(table), time_axis(table), []
    for event in events.itertuples():
        values, real = signal(table, errors, event), errors is not None and event.kind == "real"
        size = magnitude(event.what, event.size, values.loc[: event.start - 1].mean())
        bins = _binned(values, 24 if _is_share(values) else 100)
        lines.append([ERRORS if real else event.variables[0], size, _sentence(event, source), bins])
    more = pd.DataFrame(lines, events.index, ["lane", "magnitude", "change", "bins"])
    events = events.join(more).sort_values(["magnitude", "row"], ascending=[False, True])
    rows, starts = events["row"].to_numpy(int), events["start"].to_numpy(int)
    columns = [
        "; ".join(dict.fromkeys(map(source.__getitem__, own))) for own in events["variables"]
    ]
    listed = events.assign(row=table.rows[rows], start=table.rows[starts], variables=columns)
    if not table.times.empty:
        times = axis[np.append(rows, starts)].astype(str).to_numpy()
        listed = listed.assign(time=times[: len(rows)], start_time=times[len(rows) :])

    lanes = {ERRORS: errors} if errors is not None else {}
    for name in [name for name in dict.fromkeys([*events["lane"], *table.X]) if name in source][
        :MAX_LANES
    ]:
        lanes[name] = table.X[name].reset_index(drop=True)
    report.section(
        "Timeline",
        f"Up to {MAX_LANES} variables, each on its own scale, with those that changed most on top. "
        "A mark shows where a change began, on the variable that moved most.",
    )
    with report.figure("drifts", 0.1 + 0.06 * len(lanes)) as figure:
        _timeline(figure.subplots(), lanes, events, axis)
    report.section(
        "Changes",
        "The largest come first. To compare their kinds, each has a magnitude: the shift of a "
        "mean, in standard deviations, that would be as easy to see. A picture shows the mean and "
        "the range of what moved, grey before the change and coloured after it."
        if len(events)
        else "None was reported.",
    )
    report.embed("events.html", events=listed.assign(position=starts).to_dict("records"))
    report.table("events", listed := listed.drop(columns=["lane", "bins"]))

    if len(listed):
        top = listed.iloc[0]
        when = (
            f"{top['start_time']} (row {top['start']})" if "time" in top else f"row {top['start']}"
        )
        count = "One change was" if len(listed) == 1 else f"{len(listed):,} changes were"
        lead = "It" if len(listed) == 1 else "The largest"
        found = f"{count} found. {lead} began at about {when}. {top['change']}."
    elif len(axis) < LEARNING_ROWS + 100:
        found = f"With {len(axis)} rows, the file is too short to tell whether anything changed."
    else:
        found = f"No change was found in the {len(axis):,} rows."
    report.verdict.append(
        f"{found} The monitor spends about the first {LEARNING_ROWS} rows on learning how the "
        "variables usually move, and may miss a change there."
    )
    return listed
