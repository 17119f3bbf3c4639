"""A time that is written in parts, such as the columns year, month, day and hour."""

import re

import numpy as np
import pandas as pd

from driftmix.app.tables.blocks import TEXT, Cells, distinct
from driftmix.app.tables.numbers import floats
from driftmix.core.arrays import Floats

# Each part's names, and its least and greatest value, from the coarsest to the finest.
PARTS = {
    "year": ("year|yr|yy|yyyy|jahr|année|annee|año|ano", 0, 2200),
    "month": ("month|mo|mon|mnth|mm|monat|mois|mes", 1, 12),
    "week": ("week|wk|woche|kw|semaine|semana", 1, 53),
    "day": ("day|dy|dd|dayofmonth|tag|jour|día|dia", 1, 31),
    "day of year": ("doy|dayofyear|julianday|jday|yday|day", 1, 366),
    "hour": ("hour|hr|hh|stunde|heure|hora", 0, 24),
    "minute": ("minute|min|mn|mm|minuto", 0, 59),
    "second": ("second|sec|ss|sekunde|seconde|segundo", 0, 60),
}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAY = 86_400
_SECONDS = {
    "week": 7 * _DAY,
    "day": _DAY,
    "day of year": _DAY,
    "hour": 3600,
    "minute": 60,
    "second": 1,
}


def _values(part: str, cells: Cells) -> Floats:
    """NaN for all that cannot be that part. A month may be a word."""
    _, low, high = PARTS[part]
    codes, texts = distinct(cells)
    numbers = {name: str(number) for number, name in enumerate(_MONTHS, 1) if part == "month"}
    values = floats(np.array([numbers.get(text[:3].lower(), text) for text in texts], TEXT))
    return np.where((values >= low) & (values <= high) & (values % 1 == 0), values, np.nan)[codes]


def time_parts(columns: dict[str, Cells]) -> dict[str, str]:
    """Each part's column, if together they give a whole date or run on from row to row."""
    found = dict[str, str]()
    values = list[Floats]()
    plain = {name: re.sub(r"[\W_]", "", name).casefold() for name in columns}
    for part, (pattern, _, _) in PARTS.items():
        for name in columns:
            if name not in found.values() and re.fullmatch(pattern, plain[name]):
                own = _values(part, columns[name])
                if np.isnan(own).mean() < 0.1:
                    found[part] = name
                    values.append(own)
                    break
    if {"year", "month", "day"} <= set(found) or {"year", "day of year"} <= set(found):
        return found
    if len(found) < 2 or len(values[0]) < 20:
        return {}
    moments = 400.0 ** np.arange(len(values))[::-1] @ np.array(values)
    steps = np.diff(moments[~np.isnan(moments)])
    return found if 20 * np.sum(steps < 0) < np.sum(steps > 0) else {}


def joined_parts(texts: pd.DataFrame, parts: dict[str, str]) -> pd.Series | None:
    """The times that the parts give. Without a year in full they give none."""
    values = {
        part: _values(part, texts[name].fillna("").to_numpy(TEXT)) for part, name in parts.items()
    }
    if "year" not in values or not np.nanmin(values["year"], initial=9999) > 1000:
        return None
    months = pd.DataFrame({"year": values["year"], "month": values.get("month", 1), "day": 1})
    seconds = np.zeros(len(texts))
    if "month" in values:
        spare = {"week", "day of year"}
    else:
        spare = {"week", "day"} if "day of year" in values else set()
    for part in _SECONDS.keys() & values.keys() - spare:
        seconds += _SECONDS[part] * (values[part] - PARTS[part][1])
    times = pd.to_datetime(months, errors="coerce") + pd.to_timedelta(seconds, "s")
    if "hour" in values:  # 24 ends a day or begins it: the rows around it show which
        early = times - pd.to_timedelta(_DAY * (values["hour"] == 24), "s")
        times = min(times, early, key=lambda own: own.diff().dt.total_seconds().abs().sum())
    return times.set_axis(texts.index)
