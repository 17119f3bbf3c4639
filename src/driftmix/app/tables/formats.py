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
from dataclasses import replace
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

import driftmix.app.tables.blocks as blocks
from driftmix.app.tables.blocks import TEXT, Block, Cells, Row, batches, check_rows, check_size
from driftmix.app.tables.layout import HEAD, find_table
from driftmix.app.tables.numbers import read_numbers
from driftmix.app.tables.options import Options
from driftmix.app.tables.workbooks import sheet_rows
from driftmix.core.arrays import Ints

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
_EMPTY_LINE = re.compile(rb"\n[\0\r\t ,;|\"]*+(?=[\n#%])")  # or a comment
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


def _measure(stream: IO[bytes], path: Path, whole: bool) -> tuple[int, str, bool]:
    """The number of filled lines, the usual encoding, and whether the last line is left open."""
    ending = b""
    n_lines = 0
    encoding = "utf-16" if stream.read(2) in (b"\xff\xfe", b"\xfe\xff") else ""
    stream.seek(0)
    while piece := stream.read(1 << 20) + stream.readline(1 << 20):
        _check_bytes(max(path.stat().st_size, stream.tell()) if whole else 0, path)
        n_lines += piece.count(b"\n") - len(_EMPTY_LINE.findall(b"\n" + piece))
        ending = piece[-2:].rstrip(b"\0")
        if encoding in ("", "cp1252") and not piece.isascii():
            encoding = "utf-8" if _NOT_WESTERN.search(piece) else "cp1252"
    stream.seek(0)
    open_ended = not ending.endswith((b"\n", b"\r"))
    return n_lines + open_ended, encoding or "utf-8", open_ended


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
            spans_lines = reader.line_num > line + 1
            line = reader.line_num
            for cell in cells if spans_lines and separator != " " else []:
                if "\n" in cell and cell.count(separator) >= len(cells) - 1:
                    raise csv.Error("it swallows the rows below")
            check_size(1, len(cells))
            yield (number := number + 1), cells
    except csv.Error as error:
        raise ValueError(f"Row {number + 1} has a stray quote ({error}): pair it up.") from None


def _arff_cells(name: str, kind: str, cells: Cells, rows: Ints, missing: list[str]) -> Cells:
    """Numbers are held as floats, which is far quicker for a sparse file's many zeros."""
    try:
        return cells.astype(float) if kind == "number" else np.strings.strip(cells.astype(TEXT))
    except ValueError:
        return read_numbers(
            name, ".", np.where(np.isin(cells, missing), "", cells).astype(TEXT), rows
        )


def _arff(text: Iterator[str], missing: list[str]) -> Iterator[Block]:
    """liac-arff gets a header of ours, since it refuses dates and repeated names."""
    lines = ((n, line.strip()) for n, line in enumerate(text, 1) if line.strip()[:1] not in "%")
    names = list[str]()
    header = ["@relation table"]
    kinds = list[str]()
    pending = ["{}"]
    while not (line := next(lines, (0, "@data"))[1]).lower().startswith("@data"):
        if match := _ATTRIBUTE.match(line):
            *spellings, kind = match.groups()
            nominal = kind.startswith("{")
            textual = kind.lower().startswith(("string", "date"))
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
            columns = [
                _arff_cells(*own, rows, missing) for own in zip(names, kinds, grid.T, strict=True)
            ]
            is_sparse = any(line[0] == "{" for _, line in part)
            yield Block(names, columns, rows, "", dict(enumerate(kinds)), is_sparse)
    except arff.ArffException as error:
        cause = re.sub(r",? (at|in) line -?\d+", "", str(error))
        raise ValueError(
            f"Row {number} does not fit the @attribute lines. {cause} Correct the row or those."
        ) from None


def _parquet_kind(column: pa.Array) -> str:
    """Whole numbers are text if they have more digits than a float holds, as identifiers may."""
    if pa.types.is_dictionary(column.type):
        return "opaque" if _parquet_kind(column.dictionary) == "opaque" else "text"
    if isinstance(column, pa.ExtensionArray):
        return "opaque" if _parquet_kind(column.storage) == "opaque" else "text"
    if pa.types.is_integer(column.type):
        return "float" if (pc.max(column).as_py() or 0) < 2**50 else "text"
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return "float"
    try:
        texts = column.cast(pa.large_string())  # some programs store their text as bytes
    except pa.ArrowException:
        return "opaque"
    unprintable = pc.any(pc.match_substring_regex(texts, r"[\x00-\x08]")).as_py()
    return "opaque" if unprintable and "binary" in str(column.type) else "text"


def _parquet_cells(column: pa.Array, kind: str) -> Cells:
    if kind == "opaque":
        return np.full(len(column), "", TEXT)
    if kind == "float":
        return column.to_pandas().to_numpy(float, na_value=np.nan)
    values = column.to_pandas(integer_object_nulls=True)
    if "binary" in str(column.type):
        values = values.astype(object).str.decode("utf-8", "replace")
    return np.strings.strip(np.array(values.astype("string").fillna("").tolist(), TEXT))


def _parquet(file: pq.ParquetFile, whole: bool, max_rows: float) -> Iterator[Block]:
    schema = file.schema_arrow
    done = 0
    kinds = list[str]()
    check_rows(file.metadata.num_rows, max_rows)
    check_size(file.metadata.num_rows if whole else 1, len(schema))
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last, where the target is looked for.
    order = sorted(range(len(schema)), key=lambda j: schema[j].name not in index)
    names = [re.sub(r"__index_level_\d+__", "index", schema[j].name) for j in order]
    nominal = [pa.types.is_dictionary(schema[j].type) for j in order]
    declared = {k: "category" for k in range(len(order)) if nominal[k]}
    declared |= {k: "index" for k, j in enumerate(order) if schema[j].name in index}
    for batch in file.iter_batches(min(5000, blocks.GROUP_CELLS // len(names) + 1)):
        rows = done + 1 + np.arange(len(batch))
        done = done + len(batch)
        kinds = kinds or list(map(_parquet_kind, batch.columns))
        declared |= {k: "opaque" for k, j in enumerate(order) if kinds[j] == "opaque"}
        columns = [_parquet_cells(batch.column(j), kinds[j]) for j in order]
        yield Block(names, columns, rows, declared=declared)


def _text(text: Iterator[str], suffix: str, options: Options, notes: list[str]) -> Iterator[Block]:
    head = [line.removeprefix("\ufeff") for line in islice(text, HEAD)]
    if any("\0" in line for line in head):
        raise UnicodeError
    if suffix == ".arff":
        return _arff(chain(head, text), options.all_missing)
    separator = _separator(head)
    return find_table(_delimited(chain(head, text), separator), options, separator, notes)


def _spans_lines(block: Block) -> bool:
    """Whether cells hold line breaks, so that the file has fewer rows than lines."""
    texts = (cells for cells in block.columns if cells.dtype == TEXT)
    return any((np.strings.find(cells, "\n") >= 0).any() for cells in texts)


def read_blocks(path: Path, options: Options, notes: list[str], whole: bool) -> Iterator[Block]:
    """The file's rows in order. If the `whole` table is to be held, the limits are checked."""
    try:
        stream, suffix = _unpacked(path)
        with stream:
            n_lines, usual, open_ended = _measure(stream, path, whole)
            if suffix in (".parquet", ".pq"):
                yield from _parquet(pq.ParquetFile(stream), whole, options.max_rows)
            elif suffix in WORKBOOKS:
                rows = sheet_rows(stream, lambda size: _check_bytes(size, path), notes)
                yield from find_table(rows, options, "", notes)
            else:
                if usual == "cp1252" and not options.encoding:
                    notes.append("Read as Windows-1252. If it looks wrong, name the `encoding`.")
                text = io.TextIOWrapper(stream, options.encoding or usual, newline="")
                for number, block in enumerate(_text(text, suffix, options, notes)):
                    n_rows = n_lines - block.rows[0] + 1
                    if number == 0 and not _spans_lines(block):
                        check_rows(n_rows, options.max_rows)
                    check_size(n_rows - 1 if whole else 1, len(block.names), block.sparse)
                    yield replace(block, open_ended=open_ended)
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
