"""Telling identifiers and dates from measurements, by a column's name and values."""

import re

import numpy as np

from driftmix.arrays import Floats

_UNIT = "(subject|patient|participant|person|sample|case|record|customer|user|row|obs)"
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|identifier|zip|zipcode|postcode|mrn|seqn|eid)|{_UNIT} ?(id|no|nr|num|number)?"
    r"|index|idx|unnamed 0|"
)
_IF_DISTINCT = re.compile(r"id .*|nr|number")
_TIME = re.compile(r"(.* )?(date|datetime|timestamp|time|ts|at|dob|month|period)")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"\d+[-/.]\d+[-/.]\d+|\d:\d\d|^\d{{4}}[-/]\d\d$|\d[ -]{_MONTH}\b|\b{_MONTH}[ .-]+\d", re.I
)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().casefold()


def named_as_identifier(name: str, sample: list[str]) -> bool:
    fractional = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in sample[:20])
    return bool(_IDENTIFIER.fullmatch(_words(name))) and not fractional


def written_as_dates(sample: list[str]) -> bool:
    return 2 * sum(bool(_DATE.search(cell)) for cell in sample) > len(sample)


def _calendar_days(values: Floats) -> bool:
    """Like 20240131, perhaps with the time of day behind it."""
    days = np.where(values > 1e13, values // 1e6, values)
    month, day = days // 100 % 100, days % 100
    valid = (days > 19e6) & (days < 21e6) & (month <= 12) & (day <= 31) & (month * day > 0)
    return bool(valid.all() and not (values % 1).any())


def not_a_measurement(name: str, values: Floats) -> str | None:
    """What a column of numbers is, if it must be set aside."""
    words, values = _words(name), values[~np.isnan(values)]
    steps = np.diff(values)
    rising = len(values) >= 20 and (steps >= 0).all() and steps.any()
    seconds = values / 1000 ** (np.log10(max(values.min(), 1e9)) // 3 - 3)  # from ms, µs or ns
    since_1970 = seconds.min() >= 1e9 and seconds.max() < 2.2e9
    timed = _TIME.fullmatch(words) and (rising or values.min() >= 10_000)
    if timed or (rising and since_1970) or _calendar_days(values):
        return "dates or times"
    if (values % 1).any():
        return None
    counts_rows = rising and steps.all() and np.mean(steps == 1) >= 0.75
    if counts_rows or (_IF_DISTINCT.fullmatch(words) and len(np.unique(values)) == len(values)):
        return "identifiers"
    return None
