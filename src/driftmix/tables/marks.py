"""Whether a column's points and commas mark decimals or thousands."""

from statistics import mode

import numpy as np

from driftmix.arrays import Bools
from driftmix.tables.blocks import Block, Cells
from driftmix.tables.numbers import evident_marks, marks_that_fit

_OTHER = {".": ",", ",": "."}


def file_mark(block: Block) -> str:
    """The decimal mark that the first rows agree on, if any."""
    if block.decimal:
        return block.decimal
    rows = max(20_000 // len(block.columns), 2)
    marks = set(evident_marks(cell for cells in block.columns for cell in cells[:rows].tolist()))
    return marks.pop() if len(marks) == 1 else ""


def decimal_mark(block: Block, position: int, name: str, sample: list[str], usual: str) -> str:
    """Only cells such as 1,234 and 1.234 can be read both ways. The others must settle it."""
    if block.decimal:
        return block.decimal
    if usual != "," and block.separator != ";" and "," not in "".join(sample):
        return "."
    both = [
        cell for cell in sample if ("," in cell or "." in cell) and len(marks_that_fit(cell)) > 1
    ]
    if marks := evident_marks(sample):
        return mode(marks)
    if not both:
        return usual or "."
    sign = "," if "," in both[0] else "."
    hundreds = any(cell.isdigit() and len(cell) > 1 for cell in sample)  # as in 950 and 1.200
    if usual == sign or (not usual and not hundreds and (block.separator == ";" or sign == ".")):
        return sign
    if usual == _OTHER[sign] and (hundreds or sign == ","):
        return usual
    row = block.rows[np.argmax(block.columns[position] == both[0])]
    raise ambiguous(row, both[0], name)


def ambiguous(row: int, cell: str, name: str) -> ValueError:
    return ValueError(
        f"Row {row} has {cell!r} in column {name!r}, and the file does not show whether its mark "
        "is for decimals or thousands. Correct the cell, or state the mark with `decimal`."
    )


def is_grouped(cells: Cells, mark: str) -> Bools:
    return np.strings.find(cells, _OTHER[mark]) >= 0
