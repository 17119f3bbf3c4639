"""Finding the table in a grid of text: titles, the header, empty rows and remarks."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise
from statistics import median_high, mode

import numpy as np

from driftmix.tables.blocks import Block, Row, rows_named
from driftmix.tables.numbers import is_gap, is_number, marks_that_fit, parse_number

HEAD = 200  # rows from which the layout is worked out


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last filled one."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _count_titles(head: list[list[str]]) -> int:
    """Rows of words that are much narrower than the table, or than the words below them."""
    usual = median_high(len(_filled(cells)) for cells in head)
    for position, (cells, below) in enumerate(pairwise(head)):
        own, next_ = _filled(cells), _filled(below)
        narrow = len(own) <= usual / 2 or (
            len(own) < len(next_)
            and _extent(cells) < _extent(below)
            and not any(map(is_number, next_))
            and any(map(is_number, head[-1]))
        )
        comment = own[0].startswith("#") and len(cells) != len(below)
        if not comment and (is_number(own[0]) or not narrow):
            return position
    return len(head) - 1


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    numbers, unseen = [], []
    for j, cell in enumerate(first):
        below = [cells[j] for cells in body if j < len(cells) and not is_gap(cells[j])]
        if is_gap(cell) or not below:
            continue
        if 2 * sum(map(is_number, below[:25])) >= len(below[:25]):
            if not is_number(cell):
                return True
            numbers.append(parse_number(cell, marks_that_fit(cell)[0]))
        elif len(set(below)) < len(below):
            unseen.append(cell not in below)
        elif not any(map(str.isdigit, cell)) and all(any(map(str.isdigit, c)) for c in below):
            return True  # above dates or identifiers
    if not all(unseen):
        return False
    if not numbers:
        return True
    # Numbers can be names too: wavelengths, years, or the positions that pandas writes.
    steps = np.diff(numbers)
    in_order = len(numbers) >= 3 and ((steps > 0).all() or (steps < 0).all())
    return bool(in_order and (unseen or numbers == list(range(len(numbers)))))


def _header(head: list[Row], notes: list[str]) -> list[str] | None:
    (number, first), body = head[0], [cells for _, cells in head[1:]]
    if not _is_header(first, body):
        notes.append("The file has no header, so its columns are numbered from 1.")
        return None
    if 2 * sum(map(is_number, first)) >= len(first):
        notes.append(f"Row {number} was taken as the header, although it holds numbers.")
    row_names = len({cells[0] for cells in body}) == len(body) > 0
    if row_names and mode(map(_extent, body)) == len(first) + 1:  # as R's write.table has it
        return ["", *first]
    return [first[0].removeprefix("# "), *first[1:]]


def _data_rows(rows: Iterator[Row], width: int, notes: list[str]) -> Iterator[Row]:
    remarks = []
    for number, cells in rows:
        if len(cells) == width and cells[-1]:
            yield number, cells
            continue
        lone_words = _extent(cells) == 1 and not is_number(cells[0])
        if lone_words or (cells[0].startswith("#") and len(cells) != width):
            remarks.append(number)
        elif len(cells) < width or _extent(cells) > width:
            raise ValueError(
                f"Row {number} has {len(cells)} cells where the table has {width} columns. Give "
                "each column a cell, empty if need be, and quote any cell that holds the separator."
            )
        else:
            yield number, cells[:width]
    if remarks:
        notes.append(f"Left out as remarks: {rows_named(remarks)}.")


def find_table(
    grid: Iterator[Row], block_cells: int, decimal_hint: str, notes: list[str]
) -> Iterator[Block]:
    rows = (row for row in grid if any(map(str.strip, row[1])))
    head = [(number, [cell.strip() for cell in cells]) for number, cells in islice(rows, HEAD)]
    if not head:
        return
    if titles := _count_titles([cells for _, cells in head]):
        notes.append(f"Left out as a title: {rows_named([row[0] for row in head[:titles]])}.")
    head = head[titles:]
    header = _header(head, notes)
    widths = [_extent(cells) for _, cells in head]
    width = max(_extent(header or []), median_high(widths))
    if header and len(header) < width:
        width = len(header)
    if width < 2:
        raise ValueError(
            "The file has a single column, and needs variables and a target. Separate them by "
            "commas, semicolons, tabs, spaces or |."
        )
    names = header[:width] if header else [f"column {j + 1}" for j in range(width)]
    data = _data_rows(chain(head[bool(header) :], rows), width, notes)
    while part := list(islice(data, max(block_cells // width, 1))):
        yield Block.of_text(names, part, decimal_hint=decimal_hint)
