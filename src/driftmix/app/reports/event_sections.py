"""What the stream report and the monitor's both show: a timeline, and all that was found."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from driftmix.app.reports.events import COLUMNS, ERRORS, Findings, binned, is_share, source_columns
from driftmix.app.reports.report import Report
from driftmix.app.reports.rows import time_axis
from driftmix.app.tables.blocks import listing
from driftmix.app.tables.reading import Table
from driftmix.core.arrays import Bools
from driftmix.drawing.style import BLUE, RED, plain

LEARNING_ROWS, MAX_LANES, MAX_SHOWN = 500, 10, 20
SET_ASIDE = ("Set aside as constant", "Set aside as absent")  # columns that might have changed
ALERTS = {  # what a variable did, for a size below and above 0
    "level": ("was unusually low", "was unusually high"),
    "jump": ("jumped down", "jumped up"),
    "spread": ("was unusually calm", "was unusually restless"),
    "season": ("was below its usual cycle", "was above its usual cycle"),
    "stuck": ("was stuck", "was stuck"),
    "missing": ("was missing", "was missing"),
}


def _count(n: int, thing: str) -> str:
    return f"One {thing} was" if n == 1 else f"{n:,} {thing}s were"


def _in_files_terms(lines: pd.DataFrame, table: Table, times: dict[str, str]) -> pd.DataFrame:
    """With the file's rows and columns. `times` names the column for the time of each row."""
    source, axis = source_columns(table), time_axis(table)
    positions = lines[list(times)].to_numpy(int)
    columns = [
        "; ".join(dict.fromkeys(source.get(v, v) for v in own)) for own in lines["variables"]
    ]
    lines = lines.assign(
        **dict(zip(times, table.rows[positions].T, strict=True)), variables=columns
    )
    if not table.times.empty:
        written = axis[positions.ravel()].astype(str).to_numpy().reshape(positions.shape)
        lines = lines.assign(**dict(zip(times.values(), written.T, strict=True)))
    return lines


def _when(line: pd.Series, row: str, time: str) -> str:
    return f"{line[time]} (row {line[row]})" if time in line else f"row {line[row]}"


def _on_device(groups: pd.Series, texts: pd.Series | list[str]) -> list[str]:
    return [
        f"{group}: {text}" if group else text for group, text in zip(groups, texts, strict=True)
    ]


def _timeline(
    ax: Axes,
    lanes: dict[str, pd.Series],
    events: pd.DataFrame,
    alerts: pd.DataFrame,
    axis: pd.Series,
) -> None:
    """A lane for each series, and a mark for each finding, in its own lane or in a last."""
    for k, values in enumerate(lanes.values()):
        bins = binned(values, 120 if is_share(values) else 500)
        low, high = bins["min"].min(), bins["max"].max()
        bins = k + 0.4 - 0.7 * (bins - low) / (high - low or 1)
        ax.fill_between(axis[bins.index], bins["min"], bins["max"], color="0.82", linewidth=0)
        ax.plot(axis[bins.index], bins["mean"], color="0.25", linewidth=0.6)
    for hole in events[events["what"] == "hole"].itertuples():
        for k, values in enumerate(lanes.values()):
            if hole.row in values.index:
                ends = axis[[hole.start, hole.row]]
                ax.fill_between(ends, k - 0.35, k + 0.45, color="white", linewidth=0, zorder=2)
    numbers = {name: k for k, name in enumerate(lanes)}
    places, heights = (own["lane"].map(numbers) for own in (events, alerts))
    names = [*lanes, *["Other findings"] * (places.hasnans or heights.hasnans)]
    places = places.fillna(len(lanes))
    starts = axis[events["start"]]
    colours = np.where(events["lane"] == ERRORS, RED, BLUE).tolist()
    ax.vlines(starts, places - 0.4, places + 0.4, colours, linewidth=0.8, zorder=3)
    ax.scatter(starts, places - 0.4, 14, colours, marker="v", linewidths=0, zorder=3)
    heights = heights.fillna(len(lanes)) + 0.47
    ax.scatter(axis[alerts["row"]], heights, 9, "black", marker="^", linewidths=0, zorder=3)
    ax.set_yticks(range(len(names)), [plain(name[:30]) for name in names])
    ax.set(xlabel=plain(axis.name), ylim=(len(names) - 0.4, -0.6))


def _add_timeline(
    report: Report,
    table: Table,
    found: Findings,
    marks: list[pd.DataFrame],
    errors: pd.Series | None,
) -> None:
    lanes = {ERRORS: errors} if errors is not None else {}
    source = source_columns(table)
    watched = [name for name in table.X if source[name] not in found.calendar][:MAX_LANES]
    wanted = [pair for own in marks for pair in zip(own["group"], own["lane"], strict=True)]
    wanted += [(group, name) for group in found.positions for name in watched]
    wanted = [
        (g, name) for g, name in dict.fromkeys(wanted) if name in source and g in found.positions
    ]
    for group, name in wanted[:MAX_LANES]:
        values = table.X[name].reset_index(drop=True)
        lanes[f"{group}: {name}" if group else name] = values[found.positions[group]]
    events, alerts = (own.assign(lane=_on_device(own["group"], own["lane"])) for own in marks)
    report.section(
        "Timeline",
        f"Up to {MAX_LANES} variables, each on its own scale, with those that changed most on top. "
        "A coloured line shows where a change began, and a black mark below a lane is an alert.",
    )
    with report.figure("drifts", 0.16 + 0.06 * len(lanes)) as figure:
        _timeline(figure.subplots(), lanes, events, alerts, time_axis(table))


def _add_alerts(report: Report, alerts: pd.DataFrame, drop: list[str]) -> str:
    """Add the section, and return the verdict's words."""
    pairs = zip(alerts["variables"], alerts["what"], alerts["size"], strict=True)
    texts = [f"{names.split('; ')[0]} {ALERTS[what][size > 0]}" for names, what, size in pairs]
    alerts = alerts.assign(alert=_on_device(alerts["group"], texts)).drop(columns=drop)
    report.section(
        "Alerts",
        "An alert is the first sign of anything unlike the past, whether it lasts or not. Its size "
        f"is in multiples of the least that raises one. Up to {MAX_SHOWN} are shown, the strongest "
        "first."
        if len(alerts)
        else "None was raised.",
    )
    shown = alerts[:MAX_SHOWN].filter(["time", "row", "alert", "size", "variables"])
    shown = shown.assign(
        size=shown["size"].map(lambda size: f"{size:+.1f}".replace("inf", "∞"))
    ).rename(columns=str.capitalize)
    report.table("alerts", alerts, shown)
    if alerts.empty:
        return "No alert was raised."
    top = alerts.iloc[0]
    lead = "It" if len(alerts) == 1 else "The strongest"
    when = _when(top, "row", "time")
    return f"{_count(len(alerts), 'alert')} raised. {lead} came at {when}: {top['alert']}."


def _add_unwatched(report: Report, table: Table, found: Findings, drop: list[str]) -> str:
    """Add a section if there is any such stretch, and return the verdict's words."""
    words = []
    if any(found.n_seen[name] - len(own) < LEARNING_ROWS for name, own in found.positions.items()):
        words.append(
            f"The monitor spends about the first {LEARNING_ROWS} rows of a stream on learning how "
            "the variables usually move, and may miss a change there."
        )
    short = [name for name, n in found.n_seen.items() if name and n < LEARNING_ROWS + 100]
    if short:
        words.append(f"Too few rows have come from {listing(short)} to tell whether they changed.")
    words += [note for note in table.notes if note.startswith(SET_ASIDE)]
    if found.calendar:
        words.append(f"Calendar columns are not watched: {listing(found.calendar)}.")
    if found.unwatched:
        lines = pd.DataFrame(found.unwatched)[
            ["group", "variable", "first_row", "last_row", "reason"]
        ]
        lines = lines.assign(variable=[(own,) for own in lines["variable"]])
        lines = lines.rename(columns={"variable": "variables"})
        lines = _in_files_terms(lines, table, {"first_row": "first_time", "last_row": "last_time"})
        lines = lines.drop_duplicates()
        names = list(dict.fromkeys(_on_device(lines["group"], lines["variables"])))
        words.append(f"For some rows, {listing(names)} could not be watched: see “Not watched”.")
        lines = lines.drop(columns=drop, errors="ignore")
        report.section("Not watched", "A change of these variables in these rows may go unseen.")
        shown = lines.rename(columns=lambda name: name.replace("_", " ").capitalize())
        report.table("unwatched", lines, shown)
    return " ".join(words) or "Every variable was watched in all rows."


def _at_ends(alerts: pd.DataFrame, events: pd.DataFrame) -> Bools:
    """The alerts that only mark the end of an earlier change."""
    marks = np.zeros(len(alerts), bool)
    for end in events[events["ends"].astype(bool)].itertuples():
        own = (alerts["group"] == end.group) & (alerts["lane"] == end.lane)
        marks |= (own & (abs(alerts["row"] - end.start) <= (end.row - end.start) / 2)).to_numpy()
    return marks


def add_findings(
    report: Report, table: Table, found: Findings, errors: pd.Series | None = None
) -> pd.DataFrame:
    """Add the sections and their part of the verdict. Return the events, as in `events.csv`."""
    kind = [] if errors is None else ["kind"]
    events = pd.DataFrame(found.events, columns=["group", *COLUMNS[:2], *kind, *COLUMNS[2:]])
    events = events.fillna({"kind": "virtual"}) if events.size and kind else events
    events = events.sort_values("row", kind="stable", ignore_index=True)
    events = events.sort_values(["ends", "magnitude", "row"], ascending=[True, False, True])
    alerts = pd.DataFrame(found.alerts, columns=["group", "row", "variables", "what", "size"])
    strengths = alerts["size"].astype(float).abs()
    # A cycle that is known only from a flat stretch, such as one night, gives no scale.
    strengths[np.isinf(strengths) & (alerts["what"] == "season")] = 1
    alerts = alerts.iloc[np.argsort(-strengths, kind="stable")].copy()
    alerts["lane"] = [own[0] for own in alerts["variables"]]
    alerts = alerts.iloc[np.argsort(_at_ends(alerts, events), kind="stable")]
    _add_timeline(report, table, found, [events, alerts], errors)

    drop = ["lane", *["group"] * ("" in found.positions)]
    listed = _in_files_terms(events, table, {"row": "time", "start": "start_time"})
    listed["change"] = _on_device(listed["group"], listed["change"])
    report.section(
        "Changes",
        "The largest come first, and those that only end an earlier one last. To compare their "
        "kinds, each has a magnitude: the shift of a mean, in standard deviations, that would be "
        "as easy to see. A picture shows the mean and the range of what moved, grey before the "
        "change and coloured after it."
        if len(events)
        else "None was reported.",
    )
    report.embed("events.html", events=listed.to_dict("records"))
    report.table("events", listed := listed.drop(columns=[*drop, "bins", "position", "ends"]))
    if len(listed):
        top = listed.iloc[0]
        lead = "It" if len(listed) == 1 else "The largest"
        began = f"{lead} began at about {_when(top, 'start', 'start_time')}"
        changes = f"{_count(len(listed), 'change')} found. {began}. {top['change']}."
    elif max(found.n_seen.values()) < LEARNING_ROWS + 100:
        changes = (
            f"With {len(table.X):,} rows, the file is too short to tell whether anything changed. "
            "To compare it with earlier rows, name them with --after."
        )
    else:
        changes = (
            "No change was found, though one in the last hundred rows or so may need more to show."
        )
    raised = _add_alerts(report, _in_files_terms(alerts, table, {"row": "time"}), drop)
    report.verdict += [f"{changes} {raised} {_add_unwatched(report, table, found, drop)}"]
    return listed
