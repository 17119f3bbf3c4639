"""Each file format, as blocks of rows."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import arff
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect
from python_calamine import CalamineError

import driftmix.tables.blocks as blocks
from driftmix.core.arrays import Ints
from driftmix.tables.blocks import TEXT, Block, Cells, Row, batches, check_size
from driftmix.tables.layout import HEAD, find_table
from driftmix.tables.numbers import read_numbers
from driftmix.tables.options import Options
from driftmix.tables.workbooks import sheet_rows

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
SEPARATORS = "\t;|, "  # a tie goes to the earlier: decimal commas can look like separators
MAX_RATIO, ANY_RATIO_BYTES = 100, 20_000_000  # of a file's unpacked size to its own

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (CalamineError, pa.ArrowException, zipfile.BadZipFile, lzma.LZMAError, zlib.error)
# Western text in Windows-1252 has an accent or two beside plain letters, and none of these.
_NOT_WESTERN = re.compile(
    rb"[\x80-\xff]{3}|[\xc2-\xdf][\x80-\xbf]|[\x81-\x83\x86-\x89\x8b\x8d-\x90\x98\x9b\x9d]"
    rb"|(?<![A-Za-z])[\xa1-\xff]{2}(?![A-Za-z])"
)
_ATTRIBUTE = re.compile(
    r"""@attribute\s+(?:'((?:\\.|[^'])*)'|"((?:\\.|[^"])*)"|([^\s{]+))\s*(.*)""", re.I
)
_BEFORE_COMMENT = re.compile(r"""^((?:[^%'"]|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")*)%.*""")


def _unpacked(path: Path) -> tuple[IO[bytes], str]:
    """The table's bytes, and the suffix of its format."""
    suffix = path.suffix.lower()
    if suffix in _OPENERS:
        return _OPENERS[suffix](path), Path(path.stem).suffix.lower()
    if suffix != ".zip":
        return path.open("rb"), suffix
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.", name)]
        if len(names) != 1:
            raise ValueError(f"The archive holds {len(names)} files. Unpack the one to be read.")
        return archive.open(names[0]), Path(names[0]).suffix.lower()


def _check_bytes(size: int, path: Path) -> None:
    if size > blocks.MAX_BYTES:
        raise ValueError(f"The table is larger than {blocks.MAX_BYTES:,} bytes. {blocks.IN_CHUNKS}")
    if size > max(ANY_RATIO_BYTES, MAX_RATIO * path.stat().st_size):
        raise ValueError(
            f"The file unpacks to over {MAX_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it or save it as plain CSV."
        )


def _measure(stream: IO[bytes], path: Path, whole: bool) -> tuple[int, str]:
    """The number of lines, and the encoding to use if the user names none."""
    n_lines, encoding = 0, "utf-16" if stream.read(2) in (b"\xff\xfe", b"\xfe\xff") else ""
    stream.seek(0)
    while piece := stream.read(1 << 20) + stream.readline(1 << 20):
        _check_bytes(max(path.stat().st_size, stream.tell()) if whole else 0, path)
        n_lines += piece.count(b"\n")
        if encoding in ("", "cp1252") and not piece.isascii():
            encoding = "utf-8" if _NOT_WESTERN.search(piece) else "cp1252"
    stream.seek(0)
    return n_lines, encoding or "utf-8"


def _separator(head: list[str]) -> str:
    """CleverCSV's choice among ours, from lines without remarks or padding."""
    lines = [line[:20_000].strip(" \r\n") for line in head if line.strip()[:1] not in "#"]
    lines = lines[-max(3, 4000 // max(map(len, ["-", *lines]))) :]
    sample = re.sub(r" *([\t;|, ]) *", r"\1", "\n".join(lines))
    dialects = [SimpleDialect(mark, '"', "") for mark in SEPARATORS if mark in sample]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(sample, dialects)
    best = max(dialects, key=lambda d: scores[d].P * (0.1 + (scores[d].T or 0)), default=None)
    return str(best.delimiter) if best else ","


def _delimited(text: Iterator[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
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


def _arff_cells(name: str, kind: str, cells: Cells, rows: Ints) -> Cells:
    """Numbers are held as floats, which is far quicker for a sparse file's many zeros."""
    try:
        return cells.astype(float) if kind == "number" else np.strings.strip(cells.astype(TEXT))
    except ValueError:
        return read_numbers(name, ".", cells.astype(TEXT), rows)


def _arff(text: Iterator[str]) -> Iterator[Block]:
    """liac-arff gets a header of ours, since it refuses dates and repeated names."""
    lines = ((n, line.strip()) for n, line in enumerate(text, 1) if line.strip()[:1] not in "%")
    names, header, kinds, pending = list[str](), ["@relation table"], list[str](), ["{}"]
    while not (line := next(lines, (0, "@data"))[1]).lower().startswith("@data"):
        if match := _ATTRIBUTE.match(line):
            *spellings, kind = match.groups()
            nominal, textual = kind.startswith("{"), kind.lower().startswith(("string", "date"))
            kinds.append("category" if nominal else "" if textual else "number")
            levels = re.sub(r",\s*}$", "}", kind[: kind.rfind("}") + 1]) if nominal else "string"
            header.append(f"@attribute a{len(names)} {levels}")
            names.append(re.sub(r"\\(.)", r"\1", "".join(filter(None, spellings))))
    if not names:
        raise ValueError("The file declares no @attribute. If it is plain text, name it .csv.")
    check_size(1, len(names))
    number = 1
    try:
        dense, sparse = (  # the dense decoder is slow to fill in a sparse row's zeros
            arff.load(chain(header, ["@data"], iter(pending.pop, None)), return_type=form)["data"]
            for form in (arff.DENSE_GEN, arff.LOD_GEN)
        )
        zeros = [0.0 if kinds[j] == "number" else own for j, own in enumerate(next(dense))]
        for part in batches(lines, len(names)):
            grid = np.tile(np.array(zeros, object), (len(part), 1))
            rows = np.array([n for n, _ in part])
            for cells, (number, line) in zip(grid, part, strict=True):  # noqa: B007
                data = _BEFORE_COMMENT.sub(r"\1", line).rstrip() if "%" in line else line
                data = data if "," in data or data[0] == "{" else data.replace("\t", ",")
                moa = data.count(",") >= len(names)  # it ends each row with a comma
                pending.append(data.removesuffix(",") if moa else data)
                for j, cell in next(sparse).items() if data[0] == "{" else enumerate(next(dense)):
                    cells[j] = cell or ("nan" if kinds[j] == "number" else "")
            columns = [_arff_cells(*own, rows) for own in zip(names, kinds, grid.T, strict=True)]
            is_sparse = any(line[0] == "{" for _, line in part)
            yield Block(names, columns, rows, "", dict(enumerate(kinds)), is_sparse)
    except arff.ArffException as error:
        cause = re.sub(r",? (at|in) line -?\d+", "", str(error))
        raise ValueError(
            f"Row {number} does not fit the @attribute lines. {cause} Correct the row or those."
        ) from None


def _is_float(column: pa.Array) -> bool:
    """Whole numbers are not, if they have more digits than a float holds, as identifiers may."""
    if pa.types.is_integer(column.type):
        return (pc.max(column).as_py() or 0) < 2**50
    return pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)


def _parquet_cells(column: pa.Array, is_float: bool) -> Cells:
    if is_float:
        return column.to_pandas().to_numpy(float, na_value=np.nan)
    texts = column.to_pandas(integer_object_nulls=True).astype("string").fillna("").tolist()
    return np.strings.strip(np.array(texts, TEXT))


def _parquet(file: pq.ParquetFile, whole: bool) -> Iterator[Block]:
    schema, done, is_float = file.schema_arrow, 0, list[bool]()
    check_size(file.metadata.num_rows if whole else 1, len(schema))
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, where the target is looked for.
    order = sorted(range(len(schema)), key=lambda j: schema[j].name not in index)
    names = [re.sub(r"__index_level_\d+__", "index", schema[j].name) for j in order]
    nominal = [pa.types.is_dictionary(schema[j].type) for j in order]
    declared = {k: "category" for k in range(len(order)) if nominal[k]}
    declared |= {k: "index" for k, j in enumerate(order) if schema[j].name in index}
    for batch in file.iter_batches(min(5000, blocks.GROUP_CELLS // len(names) + 1)):
        rows, done = done + 1 + np.arange(len(batch)), done + len(batch)
        is_float = is_float or list(map(_is_float, batch.columns))
        columns = [_parquet_cells(batch.column(j), is_float[j]) for j in order]
        yield Block(names, columns, rows, declared=declared)


def _text(text: Iterator[str], suffix: str, options: Options, notes: list[str]) -> Iterator[Block]:
    head = [line.removeprefix("\ufeff") for line in islice(text, HEAD)]
    if any("\0" in line for line in head):
        raise UnicodeError
    if suffix == ".arff":
        return _arff(chain(head, text))
    separator = _separator(head)
    return find_table(_delimited(chain(head, text), separator), options, separator, notes)


def read_blocks(path: Path, options: Options, notes: list[str], whole: bool) -> Iterator[Block]:
    """The file's rows in order. If the `whole` table is to be held, the limits are checked."""
    try:
        stream, suffix = _unpacked(path)
        with stream:
            n_lines, usual = _measure(stream, path, whole)
            if suffix in (".parquet", ".pq"):
                yield from _parquet(pq.ParquetFile(stream), whole)
            elif suffix in WORKBOOKS:
                rows = sheet_rows(stream, lambda size: _check_bytes(size, path), notes)
                yield from find_table(rows, options, "", notes)
            else:
                if usual == "cp1252" and not options.encoding:
                    notes.append("Read as Windows-1252. If it looks wrong, name the `encoding`.")
                text = io.TextIOWrapper(stream, options.encoding or usual, newline="")
                for block in _text(text, suffix, options, notes):
                    n_rows = n_lines - block.rows[0] if whole else 1
                    check_size(n_rows, len(block.names), block.sparse)
                    yield block
    except UnicodeError:
        raise ValueError(
            f"The file is not text in {options.encoding or usual} throughout. Save it as UTF-8, "
            "name its `encoding`, such as 'cp1252' (Western Windows), 'cp1251' or 'gbk', or give "
            "it the suffix of its format, such as .xlsx or .csv.gz."
        ) from None
    except PermissionError:
        raise
    except (*_DAMAGE, EOFError, OSError, SyntaxError, RuntimeError) as error:
        raise ValueError(f"It is no valid {path.suffix} file ({error}): save it again.") from None
