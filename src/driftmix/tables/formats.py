"""Each file format, as blocks of rows."""

import csv
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile

import arff
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect
from python_calamine import CalamineError

from driftmix.tables.blocks import GROUP_CELLS, TEXT, Block, Cells, Row, batches, check_size
from driftmix.tables.columns import Numbers
from driftmix.tables.files import check_bytes, measure, unpacked
from driftmix.tables.layout import HEAD, find_table
from driftmix.tables.options import Options
from driftmix.tables.workbooks import sheet_rows

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SEPARATORS = "\t;|, "  # a tie goes to the earlier: decimal commas can look like separators

_DAMAGE = (CalamineError, pa.ArrowException, BadZipFile, lzma.LZMAError, zlib.error, EOFError)
_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:'((?:\\.|[^'])*)'|"((?:\\.|[^"])*)"|([^\s{]+))\s*(.*)""", re.I
)
_BEFORE_COMMENT = re.compile(r"""^((?:[^%'"]|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")*)%.*""")


def _separator(head: list[str]) -> str:
    """CleverCSV's choice among ours, from lines without remarks or padding."""
    lines = [line[:20_000].strip(" \r\n") for line in head if line.strip()[:1] not in "#"]
    lines = lines[-max(3, 20_000 // max(map(len, ["-", *lines]))) :]
    sample = re.sub(r" *([\t;|, ]) *", r"\1", "\n".join(lines))
    dialects = [SimpleDialect(mark, '"', "") for mark in SEPARATORS if mark in sample]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    best = max(dialects, key=lambda d: scores[d].P * (0.1 + (scores[d].T or 0)), default=None)
    return str(best.delimiter) if best else ","


def _delimited(text: Iterator[str], options: Options, notes: list[str]) -> Iterator[Block]:
    head = list(islice(text, HEAD))
    if any("\0" in line for line in head):
        raise UnicodeError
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
                check_size(1, len(cells))
                yield (number := number + 1), cells
        except csv.Error as error:
            raise ValueError(f"Row {number + 1} has a stray quote ({error}): pair it up.") from None

    return find_table(rows(), options, separator, notes)


def _arff_block(names: list[str], part: list[Row], declared: dict[int, str]) -> Block:
    """Numbers are held as floats, which is far quicker for a sparse file's many zeros."""
    rows, columns = np.array([n for n, _ in part]), []
    for j, cells in enumerate(np.array([cells for _, cells in part], object).T):
        try:
            number = declared[j] == "number"
            columns.append(cells.astype(float) if number else np.strings.strip(cells.astype(TEXT)))
        except ValueError:
            columns.append(Numbers(names[j], ".").values(cells.astype(TEXT), rows))
    return Block(names, columns, rows, declared=declared)


def _arff(text: Iterator[str]) -> Iterator[Block]:
    """liac-arff gets a header of ours, since it refuses dates and repeated names."""
    lines = ((n, line.strip()) for n, line in enumerate(text, 1) if line.strip()[:1] not in "%")
    names, header, declared, number = list[str](), ["@relation table"], {}, 0
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            *spellings, kind = match.groups()
            nominal, textual = kind.startswith("{"), kind.lower().startswith(("string", "date"))
            declared[len(names)] = "category" if nominal else "" if textual else "number"
            levels = re.sub(r",\s*}$", "}", kind[: kind.rfind("}") + 1]) if nominal else "string"
            header.append(f"@attribute a{len(names)} {levels}")
            names.append(re.sub(r"\\(.)", r"\1", "".join(filter(None, spellings))))
    if not names:
        raise ValueError("The file declares no @attribute. If it is plain text, name it .csv.")
    check_size(1, len(names))

    def rows() -> Iterator[Row]:
        """Sparse rows have a decoder of their own, since filling in their zeros is slow."""
        nonlocal number
        pending = ["{}"]
        dense, sparse = (
            arff.load(chain(header, ["@data"], iter(pending.pop, None)), return_type=form)["data"]
            for form in (arff.DENSE_GEN, arff.LOD_GEN)
        )
        zeros: list[Any] = [
            0.0 if declared[j] == "number" else own for j, own in enumerate(next(dense))
        ]
        for number, line in lines:
            data = _BEFORE_COMMENT.sub(r"\1", line).rstrip() if "%" in line else line
            data = data if "," in data or data[0] == "{" else data.replace("\t", ",")
            moa = data.count(",") >= len(names)  # it ends each row with a comma
            pending.append(data.removesuffix(",") if moa else data)
            cells = zeros.copy()
            for j, cell in next(sparse).items() if data[0] == "{" else enumerate(next(dense)):
                cells[j] = cell or ("nan" if declared[j] == "number" else "")
            yield number, cells

    try:
        for part in batches(rows(), len(names)):
            yield _arff_block(names, part, declared)
    except arff.ArffException as error:
        cause = re.sub(r",? (at|in) line -?\d+", "", str(error))
        raise ValueError(
            f"Row {number} does not fit the @attribute lines. {cause} Correct the row or those."
        ) from None


def _declared(kind: pa.DataType) -> str:
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return "number"
    return "category" if pa.types.is_dictionary(kind) else ""


def _is_long(column: pa.Array) -> bool:
    """Whether it has whole numbers, such as identifiers, with more digits than a float holds."""
    return pa.types.is_integer(column.type) and (pc.max(column).as_py() or 0) > 2**50


def _typed_cells(column: pa.Array, as_text: bool) -> Cells:
    if _declared(column.type) == "number" and not as_text:
        return column.to_pandas().to_numpy(float, na_value=np.nan)
    texts = column.to_pandas(integer_object_nulls=True).astype("string").fillna("").tolist()
    return np.strings.strip(np.array(texts, TEXT))


def _parquet(stream: BinaryIO, whole: bool) -> Iterator[Block]:
    with pq.ParquetFile(stream) as file:
        schema, done, long = file.schema_arrow, 0, list[bool]()
        check_size(file.metadata.num_rows if whole else 1, len(schema))
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        # pandas stores its index last, where the target is looked for.
        fields = sorted(enumerate(schema), key=lambda pair: pair[1].name not in index)
        names = [re.sub(r"__index_level_\d+__", "index", field.name) for _, field in fields]
        kinds = ["index" if f.name in index else _declared(f.type) for _, f in fields]
        for batch in file.iter_batches(min(5000, GROUP_CELLS // len(names) + 1)):
            long = long or list(map(_is_long, batch.columns))
            columns = [_typed_cells(batch.column(j), long[j]) for j, _ in fields]
            rows = done + 1 + np.arange(len(batch))
            yield Block(names, columns, rows, declared=dict(enumerate(kinds)))
            done += len(batch)


def read_blocks(path: Path, options: Options, notes: list[str], whole: bool) -> Iterator[Block]:
    """The file's rows in order. If the `whole` table is to be held, the limits are checked."""
    check_bytes(path.stat().st_size, path, whole)
    try:
        stream, suffix = unpacked(path)
        with stream:
            n_lines, usual = measure(stream, path, whole)
            if suffix in WORKBOOKS:
                yield from find_table(sheet_rows(stream, path, notes), options, "", notes)
                return
            if suffix in (".parquet", ".pq"):
                yield from _parquet(stream, whole)
                return
            if usual == "cp1252" and not options.encoding:
                notes.append("Read as Windows-1252. If letters look wrong, name the `encoding`.")
            text = io.TextIOWrapper(stream, options.encoding or usual, newline="")
            lines = chain([text.readline().removeprefix("\ufeff")], text)
            for block in _arff(lines) if suffix == ".arff" else _delimited(lines, options, notes):
                check_size(n_lines - block.rows[0] if whole else 1, len(block.names))
                yield block
    except UnicodeError:
        raise ValueError(
            f"The file is not text in {options.encoding or usual} throughout. Save it as UTF-8, "
            "name its `encoding`, such as 'cp1252' (Western Windows), 'cp1251' or 'gbk', or give "
            "it the suffix of its format, such as .xlsx or .csv.gz."
        ) from None
    except (*_DAMAGE, OSError, SyntaxError, RuntimeError) as error:
        if isinstance(error, PermissionError):
            raise
        raise ValueError(f"It is no valid {path.suffix} file ({error}): save it again.") from None
