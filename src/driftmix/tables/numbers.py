"""Numbers as people write them: either decimal mark, grouped digits, per cent and currencies."""

import re
from collections.abc import Iterable

import numpy as np

# "None" and "-" can be categories, but never numbers.
MISSING_TEXT = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "<NA>"})
_MISSING_NUMBER = {text.casefold() for text in MISSING_TEXT} | {"none", "-", "–", "—", "."}

_PLAIN = str.maketrans("−\u00a0\u202f\u2009’", "-   '", "$€£¥")
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in [(".", ","), (",", ".")]
}
_UNGROUPED = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def is_gap(cell: str) -> bool:
    return cell.casefold() in _MISSING_NUMBER


def parse_number(cell: str, mark: str) -> float:
    """NaN if the cell is no number under this decimal mark."""
    plain = cell.translate(_PLAIN).strip()
    digits = plain.removesuffix("%").rstrip()
    if not _PATTERNS[mark].fullmatch(digits):
        return np.nan
    return float(digits.translate(_UNGROUPED[mark])) / (1 if digits == plain else 100)


def marks_that_fit(cell: str) -> list[str]:
    return [mark for mark in _PATTERNS if not np.isnan(parse_number(cell, mark))]


def is_number(cell: str) -> bool:
    return bool(marks_that_fit(cell))


def any_number(cell: str) -> float:
    """Under the first mark that fits; NaN if none does."""
    return parse_number(cell, [*marks_that_fit(cell), "."][0])


def evident_marks(cells: Iterable[str]) -> list[str]:
    """The decimal mark of each cell that allows only one: 1,5 does, and 1,500 does not."""
    fits = (marks_that_fit(cell) for cell in cells if "," in cell or "." in cell)
    return [marks[0] for marks in fits if len(marks) == 1]
