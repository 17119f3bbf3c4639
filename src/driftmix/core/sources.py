"""The source files that a piece of code depends on, so that caches go stale with them."""

import hashlib
import re
import sys
import sysconfig
import time
from functools import cache
from importlib.util import find_spec
from inspect import getmodule
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# Our packages import by full module names, and inside a function only what draws; a test checks it.
_IMPORT = re.compile(r"^(?:from|import) (driftmix[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_LIBRARIES = [sysconfig.get_path(name) for name in ["stdlib", "purelib", "platlib"]]
_STARTED: float = globals().get("_STARTED", time.time())  # a reload must not move it


def _file_of(module: str) -> Path | None:
    if module in sys.modules:
        file = getattr(sys.modules[module], "__file__", None)
    else:
        file = getattr(find_spec(module), "origin", None)
    return Path(file) if file and Path(file).is_file() else None


def imported_by(source: str) -> set[str]:
    """Our modules that `source` imports. A public name stands for the module that defines it."""
    modules = set()
    for module, names in _IMPORT.findall(source):
        public = re.findall(r"\w+", names) if module == "driftmix" else []
        homes = [_public_modules().get(name, module) for name in public]
        modules.update(homes or [module])
    return modules


@cache
def _public_modules() -> dict[str, str]:
    stub = (PACKAGE / "__init__.pyi").read_text(encoding="utf-8")
    lines = re.findall(r"^from (\.\S+) import (\([^)]*|.*)", stub, re.MULTILINE)
    return {n: f"driftmix{module}" for module, names in lines for n in re.findall(r"\w+", names)}


@cache
def _imports(module: str) -> set[str]:
    """The modules that `module` uses. A library's are left out: its version stands for them."""
    if (file := _file_of(module)) is None:
        return set()
    if module == "driftmix":
        return set(_public_modules().values())
    if module.startswith(("driftmix.", "driftmix_study.")):
        return imported_by(file.read_text(encoding="utf-8"))
    if any(map(file.is_relative_to, _LIBRARIES)):
        return set()
    return {used.__name__ for used in map(getmodule, vars(sys.modules[module]).values()) if used}


def modules_behind(*modules: str) -> list[str]:
    """These modules and all that they use, directly or through each other."""
    found, pending = set(), list(modules)
    while pending:
        if (module := pending.pop()) not in found:
            found.add(module)
            pending += _imports(module)
    return sorted(found)


@cache
def source_digest(module: str) -> str:
    """A hash of the code behind `module`."""
    digest = hashlib.sha256()
    for name in modules_behind(module):
        release = getattr(sys.modules.get(name.split(".")[0]), "__version__", "")
        digest.update(
            str(release).encode() + (file.read_bytes() if (file := _file_of(name)) else b"")
        )
    return digest.hexdigest()[:16]


def edited_since_import(module: str) -> bool:
    """If so, this process may run old code, new code or a mix, and no hash describes that."""
    files = filter(None, map(_file_of, modules_behind(module)))
    return any(_STARTED < file.stat().st_mtime <= time.time() for file in files)
