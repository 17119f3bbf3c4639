"""A first pass through a file, for the rows by which all its columns are judged."""

import re
from collections.abc import Iterator

import numpy as np

from driftmix.tables.blocks import Block, distinct, regrouped
from driftmix.tables.columns import MAX_KEPT_LEVELS
from driftmix.tables.numbers import holds_numbers, is_gap, is_number, rough_floats, sample_of
from driftmix.tables.options import TARGET_NAMES, plain_name

HELD_GROUPS = 3  # a longer file is read a second time
TAIL = 6  # rows at the end that may be summaries
_SUMMARY = re.compile(r"(\w+ )?(totals?|sum|mean|average|median)\W*", re.I)


def _may_have_levels(block: Block) -> list[int]:
    """Numbers may be the classes, but a wide table has too many of them to follow."""
    last = len(block.names) - 1
    return [
        j
        for j, cells in enumerate(block.columns)
        if last < 1000 or j in (0, last) or not holds_numbers(block, j, sample_of(cells))
    ]


def survey(blocks: Iterator[Block]) -> tuple[Block, int, list[Block]]:
    """The rows to judge by, the number of all rows, and all blocks if they are few enough to hold.

    Those rows are the first, the last, and each that brings a new level.
    """
    groups = regrouped(blocks)
    if (first := next(groups, None)) is None:
        raise ValueError("The file has no rows of data.")
    parts, held, n_rows, seen = [first], [first], len(first.rows), dict[int, set[str]]()
    for block in groups:
        seen = seen or {j: set(distinct(first.columns[j])[1]) for j in _may_have_levels(first)}
        held = [*held, block] if 0 < len(held) < HELD_GROUPS else []
        telling = np.arange(len(block.rows)) >= len(block.rows) - TAIL
        for j in (j for j in seen if len(seen[j]) <= MAX_KEPT_LEVELS):
            codes, texts = distinct(block.columns[j])
            new = [code for code, text in enumerate(texts) if text not in seen[j]]
            telling[np.unique(codes, return_index=True)[1][new[: MAX_KEPT_LEVELS + 1]]] = True
            seen[j].update(texts)
        parts.append(block.where(telling))
        n_rows += len(block.rows)
    return Block.joined(parts), n_rows, held


def _sums_up(columns: list[np.ndarray], row: int, least_odds: float) -> bool:
    """Whether most of a row's numbers are the sums or means of those above, and not by chance."""
    odds = []
    for values in columns:
        above, value = values[:row][~np.isnan(values[:row])], values[row]
        if len(above) >= 3 and not np.isnan(value) and above.std():
            rounding = 0.51 / 10 ** len(f"{value:.6f}".rstrip("0").partition(".")[2])
            far = (value - above.mean()) ** 2 / above.std()
            spreads = {above.mean(): above.std(), above.sum(): far}
            close = [spread for exact, spread in spreads.items() if abs(value - exact) <= rounding]
            odds.append(max(*close, rounding) / rounding if close else 0)
    hits = np.array([own for own in odds if own])
    return bool(2 * len(hits) > len(odds) and np.log(hits / 3).sum() > np.log(least_odds))


def without_summaries(block: Block, notes: list[str]) -> Block:
    """The rows above a closing total or mean, which its numbers or its name give away."""
    n, columns = len(block.rows), [distinct(cells) for cells in block.columns[:30]]
    numbers = [rough_floats(cells) for cells in block.columns[:30]]
    end, name = n, ""
    for row in range(n - 1, max(n - TAIL, 1) - 1, -1):
        cells = [(texts[codes[row]], codes[row] not in codes[:row]) for codes, texts in columns]
        word = next((text for text, new in cells if new and text and not is_number(text)), "")
        plain = word and not re.search(r"\d", word) and not is_gap(word)
        if _SUMMARY.fullmatch(word) or _sums_up(numbers, row, 100 if plain else 1e5):
            end, name = row, word
        elif not plain:  # a row such as "SD" may follow a summary, but no data
            break
    if end < n:
        notes.append(f"Left out as totals: row {block.rows[end]} ({name!r}) to the end.")
    return block.where(slice(end))


def check_orientation(block: Block, target: str | None) -> None:
    """Refuses a table with the variables' names down its first column and a row of classes."""
    names = distinct(block.columns[0])[1]
    if len(block.names) < 5 or len(names) < max(0.9 * len(block.rows), 3) or is_number(names[-1]):
        return
    wanted = TARGET_NAMES if target is None else {plain_name(target)}
    if wanted & set(map(plain_name, block.names[target is None :])):
        return
    alike = len({re.sub(r"\d+", "", name) for name in block.names[1:]}) == 1
    for row in (0, 1, -1):
        cells = np.array([str(column[row]) for column in block.columns[1:]])
        n_levels, name = len(set(cells)), str(block.columns[0][row])
        words = not any(is_number(cell) or is_gap(cell) for cell in cells)
        words = words and all(is_number(str(column[2])) for column in block.columns[1:5])
        in_runs = alike and np.sum(cells[1:] != cells[:-1]) < n_levels <= len(cells) / 4
        in_runs = in_runs and not re.search(r"\d", name)
        if 2 <= n_levels <= len(cells) / 2 and (plain_name(name) in wanted or words or in_runs):
            raise ValueError(
                f"Row {block.rows[row]}, {name!r}, seems to hold the classes, with a sample in "
                "each column. Transpose the table, or name the column of classes as the target."
            )
