"""Codes for "no value", such as -999 or 9.9e37: one exact value far from all the others."""

import re
import warnings
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from driftmix.core.arrays import Floats

MOST_STRAYS = (
    4  # distinct values that may lie beyond the bulk at one end, be they codes or wild cells
)
MANY_VALUES = (
    10  # with fewer distinct values a column may be a set of codes, in which distance says little
)
FAR = 2.0  # how far a customary code lies from the bulk, in spreads of the bulk
VERY_FAR = 3.0  # the same for any other value, and for a code that occurs once
FIRST_LOOK, LOOK_ROWS = 64, 1024  # a stream's rows; looks thin out until they are this far apart

# The digits of 999, -99.9, 998, -8888 and -999.25, and of integers' limits, scaled or not.
CUSTOMARY = re.compile(
    r"9+[6-9]?|9{3,}0+|8{3,}|7{3,}|99925|3276[78]0*|6553[45]0*|214748364[78]|429496729[56]"
)


def no_value_codes(column: Floats) -> Floats:
    """The values in `column` that stand for "no value", sorted. The rows' order does not matter.

    A code lies far from all the other values, and is either customary, like -999, or the one
    value out there that keeps recurring. Zero is none, and nor is either of a column's two values.
    """
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    values = values.astype(np.float64)
    low = _codes_at_end(values, counts)
    high = _codes_at_end(values[::-1], counts[::-1])
    return np.union1d(low, high)


def next_look(n_rows: int) -> int:
    """The number of rows, above `n_rows`, at which a stream is next searched for codes."""
    return min(max(1 << n_rows.bit_length(), FIRST_LOOK), (n_rows // LOOK_ROWS + 1) * LOOK_ROWS)


def with_new_codes(codes: list[Floats], rows: Floats, text: Collection[int] = ()) -> list[Floats]:
    """Each column's `codes`, and those that recur in a stream's latest `rows`."""
    codes = list(codes)
    extremes = np.fmin.reduce(rows), np.fmax.reduce(rows)
    recurs = [((rows == end).sum(axis=0) > 1) & (end != 0) & (end != 1) for end in extremes]
    for j in set(np.flatnonzero(np.any(recurs, axis=0)).tolist()).difference(text):
        codes[j] = np.union1d(codes[j], no_value_codes(rows[:, j]))
    return codes


def without_codes(X: Floats, codes: Sequence[Floats]) -> Floats:
    """`X` with NaN wherever a column holds one of its `codes`. It is copied only if need be."""
    coded = [column for column, found in enumerate(codes) if len(found)]
    blanked = X.copy() if coded else X
    for column in coded:
        # -99.9 is the same code in 32 bits as in 64.
        matches = abs(X[:, column, None] - codes[column]) <= 1e-7 * np.abs(codes[column])
        blanked[matches.any(axis=1), column] = np.nan
    return blanked


def _codes_at_end(values: Floats, counts: np.ndarray) -> Floats:
    """The codes among the first of the distinct `values`, which are sorted either way."""
    codes = []
    for strays in range(1, min(MOST_STRAYS, len(values) - 2) + 1):
        bulk = values[strays:]
        edge = float(bulk[0])
        # Up to the far quartile only, so that codes and wild cells at the other end do not count.
        spread = abs(float(bulk[max(1, 3 * (len(bulk) - 1) // 4)]) - edge)
        nearest = float(values[strays - 1])
        varied = len(bulk) >= MANY_VALUES
        wrong_sign = varied and nearest < 0 <= edge  # as -999 beside amounts of any size
        if abs(edge - nearest) <= FAR * spread and not wrong_sign:
            continue

        outside = dict(zip(values[:strays].tolist(), counts[:strays].tolist(), strict=True))
        others = [value for value in outside if not _customary(value, edge, spread)]
        recurring = [value for value in others if outside[value] > max(2, counts[strays:].min())]
        for value, count in outside.items():
            distance = min(abs(value - other) for other in [edge, *others] if other != value)
            nearer_zero = 0 <= value < edge or edge < value <= 0  # as when a machine idles
            if value in others:
                is_code = (
                    varied
                    and recurring == [value]
                    and not nearer_zero
                    and distance > VERY_FAR * spread
                )
            elif count == 1:
                is_code = abs(value) >= 99 and not nearer_zero and distance > VERY_FAR * spread
            elif nearer_zero:
                is_code = varied and abs(value) < abs(edge) / 2 and distance > VERY_FAR * spread
            else:
                is_code = distance > FAR * spread or (wrong_sign and not others)
            if is_code:
                codes.append(value)
    return np.array(codes)


def _customary(value: float, edge: float, spread: float) -> bool:
    """Whether people and instruments write `value` for a gap."""
    size = abs(value)
    if size >= 1e18:  # near the limit of a type of number, unless the whole column is that large
        return size > 1e9 * (abs(edge) + spread)
    digits = f"{size:.0f}" if size.is_integer() else f"{size:.6g}".replace(".", "")
    return (value <= -9 or value >= 96) and CUSTOMARY.fullmatch(digits) is not None


def codes_by_name(names: list[Any] | None, no_values: list[Floats]) -> dict[Any, list[float]]:
    """The codes for "no value" of the columns that have some, by name or else by position."""
    columns = zip(names or range(len(no_values)), no_values, strict=True)
    return {name: codes.tolist() for name, codes in columns if len(codes)}


def warn_of_codes(found: dict[Any, list[float]]) -> None:
    """Say that a model has taken these codes, by column, for gaps."""
    name, codes = next(iter(found.items()))
    warnings.warn(
        f'Codes for "no value" were found in {len(found)} of the columns, and are taken as gaps, '
        f"such as {codes} in column {name!r}. no_value_codes_ lists them all.",
        stacklevel=3,
    )
