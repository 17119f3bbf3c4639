"""Each file format, as blocks of rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from driftmix.tables.blocks import TEXT, Block, Cells, Row
from driftmix.tables.layout import HEAD, find_table

BLOCK_CELLS = 1_000_000
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SEPARATORS = "\t;|,"  # a tie goes to the earlier: decimal commas can look like separators

_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:'((?:\\.|[^'])*)'|"((?:\\.|[^"])*)"|([^\s{]+))\s*(.*)""", re.I
)


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def agreement(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0) / len(lines)

    lines = [line.strip(" \r\n") for line in lines if line.strip()] or [""]
    best = max(SEPARATORS, key=agreement)
    return " " if agreement(best) < min(0.5, agreement(" ")) else best


def _delimited(text: TextIO, notes: list[str]) -> Iterator[Block]:
    head = list(islice(text, HEAD))
    if any("\0" in line for line in head):
        raise ValueError(
            "The file is not text. Unpack it if it is compressed, or give it the suffix of its "
            "format, such as .xlsx or .parquet."
        )
    separator = _separator(head)
    reader = csv.reader(chain(head, text), delimiter=separator, skipinitialspace=True, strict=True)

    def rows() -> Iterator[Row]:
        number = 0
        try:
            for number, cells in enumerate(reader, 1):
                yield number, cells
        except csv.Error as error:
            raise ValueError(f"Row {number + 1} has a stray quote ({error}): pair it up.") from None

    return find_table(rows(), BLOCK_CELLS, "," if separator == ";" else "", notes)


def _arff(text: TextIO) -> Iterator[Block]:
    """liac-arff gets a header of ours, since it refuses dates and repeated names."""
    lines = ((n, line.strip()) for n, line in enumerate(text, 1) if line.strip()[:1] not in "%")
    names, header, nominal, number = list[str](), ["@relation table"], set(), 0
    for number, line in lines:  # noqa: B007
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            *spellings, kind = match.groups()
            if kind.startswith("{"):
                nominal.add(len(names))
            levels = kind[: kind.rfind("}") + 1] if len(names) in nominal else "string"
            header.append(f"@attribute a{len(names)} {levels}")
            names.append(re.sub(r"\\(.)", r"\1", "".join(filter(None, spellings))))
    if not names:
        raise ValueError("The file declares no @attribute. If it is plain text, name it .csv.")

    def body() -> Iterator[str]:
        nonlocal number
        for number, line in lines:  # noqa: B007
            yield re.sub(r"""\s+%[^'"]*$""", "", line) if "%" in line else line

    try:
        data = arff.load(chain(header, ["@data"], body()), return_type=arff.DENSE_GEN)["data"]
        rows = ((number, ["" if cell is None else cell for cell in cells]) for cells in data)
        while part := list(islice(rows, BLOCK_CELLS // len(names) + 1)):
            yield Block.of_text(names, part, decimal_hint=".", nominal=frozenset(nominal))
    except arff.ArffException as error:
        cause = re.sub(r",? (at|in) line -?\d+", "", str(error))
        raise ValueError(f"Row {number} breaks the ARFF header: {cause} Correct either.") from None


def _cell_text(cell: Any) -> str:
    """A true number gets no three decimals, which text cells may use for thousands."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def _workbook(path: Path, notes: list[str]) -> Iterator[Block]:
    with CalamineWorkbook.from_path(path) as book:
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        ]
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if sum(other.height > 0 for other in sheets) > 1:
        notes.append(f"Only the largest sheet, {sheet.name!r}, was read.")
    grid = enumerate(sheet.to_python(skip_empty_area=False), 1)
    return find_table(((n, list(map(_cell_text, row))) for n, row in grid), BLOCK_CELLS, "", notes)


def _typed_cells(column: pd.Series, kind: pa.DataType) -> Cells:
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return column.to_numpy(float, na_value=np.nan)
    return np.strings.strip(np.array(column.astype("string").fillna("").tolist(), TEXT))


def _parquet(path: Path) -> Iterator[Block]:
    with pq.ParquetFile(path) as file:
        schema, done = file.schema_arrow, 0
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        # pandas stores its index last, where the target is looked for.
        order = sorted(range(len(schema)), key=lambda j: schema.names[j] not in index)
        names = [re.sub(r"__index_level_\d+__", "index", schema.names[j]) for j in order]
        nominal = {k for k, j in enumerate(order) if pa.types.is_dictionary(schema.types[j])}
        for batch in file.iter_batches(BLOCK_CELLS // len(names) + 1):
            columns = [_typed_cells(batch.column(j).to_pandas(), schema.types[j]) for j in order]
            yield Block(names, columns, done + 1 + np.arange(len(batch)), ".", frozenset(nominal))
            done += len(batch)


def _open_text(path: Path, streaming: bool) -> TextIO:
    if streaming:
        return path.open(encoding="utf-8-sig", newline="")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return io.TextIOWrapper(io.BytesIO((text or "").encode()), "utf-8", newline="")


def read_blocks(path: Path, notes: list[str], streaming: bool) -> Iterator[Block]:
    """The file's rows in order. Only UTF-8 text can be decoded without reading all of it."""
    suffix = path.suffix.lower()
    try:
        if suffix in WORKBOOKS:
            yield from _workbook(path, notes)
        elif suffix in (".parquet", ".pq"):
            yield from _parquet(path)
        else:
            with _open_text(path, streaming) as text:
                yield from _arff(text) if suffix == ".arff" else _delimited(text, notes)
    except (CalamineError, pa.ArrowException, csv.Error) as error:
        raise ValueError(f"The file is no valid {suffix} file ({error}): save it again.") from None
    except UnicodeDecodeError:
        raise ValueError("A file that is read in chunks must be UTF-8: save it as that.") from None
