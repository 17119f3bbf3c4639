"""The source files that a piece of code depends on, so that caches go stale with them."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent

# The package imports itself by full module names only; a test enforces it.
_IMPORT = re.compile(r"^\s*(?:from|import) (driftmix\.[\w.]+)", re.MULTILINE)
# Read once, on import: a file that is edited later is not the code that this process runs.
_SOURCES = {file: file.read_text(encoding="utf-8") for file in PACKAGE.rglob("[a-z]*.py")}


def imported_files(source: str) -> set[Path]:
    """The package's files that `source` imports, directly or through each other."""
    found: set[Path] = set()
    pending = _IMPORT.findall(source)
    while pending:
        file = PACKAGE.joinpath(*pending.pop().split(".")[1:]).with_suffix(".py")
        if file not in found:
            found.add(file)
            pending += _IMPORT.findall(_SOURCES[file])
    return found


@cache
def source_digest(module: str) -> str:
    """A hash of `module` and of all that it imports from this package."""
    text = "".join(_SOURCES[file] for file in sorted(imported_files(f"import {module}")))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def edited_since_import(module: str) -> bool:
    files = imported_files(f"import {module}")
    return any(file.read_text(encoding="utf-8") != _SOURCES[file] for file in files)
