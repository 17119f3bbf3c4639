"""Which cells of a table that is laid out to read hold the best value."""

from collections.abc import Iterable

import pandas as pd


def _numbers(shown: pd.DataFrame, columns: Iterable[str] | None) -> pd.DataFrame:
    """The number that each cell starts with. It is rounded, so cells that look alike tie."""
    cells = shown.iloc[:, 1:] if columns is None else shown[list(columns)]
    text = cells.fillna("").astype(str).replace({"−": "-", ",": ""}, regex=True)
    return text.apply(lambda column: column.str.extract(r"^([+-]?[\d.]+)")[0]).astype(float)


def best_in_rows(
    shown: pd.DataFrame, columns: Iterable[str] | None = None, lowest: bool = False
) -> pd.DataFrame:
    """True for each row's highest value among `columns`, by default all but the first."""
    numbers = _numbers(shown, columns) * (-1 if lowest else 1)
    return numbers.eq(numbers.max(axis=1), axis=0)


def best_in_columns(
    shown: pd.DataFrame, columns: Iterable[str] | None = None, lowest: Iterable[str] = ()
) -> pd.DataFrame:
    """True for each column's highest value, or its lowest in the columns named in `lowest`."""
    numbers = _numbers(shown, columns)
    numbers[list(lowest)] *= -1
    return numbers.eq(numbers.max())
