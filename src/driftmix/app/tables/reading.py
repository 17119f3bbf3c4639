"""A user's file as variables and labels, with notes on all that was changed or left out."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftmix.app.tables.blocks import (
    MAX_CELLS,
    TEXT,
    Block,
    distinct,
    listing,
    regrouped,
    rows_named,
)
from driftmix.app.tables.coding import Coding, indicators, unique
from driftmix.app.tables.formats import read_blocks
from driftmix.app.tables.kinds import FREE_TEXT, IDENTIFIERS, TIMES
from driftmix.app.tables.numbers import is_gap, is_number
from driftmix.app.tables.options import Options, find_columns
from driftmix.app.tables.survey import (
    check_orientation,
    find_cut,
    find_summaries,
    survey,
    without_cut,
)
from driftmix.app.tables.times import times_frame, written
from driftmix.core.arrays import Floats, Ints
from driftmix.core.parameters import count


class TableWarning(UserWarning):
    """Says what was encoded, set aside or left out."""


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: pd.Series  # None for a file without labels
    rows: Ints  # each row's number in the file
    notes: list[str]
    identifiers: pd.DataFrame = field(default_factory=pd.DataFrame)  # as they are written
    times: pd.DataFrame = field(default_factory=pd.DataFrame)  # datetimes, numbers, or else text
    unknown: dict[int, list[str]] = field(default_factory=dict)  # by row: cells taken for gaps
    # The rows of each column and level that the earlier file lacks.
    new_categories: dict[tuple[str, str], list[int]] = field(default_factory=dict)
    left_out: Sequence[int] = ()  # the numbers of the rows that lack a label


def _read_variables(
    coding: Coding, block: Block, out: Floats, gaps: Counter[str], unknown: dict[int, list[str]]
) -> None:
    """Fill `out`, count each column's `gaps`, and list by row the `unknown` cells among them."""
    first = 0
    for name, reader in coding.readers.items():
        cells = block.columns[coding.positions[name]]
        variables = np.atleast_2d(reader(cells, block.rows).T)
        out[:, first : first + len(variables)] = variables.T
        first += len(variables)
        empty = np.flatnonzero(np.isnan(variables[0]))
        gaps[name] += len(empty)
        for k in empty if coding.lenient else []:
            if not is_gap(str(cells[k])) and not coding.is_code(name, str(cells[k])):
                unknown.setdefault(block.rows[k], []).append(f"{name}: {cells[k]}")


def _table(coding: Coding, blocks: Iterable[Block], n_rows: int, start: int, aside: bool) -> Table:
    """Blocks with at most `n_rows`, of which the first is row `start` of the table."""
    levels, notes = coding.levels, coding.notes
    variables = (indicators(n, levels[n]) if n in levels else [n] for n in coding.readers)
    names = unique([name for own in variables for name in own])
    if n_rows * len(names) > MAX_CELLS:
        raise ValueError(
            f"With a variable for each category, the table has more than {MAX_CELLS:,} cells. "
            "Leave columns out with `ignore`, or go through it with read_chunks."
        )
    values = np.empty((n_rows, len(names)))
    done = 0
    gaps = Counter[str]()
    unknown = dict[int, list[str]]()
    texts = {name: list[Any]() for name in coding.set_aside(IDENTIFIERS, FREE_TEXT, TIMES) if aside}
    labels, rows = [], []
    blanks = set[str]()  # how the missing labels are written
    stays = coding.options.labelled == "some"  # whether a row without a label does
    for block in blocks:
        labels.append(coding.labels_in(block))
        rows.append(block.rows)
        if (lost := pd.isna(labels[-1])).any() and coding.target:
            blanks.update(distinct(block.columns[coding.positions[coding.target]][lost])[1])
        block = block.where(~lost | stays)
        _read_variables(coding, block, values[done : done + len(block.rows)], gaps, unknown)
        done += len(block.rows)
        for name, parts in texts.items():
            cells = block.columns[coding.positions[name]]
            as_typed = coding.lenient and cells.dtype == TEXT and coding.aside[name] != TIMES
            parts.append(pd.Series(cells.tolist()) if as_typed else written(cells))
    numbers = np.concatenate(rows)
    labelled = pd.notna(np.concatenate(labels))
    if blanks:
        where = rows_named(numbers[~labelled].tolist())
        fate = "Monitored, but not scored," if stays else "Left out"
        notes.append(f"{fate} for a missing label ({listing(sorted(blanks))}): {where}.")
    kept = labelled | stays
    if gaps := +gaps:
        notes.append(f"Missing cells, read as NaN: {gaps.total():,}, in {listing(list(gaps))}.")
    index = pd.RangeIndex(start, start + len(labelled))
    index = index if kept.all() else index[kept]
    X = pd.DataFrame(values[:done], index, names, copy=False)
    like = coding.options.like
    if like is not None and names != list(like):  # it has a choice of the earlier variables
        X = X[list(map(str, like))].set_axis(like.columns, axis=1)
    X.attrs = coding.attrs()
    y = pd.Series(np.concatenate(labels)[kept], index, name=coding.target).infer_objects()
    frame = pd.DataFrame(
        {name: pd.concat(parts).set_axis(index) for name, parts in texts.items()}, index
    )
    times = [name for name in texts if coding.aside[name] == TIMES]
    parsed = times_frame(
        frame[times], find_columns(times, [coding.options.time]), coding.time_parts
    )
    y = y if coding.labels else None
    identifiers = frame.drop(columns=times)
    new = coding.new_categories or {}
    left_out = numbers[~kept].tolist()
    return Table(X, y, numbers[kept], notes, identifiers, parsed, unknown, new, left_out)


def _tables(
    path: str | PathLike[str],
    options: Options,
    chunk_size: int = 0,
    aside: bool = False,
) -> Iterator[Table]:
    """The table in chunks, or whole. Both rest on the same survey, and so agree."""
    file = Path(path).expanduser()
    notes = list[str]()
    whole = not chunk_size
    if not file.is_file():
        raise FileNotFoundError(f"There is no file {file}: check its name and folder.")
    words = [code for code in options.all_missing if not is_number(code)]

    def read(notes: list[str]) -> Iterator[Block]:
        return (block.without(words) for block in read_blocks(file, options, notes, whole))

    try:
        surveyed, n_rows = survey(read(notes), options.max_rows)
        cut = find_cut(surveyed, notes)
        surveyed = without_cut(surveyed, cut)
        found = np.zeros(len(surveyed.rows), bool)
        if not options.lenient:
            check_orientation(surveyed, options.target)
            found = find_summaries(surveyed, notes)
        totals = surveyed.rows[found]
        coding = Coding(surveyed.where(~found), options, notes)
        complete = len(surveyed.rows) == n_rows
        source = iter([surveyed]) if complete else read([])
        del surveyed
        blocks = (without_cut(block, cut).where(~np.isin(block.rows, totals)) for block in source)
        if whole:
            yield _table(coding, regrouped(blocks), n_rows, 0, aside)
            return
        start = 0
        for block in regrouped(blocks, chunk_size):
            yield _table(coding, [block], len(block.rows), start, aside)
            start += len(block.rows)
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None


def read_with_notes(path: str | PathLike[str], target: str | None = None, **more: Any) -> Table:
    """`read_table` with all that was set aside. `time`, `id` and `group` name such columns."""
    (table,) = _tables(path, Options(target, **more), aside=True)
    return table


def _warn(notes: list[str]) -> None:
    if notes:
        warnings.warn(" ".join(notes), TableWarning, stacklevel=3)
        notes.clear()


def read_table(
    path: str | PathLike[str],
    target: str | None = None,
    *,
    keep: Sequence[str] = (),
    ignore: Sequence[str] = (),
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    like: pd.DataFrame | None = None,
    missing: Sequence[str | float] | str | float = (),
) -> tuple[pd.DataFrame, pd.Series]:
    """A CSV, TSV, ARFF, Excel or Parquet file as numeric variables `X` and labels `y`.

    `target` names the column of classes; it defaults to the last. Categories are encoded, and
    identifiers, dates and free text are set aside. Missing cells and codes such as -999 are NaN.
    Rows without a label are left out, and the index skips them. A `TableWarning` lists all of this.

    Parameters
    ----------
    keep : names of columns
        Read whatever they look like: as numbers, times as seconds, or else as categories.
    ignore : names of columns
        Left out.
    header : bool or None
        Whether the table's first row holds the names. None judges by the cells.
    decimal : ".", "," or None
        The decimal mark. None judges by the cells.
    encoding : str or None
        Of a text file, such as "gbk". None reads UTF-8, UTF-16 and plain Western Windows-1252.
    like : DataFrame or None
        An earlier `X`, whose columns and coding the file gets. Without labels, `y` is then None.
    missing : numbers or texts
        Further codes for a gap, such as -1 or "n.d.".
    """
    options = Options(target, keep, ignore, header, decimal, encoding, like, missing)
    (table,) = _tables(path, options)
    _warn(table.notes)
    return table.X, table.y


def read_chunks(
    path: str | PathLike[str], target: str | None = None, chunk_size: int = 50_000, **more: Any
) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
    """Like `read_table` and with its options, a chunk of rows at a time, for files of any length.

    The file is gone through once before the first chunk, so that all chunks are coded alike.
    """
    for table in _tables(path, Options(target, **more), count("chunk_size", chunk_size)):
        _warn(table.notes)
        if len(table.X):
            yield table.X, table.y
