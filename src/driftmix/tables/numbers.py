"""Numbers as people write them: either decimal mark, grouped digits, per cent and currencies."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import mode

import numpy as np

from driftmix.core.arrays import Floats
from driftmix.tables.blocks import TEXT, Block, Cells, distinct

SAMPLE = 300  # cells from which a column's kind is judged
ERROR_CELLS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"}
ERROR_CELLS |= {"#CALC!", "#ERROR!", "#NV", "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "Err:502"}
MISSING_TEXT = {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>"} | ERROR_CELLS
# "None" and "-" can be categories, but never numbers.
_MISSING_NUMBER = {text.casefold() for text in MISSING_TEXT} | {"none", "-", "–", "—", "."}

_OTHER = {".": ",", ",": "."}
_PLAIN = str.maketrans("−\u00a0\u202f\u2009’", "-   '", "$€£¥")
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, other in _OTHER.items()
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


def plain_floats(cells: Cells) -> Floats | None:
    """The quick way, for columns that need no interpreting."""
    if cells.dtype == TEXT:
        if (np.strings.find(cells, "_") >= 0).any():  # Python reads 1_2
            return None
        cells = np.where(cells == "", "nan", cells)
    try:
        values = cells.astype(float)
    except ValueError:
        return None
    return None if np.isinf(values).any() else values


def rough_floats(cells: Cells) -> Floats:
    """Good enough to judge a column by, before its decimal mark is known."""
    if (values := plain_floats(cells)) is not None:
        return values
    codes, texts = distinct(cells)
    mark = next(evident_marks(texts[:SAMPLE]), ".")
    return np.array([parse_number(text, mark) for text in texts])[codes]


def sample_of(cells: Cells) -> list[str]:
    spread = cells[:: len(cells) // SAMPLE + 1].astype(TEXT).tolist()
    filled = [cell for cell in spread if not is_gap(cell)]
    if 10 * len(filled) < len(spread):  # a column that is nearly empty
        filled = [text for text in distinct(cells)[1] if not is_gap(text)][:SAMPLE]
    return filled


def holds_numbers(block: Block, position: int, sample: list[str]) -> bool:
    """Numbers, perhaps with a few stray words among them, but not zero-padded codes."""
    if declared := block.declared.get(position):
        return declared == "number"
    if all(map(str.isdigit, sample)):
        padded = len(set(map(len, sample))) == 1 < len(sample[0])
        return sum(cell[0] == "0" for cell in sample if padded) < len(sample) / 20
    if plain_floats(np.array(sample, TEXT)) is not None:
        return True
    numbers = set(filter(is_number, set(sample)))
    few_words = len(set(sample) - numbers) <= 3 <= len(numbers)
    return few_words or 2 * sum(cell in numbers for cell in sample) >= len(sample)


def evident_marks(cells: Iterable[str]) -> Iterator[str]:
    """The decimal mark of each cell that allows only one: 1,5 does, and 1,500 does not."""
    fits = (marks_that_fit(cell) for cell in cells if "," in cell or "." in cell)
    return (marks[0] for marks in fits if len(marks) == 1)


def file_mark(block: Block) -> str:
    """The decimal mark that the first rows agree on, if any."""
    rows = max(20_000 // len(block.columns), 2)
    texts = (cells[:rows].tolist() for cells in block.columns if cells.dtype == TEXT)
    marks = set(evident_marks(cell for cells in texts for cell in cells))
    return marks.pop() if len(marks) == 1 else ""


def decimal_mark(block: Block, position: int, name: str, usual: str) -> str:
    """Only cells such as 1,234 and 1.234 can be read both ways. The others must settle it."""
    cells = block.columns[position]
    points, commas = (np.strings.find(cells, sign) >= 0 for sign in ".,")
    marked = cells[points | commas][:SAMPLE].tolist()
    if evident := list(islice(evident_marks(marked), 3)):
        mark = mode(evident)
        grouped = cells[commas & ~points if mark == "." else points & ~commas].tolist()
        doubtful = [cell for cell in grouped if len(marks_that_fit(cell)) > 1]
        if not doubtful or any(
            abs(parse_number(cell, mark)) >= 100 for cell in set(sample_of(cells)) - set(grouped)
        ):
            return mark
    elif doubtful := list(islice(filter(is_number, marked), 1)):
        sign = "," if "," in doubtful[0] else "."
        # Whole numbers beside them, as in 950 and 1.200, speak for thousands.
        bare = np.abs(rough_floats(cells[~points & ~commas]))
        if usual == _OTHER[sign]:
            if (bare >= 10).any() or sign == ",":
                return usual
        elif not ((bare >= (100 if usual else 10)) & (bare < 999)).any() and (
            usual or sign == "." or block.separator == ";"
        ):
            return sign
    else:
        return usual or "."
    raise ValueError(
        f"Row {block.rows[np.argmax(cells == doubtful[0])]} has {doubtful[0]!r} in column "
        f"{name!r}, and the file does not show whether its mark is for decimals or thousands. "
        "Correct the cell, or state the mark with `decimal`."
    )
