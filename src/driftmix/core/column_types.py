"""Whether a column holds numbers or text, and the numbers that stand for text."""

import re
import zlib
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from driftmix.core.arrays import Floats

NUMERIC = "biuf"  # NumPy's kinds
_NUMBER_TYPES = float, int, Real, Decimal, np.bool_
_NUMERAL = re.compile(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")


class ColumnTypes(NamedTuple):
    """Positions of columns. All others hold numbers, as which booleans and decimals count."""

    text: frozenset[int] = frozenset()
    undecided: frozenset[int] = frozenset()  # they have held only gaps, and may yet hold either
    continuous: frozenset[int] = frozenset()  # they began with values other than 0 and 1


ONLY_NUMBERS = ColumnTypes()


def words(column: pd.Series) -> list[Any]:
    """The distinct values that are neither numbers nor gaps."""
    if column.dtype.kind in NUMERIC:
        return []
    return [cell for cell in column.dropna().unique() if not isinstance(cell, _NUMBER_TYPES)]


def _text_code(cell: Any) -> int:
    """It needs no list of the other texts, so a new one can come at any time."""
    whole = isinstance(cell, float) and cell.is_integer()
    return zlib.crc32(str(int(cell) if whole else cell).encode())


def _refuse_numerals(column: pd.Series) -> None:
    counts = column.value_counts()
    numerals = [bool(_NUMERAL.fullmatch(str(cell))) for cell in counts.index]
    if column.dtype != "category" and 2 * counts[numerals].sum() >= counts.sum():
        raise ValueError(
            f"Column {column.name!r} holds numbers as text. Convert it with pandas.to_numeric or, "
            'if they are codes, with astype("category").'
        )


def _coded_column(column: pd.Series, position: int, types: ColumnTypes) -> Floats:
    if not (found := words(column)):
        if position in types.text and column.count():
            raise ValueError(
                f"Column {column.name!r} holds numbers or booleans, such as "
                f"{column.dropna().iloc[0]}, but the model learned it as text. Give the same "
                "texts as then."
            )
        if position in types.continuous and infer_dtype(column.dropna().tolist()) == "boolean":
            raise ValueError(
                f"Column {column.name!r} holds booleans, but the model learned it from other "
                "numbers than 0 and 1. Give the same quantity as then, or use astype(float)."
            )
        return column.astype(object).to_numpy(float, na_value=np.nan)
    if column.dtype.kind not in "OU":
        raise ValueError(
            f"Column {column.name!r} holds {column.dtype}, not numbers: encode or drop it."
        )
    if position in types.undecided:
        _refuse_numerals(column)
    elif position not in types.text:
        others = [cell for cell in found if not _NUMERAL.fullmatch(str(cell))]
        held = f"text such as {others[0]!r}, not numbers" if others else "numbers as text"
        raise ValueError(
            f"Column {column.name!r} holds {held}. The model needs numbers there: convert it with "
            'pandas.to_numeric, where errors="coerce" makes a gap of each word, or encode it.'
        )
    places, texts = pd.factorize(column)
    return np.array([*map(_text_code, texts), np.nan])[places]


def coded(table: pd.DataFrame, types: ColumnTypes) -> pd.DataFrame:
    """The table in numbers. A column that is not of its type is refused."""
    table = table.copy(deep=False)
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind not in "iufc" or position in types.text:
            table.isetitem(position, _coded_column(table.iloc[:, position], position, types))
    return table


def coded_row(cells: list[Any], types: ColumnTypes) -> Floats | None:
    """A quick `coded` for one row. It gives None unless each cell is plainly of its type."""
    values: list[Any] = []
    for position, cell in enumerate(cells):
        if position in types.continuous and isinstance(cell, bool | np.bool_):
            return None
        if position not in types.text and isinstance(cell, _NUMBER_TYPES):
            values.append(cell)
        elif position in types.text and type(cell) is str:
            values.append(_text_code(cell))
        elif cell is None or (type(cell) is float and np.isnan(cell)):
            values.append(np.nan)
        else:
            return None
    return np.array([values], float)
