"""The source files that a piece of code depends on, so that caches go stale with them."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent

# The package imports itself by full module names only; a test enforces it.
_IMPORT = re.compile(r"^\s*(?:from|import) (driftmix\.[\w.]+)", re.MULTILINE)


def module_file(module: str) -> Path:
    """The file of one of this package's modules, given its dotted name."""
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def imported_files(source: str) -> set[Path]:
    """The package's files that `source` imports, directly or through each other."""
    found: set[Path] = set()
    pending = _IMPORT.findall(source)
    while pending:
        file = module_file(pending.pop())
        if file not in found:
            found.add(file)
            pending += _IMPORT.findall(file.read_text(encoding="utf-8"))
    return found


@cache
def source_digest(module: str) -> str:
    """A hash of `module` and of all that it imports from this package."""
    files = sorted(imported_files(f"import {module}"))
    text = "".join(file.read_text(encoding="utf-8") for file in files)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
