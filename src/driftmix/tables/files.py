"""A file's bytes: unpacked, measured and decoded."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

from driftmix.tables.blocks import IN_CHUNKS, MAX_BYTES

MAX_RATIO, ANY_RATIO_BYTES = 100, 20_000_000  # of a file's unpacked size to its own
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Western text in Windows-1252 has an accent or two beside plain letters, and none of these.
_NOT_WESTERN = re.compile(
    rb"[\x80-\xff]{3}|[\xc2-\xdf][\x80-\xbf]|[\x81-\x83\x86-\x89\x8b\x8d-\x90\x98\x9b\x9d]"
    rb"|(?<![A-Za-z])[\xa1-\xff]{2}(?![A-Za-z])"
)


def unpacked(path: Path) -> tuple[BinaryIO, str]:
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
        return archive.open(names[0]), Path(names[0]).suffix.lower()  # type: ignore[return-value]


def check_bytes(size: int, path: Path, whole: bool = True) -> None:
    if whole and size > MAX_BYTES:
        raise ValueError(f"The table is larger than {MAX_BYTES / 1e9:g} GB. {IN_CHUNKS}")
    if whole and size > max(ANY_RATIO_BYTES, MAX_RATIO * path.stat().st_size):
        raise ValueError(
            f"The file unpacks to over {MAX_RATIO} times its size, which is the limit. "
            "If you trust it, unpack it or save it as plain CSV."
        )


def measure(stream: BinaryIO, path: Path, whole: bool) -> tuple[int, str]:
    """The number of lines, and the encoding to use if the user names none."""
    size, n_lines, accented, western = 0, 0, False, True
    start = stream.read(2)
    stream.seek(0)
    while piece := stream.read(1 << 20) + stream.readline(1 << 20):
        check_bytes(size := size + len(piece), path, whole)
        n_lines += piece.count(b"\n")
        if western and not piece.isascii():
            accented, western = True, not _NOT_WESTERN.search(piece)
    stream.seek(0)
    if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return n_lines, "utf-16"
    return n_lines, "cp1252" if accented and western else "utf-8"
