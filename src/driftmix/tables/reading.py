"""A user's file as variables and labels, with notes on all that was changed or left out."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftmix.arrays import Ints
from driftmix.parameters import count
from driftmix.tables.blocks import Block, listing, rows_named
from driftmix.tables.columns import Categories, Numbers, classify, distinct, sample_of
from driftmix.tables.formats import read_blocks
from driftmix.tables.marks import file_mark
from driftmix.tables.options import Options, find_columns
from driftmix.tables.target import Target, find_target

MAX_BYTES, MAX_CELLS, MAX_COLUMNS = 10**9, 10**8, 100_000
_IN_CHUNKS = "Take a part of it, or go through it with read_chunks and prequential_chunks."


class TableWarning(UserWarning):
    """Says what was encoded, set aside or left out."""


@dataclass(frozen=True)
class Table:
    X: pd.DataFrame
    y: pd.Series
    rows: Ints  # each row's number in the file
    notes: list[str]
    identifiers: pd.DataFrame = field(default_factory=pd.DataFrame)
    times: pd.DataFrame = field(default_factory=pd.DataFrame)


def _unique(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            candidate = f"{name} ({(copy := copy + 1)})"
        taken[candidate] = None
    return list(taken)


def _without_margins(block: Block, kept: list[int]) -> Block:
    declared = {k: block.declared[j] for k, j in enumerate(kept) if j in block.declared}
    names, columns = [block.names[j] for j in kept], [block.columns[j] for j in kept]
    return replace(block, names=names, columns=columns, declared=declared)


class Reader:
    """Decides on one block what each column is, and then reads any block that way."""

    def __init__(self, first: Block, options: Options, notes: list[str]) -> None:
        self.notes, self.rows_read = notes, 0
        self.kept = [j for j, name in enumerate(first.names) if name or sample_of(first.columns[j])]
        first = _without_margins(first, self.kept)
        names = _unique([name or f"column {j + 1}" for j, name in enumerate(first.names)])
        written = [own or given for own, given in zip(first.names, names, strict=True)]
        position = find_target(written, options.target)
        keep, ignore = find_columns(names, options.keep), find_columns(names, options.ignore)
        self.target = Target.infer(first, position, names[position], position in keep)
        first = first.where(self.target.labelled(first))
        if not len(first.rows):
            raise ValueError(f"The target {names[position]!r} is empty: name another column.")

        self.columns: list[Numbers | Categories] = []
        mark, aside = file_mark(first), defaultdict(list)
        ids = find_columns(names, [name for name in (options.id, options.group) if name])
        times = find_columns(names, [options.time] if options.time else [])
        for j in sorted(set(range(len(names))) - ignore - ids - times - {position}):
            if isinstance(column := classify(first, j, names[j], mark, j in keep, notes), str):
                aside[column].append(names[j])
            else:
                self.columns.append(column)
        ids |= find_columns(names, aside.get("identifiers", []))
        ids |= find_columns(names, aside.get("identifiers or free text", []))
        times |= find_columns(names, aside.get("dates or times", []))
        self.ids, self.times = ({names[j]: j for j in sorted(own)} for own in (ids, times))
        notes += [f"Set aside as {kind}: {listing(own, 30)}." for kind, own in aside.items()]
        encoded = [column for column in self.columns if isinstance(column, Categories)]
        if encoded:
            notes.append(f"Encoded as 0/1 variables: {listing([c.name for c in encoded], 30)}.")
        respelt = {self.target.name: self.target.spellings} | {c.name: c.spellings for c in encoded}
        for name, spellings in respelt.items():
            notes += [f"In {name!r}, {a!r} was read as {b!r}." for a, b in spellings.items()]
        if not self.columns:
            raise ValueError(f"No column besides the target holds variables. {' '.join(notes)}")

    def read(self, block: Block) -> Table:
        block = _without_margins(block, self.kept)
        labelled = self.target.labelled(block)
        index = pd.RangeIndex(self.rows_read, self.rows_read + len(labelled))
        self.rows_read += len(labelled)
        if not labelled.all():
            lost = block.where(~labelled)
            spellings = listing(distinct(lost.columns[self.target.position])[1])
            self.notes.append(
                f"Left out for a missing label ({spellings}): {rows_named(lost.rows.tolist())}."
            )
            block, index = block.where(labelled), index[labelled]
        variables = [pair for column in self.columns for pair in column.variables(block).items()]
        names, values = zip(*variables, strict=True)
        X = pd.DataFrame(np.column_stack(values), index, _unique(list(names)), copy=False)
        if (gaps := X.isna().sum()).any():
            where = listing(X.columns[gaps > 0].tolist())
            self.notes.append(f"Missing cells, read as NaN: {gaps.sum():,}, in {where}.")
        y = pd.Series(self.target.labels(block), index, name=self.target.name)
        ids = {name: _written(block.columns[j]) for name, j in self.ids.items()}
        times = {name: _times(_written(block.columns[j])) for name, j in self.times.items()}
        aside = (pd.DataFrame(own, range(len(index))).set_axis(index) for own in (ids, times))
        return Table(X, y, block.rows, self.notes, *aside)


def _written(cells: Any) -> pd.Series:
    codes, texts = distinct(cells)
    return pd.Series([text or None for text in texts]).iloc[codes].reset_index(drop=True)


def _times(texts: pd.Series) -> pd.Series:
    try:
        return pd.to_datetime(texts, format="ISO8601", utc=True).dt.tz_localize(None)
    except ValueError:
        numbers = pd.to_numeric(texts, errors="coerce")
        return numbers if numbers.count() == texts.count() else texts


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}: check its name and folder.")
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _groups(blocks: Iterator[Block], n_rows: float) -> Iterator[Block]:
    """The blocks, joined or cut to `n_rows` each."""
    pending, size, seen = [], 0, False
    for block in blocks:
        if len(block.names) > MAX_COLUMNS:
            raise ValueError(
                f"The table has {len(block.names):,} columns, and the limit is {MAX_COLUMNS:,}. "
                "Keep fewer, or transpose it if its rows are the variables."
            )
        pending.append(block)
        size, seen = size + len(block.rows), True
        if min(size, n_rows) * len(block.names) > MAX_CELLS:
            raise ValueError(f"The table has more than {MAX_CELLS:,} cells. {_IN_CHUNKS}")
        while size >= n_rows:
            whole, cut = Block.joined(pending), int(n_rows)
            yield whole.where(slice(cut))
            pending, size = [whole.where(slice(cut, None))], size - cut
    if not seen:
        raise ValueError("The file has no rows of data.")
    if size:
        yield Block.joined(pending)


def read_with_notes(path: str | PathLike[str], target: str | None = None, **more: Any) -> Table:
    file, options, notes = Path(path).expanduser(), Options(target, **more), list[str]()
    with _naming(file):
        if file.stat().st_size > MAX_BYTES:
            raise ValueError(f"The file is larger than {MAX_BYTES / 1e9:g} GB. {_IN_CHUNKS}")
        (block,) = _groups(read_blocks(file, options, notes, streaming=False), np.inf)
        return Reader(block, options, notes).read(block)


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
) -> tuple[pd.DataFrame, pd.Series]:
    """A CSV, TSV, ARFF, Excel or Parquet file as numeric variables `X` and labels `y`.

    `target` names the column of classes; it defaults to the last. Categories are encoded, and
    identifiers, dates and free text are set aside. Missing cells are NaN, and rows without a label
    are left out, so that the index skips them. A `TableWarning` lists all of this.

    Parameters
    ----------
    keep : names of columns
        Read as they are written, whatever they look like: as numbers, or else as categories.
    ignore : names of columns
        Left out.
    header : bool or None
        Whether the table's first row holds the names. None judges by the cells.
    decimal : ".", "," or None
        The decimal mark. None judges by the cells.
    """
    table = read_with_notes(path, target, keep=keep, ignore=ignore, header=header, decimal=decimal)
    _warn(table.notes)
    return table.X, table.y


def read_chunks(
    path: str | PathLike[str], target: str | None = None, chunk_size: int = 50_000, **more: Any
) -> Iterator[tuple[pd.DataFrame, pd.Series]]:
    """Like `read_table` and with its options, a chunk of rows at a time, for files of any length.

    The first chunk decides what each column is. Text must be UTF-8.
    """
    file, notes, reader = Path(path).expanduser(), list[str](), None
    with _naming(file):
        options = Options(target, **more)
        blocks = read_blocks(file, options, notes, streaming=True)
        for block in _groups(blocks, count("chunk_size", chunk_size)):
            reader = reader or Reader(block, options, notes)
            table = reader.read(block)
            _warn(notes)
            if len(table.y):
                yield table.X, table.y
    _warn(notes)
