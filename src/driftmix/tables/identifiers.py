"""Telling identifiers and times from measurements and categories."""

import re

import numpy as np
import pandas as pd

from driftmix.core.arrays import Floats, Ints
from driftmix.tables.times import calendar_digits, epoch_unit

IDENTIFIERS, TIMES = "identifiers", "dates or times"

# Values cannot show that a shuffled, repeated number is a subject, or a rising one a time.
_UNIT = "(subject|patient|participant|person|sample|case|record|customer|user|row|obs)"
_IDENTIFIER = re.compile(
    rf"(.* )?(id|uuid|identifier|zip|zipcode|postcode|mrn|seqn|eid)|{_UNIT} ?(id|no|nr|num|number)?"
    r"|index|idx|unnamed 0|"
)
_DATE = re.compile(r"(.* )?(date|datetime|timestamp|dob)")
_TIME = re.compile(r"(?P<qualified>.* )?(time|ts|at|month|period|elapsed)( (m?s|sec\w*|min\w*|h))?")


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip().casefold()


def named_as_identifier(name: str, sample: list[str]) -> bool:
    fractional = (re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in sample[:20])
    return bool(_IDENTIFIER.fullmatch(_words(name))) and not any(fractional)


def _nested(levels: Ints, classes: Ints) -> Ints | None:
    """Each level's class, if there are many levels and far fewer mix classes than by chance."""
    n_levels, shares = levels.max() + 1, np.bincount(classes) / len(classes)
    by_chance = (len(levels) - n_levels) * (1 - shares @ shares)
    own = np.zeros(n_levels, int)
    own[levels] = classes
    many = n_levels >= max(6, 2 * len(shares)) and by_chance >= 4
    return own if many and np.sum(own[levels] != classes) <= by_chance / 15 else None


def _equal_sizes(sizes: Ints) -> bool:
    return bool(sizes.max() > 1 and np.mean(sizes == np.median(sizes)) >= 0.75)


def names_replicates(levels: Ints, texts: list[str], classes: Ints) -> bool:
    """Whether words name the units that were measured, rather than categories."""
    sizes = np.bincount(levels)
    few_rows = len(texts) >= 10 and np.median(sizes) <= len(texts)
    numbered = all(re.search(r"\d", text) for text in texts)
    if _nested(levels, classes) is not None:
        return bool(few_rows or numbered)
    return bool(few_rows and numbered and len(texts) >= 20 and _equal_sizes(sizes))


def _numbers_replicates(values: Floats, classes: Ints) -> bool:
    """A measurement can fix the class too, but its classes are ranges and its values bunch."""
    levels, numbers = pd.factorize(values, sort=True)
    if (own := _nested(levels, classes)) is None:
        return False
    if len(numbers) < 12 and np.mean(np.diff(values) == 1) > 0.5:  # a cycle, such as weekdays
        return False
    sizes, consecutive = np.bincount(levels), np.mean(np.diff(numbers) == 1) >= 0.75
    if np.count_nonzero(np.diff(own)) > max(len(own) / 4, classes.max() + 2):
        return bool(consecutive or (np.diff(values) >= 0).all())
    from_one = numbers[0] == 1 and len(sizes) >= 12 and sizes.max() <= 2 * np.median(sizes)
    return bool(consecutive and (_equal_sizes(sizes) or from_one))


def not_a_measurement(name: str, values: Floats, classes: Ints) -> str | None:
    """What a column of numbers is, if it must be set aside."""
    words, filled = _words(name), ~np.isnan(values)
    values, classes = values[filled], classes[filled]
    if not (n := len(values)):
        return None
    steps, whole, timed = np.diff(values), not (values % 1).any(), _TIME.fullmatch(words)
    restarts = min(n // 20, classes.max() + 1)  # a file may be sorted by its classes
    rising = n >= 20 and np.sum(steps < 0) <= restarts and steps.any()
    if _DATE.fullmatch(words) or calendar_digits(values):
        return TIMES
    if epoch_unit(values) and (timed or rising or (whole and 0 < np.ptp(values) < values[0] / 20)):
        return TIMES
    if timed and rising:  # unlike a sorted reaction time, a clock ticks evenly
        ticks = steps[steps > 0]
        if not timed["qualified"] or np.mean(abs(ticks / np.median(ticks) - 1) < 0.1) >= 0.75:
            return TIMES
    if not whole:
        return None
    running = n >= 20 and min(np.sum(steps <= 0), np.sum(steps >= 0)) <= restarts
    # Measurements in so narrow a range would have ties.
    crowded = n * n > 20 * np.ptp(values) and n >= 20
    unique = (crowded or re.fullmatch("id .*|nr|number", words)) and len(np.unique(values)) == n
    counts_rows = running or unique or (n >= 10 and (steps == 1).all())
    return IDENTIFIERS if counts_rows or _numbers_replicates(values, classes) else None
