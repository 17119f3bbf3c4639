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
import pyarrow as pa
import pyarrow.parquet as pq
from bs4 import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from driftmix.tables.blocks import TEXT, Block, Cells, Row
from driftmix.tables.layout import BLOCK_ROWS, HEAD, find_table
from driftmix.tables.options import Options

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SEPARATORS = "\t;|,"  # a tie goes to the earlier: decimal commas can look like separators

_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:'((?:\\.|[^'])*)'|"((?:\\.|[^"])*)"|([^\s{]+))\s*(.*)""", re.I
)
_BEFORE_COMMENT = re.compile(r"""^((?:[^%'"]|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")*)%.*""")


def _separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def agreement(separator: str) -> float:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        except csv.Error:  # a whole wide row as one cell
            return 0
        return max(widths.values(), default=0) / len(lines)

    lines = [line.strip(" \r\n") for line in lines if line.strip()[:1] not in "#"] or [""]
    best = max(SEPARATORS, key=agreement)
    decimals = best == "," and not re.search(r"(?<!\d),|,(?!\d)", "\n".join(lines))
    return " " if agreement(best) < min(1 if decimals else 0.5, agreement(" ")) else best


def _delimited(text: TextIO, options: Options, notes: list[str]) -> Iterator[Block]:
    head = list(islice(text, HEAD))
    if any("\0" in line for line in head):
        raise ValueError(
            "The file is not text. Unpack it if it is compressed, or give it the suffix of its "
            "format, such as .xlsx or .parquet."
        )
    separator = _separator(head)
    reader = csv.reader(chain(head, text), delimiter=separator, skipinitialspace=True, strict=True)

    def rows() -> Iterator[Row]:
        number = line = 0
        try:
            for cells in reader:
                spans_lines, line = reader.line_num > line + 1, reader.line_num
                for cell in cells if spans_lines and separator != " " else []:
                    if "\n" in cell and cell.count(separator) >= len(cells) - 1:
                        raise csv.Error("it swallows the rows below")
                yield (number := number + 1), cells
        except csv.Error as error:
            raise ValueError(f"Row {number + 1} has a stray quote ({error}): pair it up.") from None

    return find_table(rows(), options, separator, notes)


def _arff(text: TextIO) -> Iterator[Block]:
    """liac-arff gets a header of ours, since it refuses dates and repeated names."""
    lines = ((n, line.strip()) for n, line in enumerate(text, 1) if line.strip()[:1] not in "%")
    names, header, declared, number = list[str](), ["@relation table"], {}, 0
    for number, line in lines:  # noqa: B007
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            *spellings, kind = match.groups()
            nominal, textual = kind.startswith("{"), kind.lower().startswith(("string", "date"))
            declared[len(names)] = "category" if nominal else "text" if textual else "number"
            levels = kind[: kind.rfind("}") + 1] if nominal else "string"
            header.append(f"@attribute a{len(names)} {levels}")
            names.append(re.sub(r"\\(.)", r"\1", "".join(filter(None, spellings))))
    if not names:
        raise ValueError("The file declares no @attribute. If it is plain text, name it .csv.")

    def body() -> Iterator[str]:
        nonlocal number
        for number, line in lines:  # noqa: B007
            data = _BEFORE_COMMENT.sub(r"\1", line).rstrip() if "%" in line else line
            yield data if "," in data or data[0] == "{" else data.replace("\t", ",")

    try:
        data = arff.load(chain(header, ["@data"], body()), return_type=arff.DENSE_GEN)["data"]
        rows = ((number, ["" if cell is None else cell for cell in cells]) for cells in data)
        while part := list(islice(rows, BLOCK_ROWS)):
            yield Block.of_text(names, part, decimal=".", declared=declared)
    except arff.ArffException as error:
        cause = re.sub(r",? (at|in) line -?\d+", "", str(error))
        raise ValueError(
            f"Row {number} does not fit the @attribute lines. {cause} Correct the row or those."
        ) from None


def _cell_text(cell: Any) -> str:
    """A true number gets no three decimals, which text cells may use for thousands."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def _workbook(path: Path, options: Options, notes: list[str]) -> Iterator[Block]:
    with CalamineWorkbook.from_path(path) as book:
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in visible]
    sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if sum(other.height > 0 for other in sheets) > 1:
        notes.append(f"Only the largest sheet, {sheet.name!r}, was read.")
    grid = enumerate(sheet.to_python(skip_empty_area=False), 1)
    return find_table(((n, list(map(_cell_text, row))) for n, row in grid), options, "", notes)


def _declared(kind: pa.DataType) -> str:
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return "number"
    return "category" if pa.types.is_dictionary(kind) else "text"


def _typed_cells(column: pa.Array) -> Cells:
    if _declared(column.type) == "number":
        return column.to_pandas().to_numpy(float, na_value=np.nan)
    texts = column.to_pandas().astype("string").fillna("").tolist()
    return np.strings.strip(np.array(texts, TEXT))


def _parquet(path: Path) -> Iterator[Block]:
    with pq.ParquetFile(path) as file:
        schema, done = file.schema_arrow, 0
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        # pandas stores its index last, where the target is looked for.
        fields = sorted(enumerate(schema), key=lambda pair: pair[1].name not in index)
        names = [re.sub(r"__index_level_\d+__", "index", field.name) for _, field in fields]
        kinds = ["index" if f.name in index else _declared(f.type) for _, f in fields]
        for batch in file.iter_batches(10 * BLOCK_ROWS):
            columns = [_typed_cells(batch.column(j)) for j, _ in fields]
            rows = done + 1 + np.arange(len(batch))
            yield Block(names, columns, rows, decimal=".", declared=dict(enumerate(kinds)))
            done += len(batch)


def _open_text(path: Path, streaming: bool) -> TextIO:
    if streaming:
        return path.open(encoding="utf-8-sig", newline="")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return io.TextIOWrapper(io.BytesIO((text or "").encode()), "utf-8", newline="")


def read_blocks(path: Path, options: Options, notes: list[str], streaming: bool) -> Iterator[Block]:
    """The file's rows in order. Only UTF-8 text can be decoded without reading all of it."""
    suffix = path.suffix.lower()
    try:
        if suffix in WORKBOOKS:
            yield from _workbook(path, options, notes)
        elif suffix in (".parquet", ".pq"):
            yield from _parquet(path)
        else:
            with _open_text(path, streaming) as text:
                yield from _arff(text) if suffix == ".arff" else _delimited(text, options, notes)
    except (CalamineError, pa.ArrowException, csv.Error) as error:
        raise ValueError(f"The file is no valid {suffix} file ({error}): save it again.") from None
    except UnicodeDecodeError:
        raise ValueError("A file that is read in chunks must be UTF-8: save it as that.") from None
