"""The changes in a user's stream: put in the file's terms, and ranked."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from driftmix.app.tables.coding import indicators
from driftmix.app.tables.reading import Table
from driftmix.core.arrays import Ints

Line = dict[str, Any]

ERRORS = "DriftMixture's errors"
# Beyond those of `events_`: `lane`, `bins` and `position` are for pictures, and `ends` for ranks.
COLUMNS = ["row", "start", "variables", "what", "size", "magnitude", "change"]
COLUMNS += ["lane", "bins", "position", "ends"]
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
    "class share": "The shares of the classes changed by {points:.0f} points",
}


@dataclass
class Findings:
    """What a file shows, by positions in its table. Each line has its device's name as `group`."""

    events: list[Line] = field(default_factory=list)
    alerts: list[Line] = field(default_factory=list)
    unwatched: list[Line] = field(default_factory=list)
    calendar: list[str] = field(default_factory=list)  # the columns that were left out
    positions: dict[str, Ints] = field(default_factory=dict)  # of each device's rows
    n_seen: dict[str, int] = field(default_factory=dict)  # its rows, with those of earlier files

    def add(self, group: str, **lines: list[Line]) -> None:
        for kind, own in lines.items():
            getattr(self, kind).extend(line | {"group": group} for line in own)

    def explain(self, new: Line) -> None:
        """Drop the changes of shares that only echo a new category."""
        self.events = [
            line
            for line in self.events
            if line["lane"] not in new["variables"]
            or not 2 * line["start"] - line["row"] <= new["row"] <= line["row"]
        ]


def finding(what: str, row: int, share: float, words: str, variables: tuple[str, ...] = ()) -> Line:
    """Something that was never seen before, and now has that share of the rows."""
    rank = magnitude("categories", share, 0)
    line = [row, row, variables, what, share, rank, words, next(iter(variables), "")]
    return dict(zip(COLUMNS, [*line, None, row, False], strict=True))


def source_columns(table: Table) -> dict[str, str]:
    """The file's column for each variable: a column of categories has several."""
    levels = table.X.attrs.get("levels", {})
    coded = {own: name for name in levels for own in indicators(name, levels[name])}
    return {variable: coded.get(variable, variable) for variable in table.X}


def is_share(values: pd.Series) -> bool:
    return bool(values.dropna().isin([0, 1]).all())


def binned(values: pd.Series, n_bins: int) -> pd.DataFrame:
    """Stretches by their middle position. Of a 0/1 variable only the mean says anything."""
    width = -(-len(values) // n_bins)
    middles = np.minimum(np.arange(len(values)) // width * width + width // 2, len(values) - 1)
    bins = values.groupby(values.index[middles]).agg(["min", "mean", "max"])
    return bins.assign(min=bins["mean"], max=bins["mean"]) if is_share(values) else bins


def _as_columns(events: pd.DataFrame, X: pd.DataFrame, source: dict[str, str]) -> Iterator[Line]:
    """A column's 0/1 variables move together, which is one change, of the share that moved most."""
    reported = dict[str, int]()
    for event in events.to_dict("records"):
        first = event["variables"][0]
        row = event["row"]
        start = event["start"]
        own = [variable for variable in X if source[variable] == source[first]]
        paired = event["what"] == "correlation" and event["variables"][1] not in own
        before = X.loc[3 * start - 2 * row : start - 1]
        after = X.loc[start:row]
        if before.empty:
            pass
        elif source[first] != first and event["what"] != "missing" and not paired:
            if start <= reported.get(source[first], -1):
                continue
            reported[source[first]] = 2 * row - start  # smaller moves are dated late
            moves = (after[own].mean() - before[own].mean()).fillna(0)
            first = moves.abs().idxmax()
            variables = (first, *event["variables"])
            event |= {"variables": variables, "what": "categories", "size": moves[first]}
        elif event["what"] == "categories" and not is_share(X.loc[before.index[0] : row, first]):
            with np.errstate(divide="ignore", invalid="ignore"):  # two values, such as 1 and 2
                spread = before[first].iloc[: len(before) // 2 + 1].std(ddof=0)
                event |= {"what": "level", "size": np.divide(event["size"], spread)}
        yield event


def _signal(event: Line, X: pd.DataFrame, first: int, last: int) -> pd.Series:
    """What the event says has moved, between those rows."""
    part = X.loc[first:last, list(dict.fromkeys([event["lane"], *event["variables"][1:2]]))]
    if event["what"] == "correlation":
        steps = part.diff()
        return steps.iloc[:, 0].rolling(40, 10, center=True).corr(steps.iloc[:, 1]).clip(-1, 1)
    return part.iloc[:, 0].isna().astype(float) if event["what"] == "missing" else part.iloc[:, 0]


def _ends(event: Line, earlier: Line | None, X: pd.DataFrame) -> bool:
    """Whether the event only brings back what there was before the `earlier` one."""
    if event["what"] == "missing":
        return bool(event["size"] < 0)
    if earlier is None or earlier["ends"]:
        return False
    if earlier["what"] == "spread" and (earlier["size"] < -0.99 or np.isinf(event["size"])):
        return bool(earlier["size"] < 0)  # a sensor that was stuck moves again
    kinds = {event["what"], earlier["what"]}
    if len(kinds) > 1 and ("correlation" in kinds or earlier["what"] == "spread"):
        return False
    begin, end = earlier["start"], event["start"]
    spans = [(begin - 100, begin - 1), (begin, min(earlier["row"], end)), (end, event["row"])]
    parts = [_signal(earlier, X, *span) for span in spans]
    if earlier["what"] == "spread":
        parts = [own.diff().abs() for own in parts]
    before, during, after = (own.mean() if is_share(own) else own.median() for own in parts)
    return bool(abs(after - before) < abs(during - before) / 2)


def _sentence(event: Line, source: dict[str, str]) -> str:
    first, second = [*event["variables"], "", ""][:2]
    size = abs(event["size"])
    way = "fell" if event["size"] < 0 else "rose"
    names = {"variable": first, "name": source.get(first), "second": second, "what": event["what"]}
    phrase = PHRASES[event["what"] if np.isfinite(size) else "constant"]
    return phrase.format(size=size, points=100 * size, way=way, **names)


def _rank(event: Line, values: pd.Series) -> float:
    """A spread from or to 0 has no ratio, so it ranks by the share of rows with a new value."""
    start, size = event["start"], event["size"]
    if event["what"] != "spread" or -1 < size < np.inf:
        return magnitude(event["what"], size, values.loc[: start - 1].mean())
    moves = values.dropna().diff().dropna() != 0
    moving = moves.loc[: start - 1] if size < 0 else moves.loc[start:]
    return magnitude("categories", moving.mean() if len(moving) else 1, 0)


def _pictured(event: Line, X: pd.DataFrame, source: dict[str, str]) -> Line:
    start = event["start"]
    reach = max(2 * (event["row"] - start), 300)
    values = _signal(event, X, start - reach, start + reach - 1)
    return event | {
        "magnitude": _rank(event, values),
        "change": _sentence(event, source) + ", which ends an earlier change" * event["ends"],
        "bins": binned(values, 24 if is_share(values) else 100) if values.count() > 1 else None,
        "position": start,
    }


def described(
    events: pd.DataFrame, X: pd.DataFrame, source: dict[str, str], since: int = 0
) -> pd.DataFrame:
    """A monitor's events from row `since` on, with all `COLUMNS`. `X` is indexed by its rows."""
    lines = []
    latest = dict[str, Line]()
    for event in _as_columns(events, X, source):
        event["lane"] = event["variables"][0]
        event["ends"] = _ends(event, latest.get(event["lane"]), X)
        latest |= dict.fromkeys(event["variables"], event)
        if event["row"] >= since:
            lines.append(_pictured(event, X, source))
            lines[-1]["change"] += "; it began before this file" * (event["start"] < since)
    return pd.DataFrame(lines, columns=COLUMNS)


def real_changes(events: pd.DataFrame, errors: pd.Series) -> list[Line]:
    """DriftMixture's changes of the rule, which show in its errors."""
    lines = events[COLUMNS[:5]].assign(kind="real", lane=ERRORS, ends=False).to_dict("records")
    return [
        _pictured(line | {"variables": ()}, errors.to_frame(ERRORS), {}) | line for line in lines
    ]


def magnitude(what: str, size: float, before: float) -> float:
    """The shift of a mean, in standard deviations, that is as easy to see (Fisher's distance)."""
    if what == "level":
        return abs(size)
    if what == "spread":
        return float(np.sqrt(2) * abs(np.log1p(size)))
    ends = np.nan_to_num(before) + np.array([0, size])
    if what == "correlation":
        return float(np.ptp(np.arctanh(ends.clip(-0.99, 0.99))))
    return float(np.ptp(2 * np.arcsin(np.sqrt(ends.clip(0, 1)))))  # a share, or an error rate
