"""Recognising dates and times, and reading them."""

import re
import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from driftmix.app.tables.blocks import TEXT, Cells, distinct
from driftmix.app.tables.numbers import MISSING_TEXT, floats, is_number
from driftmix.app.tables.time_parts import joined_parts
from driftmix.core.arrays import Floats, Ints

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)"
)
_DATE = re.compile(
    rf"(?<![\w./-])(\d{{4}}([-/.])\d\d?\2\d|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}(?![\d.]))"
    rf"|\d:\d\d:\d\d|\b[0-2]\d:[0-5]\d\b|\d:\d\d ?[ap]m|^(19|20)\d\d([-/][01]\d|-?[QW]\d\d?)$"
    rf"|^(19|20)\d{{6}}[T_ -]\d\d|\d[ -]?{_MONTH}(?![a-z])|\b{_MONTH}[ .-]+\d",
    re.I,
)
CLOCK = r"(?i)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
_YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d\d+)"


def written(cells: Cells) -> pd.Series:
    """The cells as text, with NaN for the gaps."""
    codes, texts = distinct(cells)
    return pd.Series([None if t in MISSING_TEXT else t for t in texts], dtype="str").take(codes)


def written_as_times(sample: list[str]) -> bool:
    return 3 * sum(bool(_DATE.search(cell[:50])) for cell in sample) > len(sample)


def calendar_digits(values: Floats) -> bool:
    """Like 202401 or 20240131, perhaps with the time of day behind it."""
    digits = len(f"{values.max():.0f}")
    if digits not in (6, 8, 10, 12, 14) or (values % 1).any():
        return False
    days = values * 100 + 1 if digits == 6 else values // 10 ** (digits - 8)
    month = days // 100 % 100
    day = days % 100
    return bool(np.all((abs(days - 20e6) < 1e6) & (month <= 12) & (day <= 31) & (month * day > 0)))


def epoch_unit(values: Floats) -> str | None:
    """The unit in which all values are times from 2001 to 2039, counted from 1970."""
    low, high = values.min(), values.max()
    units = {"s": 1e9, "ms": 1e12, "us": 1e15, "ns": 1e18}
    return next((unit for unit, start in units.items() if start <= low <= high < 2.2 * start), None)


def is_day_first(texts: pd.Series) -> bool | None:
    """None if dates such as 01/02/2024 can be read both ways, or neither."""
    parts = texts.drop_duplicates().str.extract(_YEAR_LAST).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if ((parts[1] == "-") & (parts[3].str.len() == 2)).any():  # the year may come first
        return None
    if (first > 12).any() != (second > 12).any():
        return bool((first > 12).any())
    return True if (parts[1] == ".").all() or (first == second).all() else None


def parse_times(texts: pd.Series, day_first: bool | None) -> pd.Series:
    """Datetimes without a zone, or plain numbers. Texts that are neither come back as they are."""
    filled = texts.dropna()
    if day_first is None or filled.empty:
        return texts
    if is_number(filled.iloc[0]):
        numbers = pd.Series(floats(texts.fillna("").to_numpy(TEXT)), texts.index)
        if numbers.count() < len(filled):
            return texts
        if not calendar_digits(values := numbers.dropna().to_numpy()):
            unit = epoch_unit(values)
            return pd.to_datetime(numbers, unit=unit) if unit else numbers
        plain = texts.str.replace(r"^(\d{6})$", r"\g<1>01", regex=True).str.ljust(14, "0")
    else:
        plain = texts.str.replace(_YEAR_LAST, r"\3/\1/\4" if day_first else r"\1/\3/\4", regex=True)
        plain = plain.str.replace(r"^(\d{8})[_-]", r"\1T", regex=True)
        plain = plain.mask(texts.str.fullmatch(CLOCK, na=False), "1970-01-01 " + plain)
    with warnings.catch_warnings(action="ignore"):
        for form in ("ISO8601", guess_datetime_format(plain.dropna().iloc[0]), "mixed"):
            try:
                return pd.to_datetime(plain, format=form or "mixed", utc=True).dt.tz_localize(None)
            except (ValueError, OverflowError):
                continue
    return texts


def read_seconds(name: str, day_first: bool | None, cells: Cells, rows: Ints) -> Floats:
    """Dates and times, as the seconds since 1970 or since midnight."""
    times = parse_times(written(cells), day_first)
    if times.dtype.kind != "M" and times.count():
        raise ValueError(
            f"The times in {name!r} cannot all be read, or do not show whether the day or the "
            "month comes first. Write them like 2024-01-31 14:00."
        )
    return (pd.to_datetime(times) - pd.Timestamp(0)).dt.total_seconds().to_numpy()


def times_frame(texts: pd.DataFrame, named: list[str], parts: dict[str, str]) -> pd.DataFrame:
    """Each column parsed, a date joined with the time of day beside it, and `parts` joined."""
    if parts and (joined := joined_parts(texts, parts)) is not None:
        *coarser, finest = parts.values()
        name = next((own for own in named if own in parts.values()), ", ".join(parts.values()))
        texts = texts.drop(columns=coarser).assign(**{finest: joined.astype("str")})
        texts = texts.rename(columns={finest: name})
    clocks = [n for n in texts if texts[n].dropna().str.fullmatch(CLOCK).mean() == 1]
    for pair in pairwise(list(texts)):
        day, clock = sorted(pair, key=lambda name: name in clocks)
        if day in texts and clock in texts and clock in clocks:
            days = texts[day].str.removesuffix(" 00:00:00")
            if days.str.fullmatch(r"\d{8}|[^:]*\w[-/. ][^:]*[-/. ][^:]*", na=True).all():
                kept, gone = (clock, day) if clock in named else (day, clock)
                texts = texts.assign(**{kept: days + " " + texts[clock]}).drop(columns=gone)
                clocks.remove(clock)
    times = {name: parse_times(texts[name], is_day_first(texts[name])) for name in texts}
    # Without dates, a step back may be the next day.
    doubtful = {n: texts[n] for n in clocks if not times[n].dropna().is_monotonic_increasing}
    return pd.DataFrame(times | doubtful, texts.index)
