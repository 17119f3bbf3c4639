"""What a run's result depends on, as a hash.

Our code and installed libraries count by their source files. The user's code counts by value: its
instructions, closures and the globals that it names, as they are now, and so on through all that
these hold. It is known only if all that it reaches belongs to a few libraries that compute.
"""

import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from dis import opmap
from functools import cached_property
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib
import pandas as pd
from joblib.hashing import NumpyHasher
from sklearn.base import BaseEstimator

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_OURS = {"driftmix", "driftmix_study"}
# Their versions are part of every key.
_VERSIONED = {"numba", "numpy", "pandas", "scipy", "sklearn", "statsmodels"}
_VERSIONED |= sys.stdlib_module_names
# These only compute, apart from the names that `_READING` matches.
_COMPUTING = _OURS | set(
    """abc builtins collections copy copyreg dataclasses enum functools itertools math numbers
    operator random re reprlib statistics thread time types typing warnings
    cloudpickle joblib numpy river scipy sklearn""".split()  # noqa: SIM905
)
_READING = re.compile(
    r"(read|load|open|fetch|iter)_\w+|load(txt)?|open|(gen)?from(file|txt|regex)|memmap|DataSource"
    r"|io|datasets|input|eval|exec"
)
_INDIRECT = re.compile(  # ways to reach what the code does not name
    r"getattr|attrgetter|methodcaller|vars|globals|__(import|globals|builtins|dict|getattribute)__"
)
_BOOKKEEPING = {"__annotations__", "__dict__", "__slotnames__", "__weakref__", "_abc_impl"}


@dataclass(frozen=True)
class Draws:
    """A function from a run's number to its data. A user's counts by the data that it returns."""

    function: Callable[[int], Any]
    runs: int

    def __call__(self, run: int) -> Any:
        data = self.function(run)
        return list(data) if isinstance(data, Iterator) else data


def _is_users(module: str) -> bool:
    package = module.partition(".")[0]
    if package in _OURS or package in sys.builtin_module_names:
        return False
    names = getattr(sys.modules.get(package), "__dict__", {})
    place = Path(names.get("__file__") or next(iter(names.get("__path__", [])), ""))
    installed = {"site-packages", "dist-packages"} & set(place.parts)
    return package == "__main__" or not (installed or place.is_relative_to(_STANDARD_LIBRARY))


def _home(thing: Any) -> str:
    """The module that defines a function, a class or an object's class."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    return getattr(thing, "__module__", None) or type(thing).__module__


def _is_importable(thing: Any) -> bool:
    found: Any = sys.modules.get(_home(thing))
    for name in thing.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is thing and _home(thing) != "__main__"


def _names(code: CodeType) -> set[str]:
    """The globals, attributes and modules that the code names, also in its inner functions."""
    return set(code.co_names).union(*map(_names, filter(inspect.iscode, code.co_consts)))


class Fingerprint(NumpyHasher):
    """The `digest` of an object, which stands for it unless there is a `doubt`.

    `modules` are ours and the libraries' that it uses. `imported` are the user's modules, classes,
    functions and data that another process would load for itself.
    """

    dispatch_table = cloudpickle.Pickler.dispatch_table  # for properties and the like

    def __init__(self, thing: Any) -> None:
        super().__init__()
        self.modules: set[str] = set()
        self.imported: list[Any] = []
        self.doubt: str | None = None
        self.has_users_code = False
        self._libraries: set[str] = set()
        try:
            self.digest = self.hash(thing)
        except Exception as error:  # such as a connection among the globals
            self.digest = None
            self.doubt = str(error)
        if self.has_users_code and (unknown := self._libraries - _COMPUTING):
            self.doubt = f"the code uses {min(unknown)}"

    def save(self, thing: Any) -> None:
        """Take note of each library's module, class or function, however deep it is held."""
        if (callable(thing) or inspect.ismodule(thing)) and not _is_users(home := _home(thing)):
            self._libraries.add(home.partition(".")[0].lstrip("_"))
            name = str(getattr(thing, "__name__", "")).rpartition(".")[2]
            if _READING.fullmatch(name):
                self.doubt = f"the code uses {name}"
        super().save(thing)

    def reducer_override(self, thing: Any) -> Any:
        # As a state, the content is pickled after the object, and so may refer back to it.
        content = self._content(thing)
        return NotImplemented if content is None else (str, (type(thing).__name__,), [content])

    def _content(self, thing: Any) -> Any:
        """What stands for `thing`, or None if its pickle will do."""
        match thing:
            case pd.DataFrame() | pd.Series() | pd.Index():
                return joblib.hash(thing)  # mere data, whichever library holds them
            case Draws():
                return self._draws(thing)
            case ModuleType():
                return self._module(thing)
            case type():
                return self._class(thing)
            case FunctionType():
                return self._function(thing)
            case CodeType():
                if opmap["IMPORT_NAME"] in thing.co_code[::2]:
                    self.doubt = f"{thing.co_name} imports a module"
                arguments = thing.co_argcount, thing.co_kwonlyargcount, thing.co_varnames
                steps = thing.co_code, thing.co_exceptiontable
                return arguments, steps, thing.co_consts, thing.co_names
            case frozenset():
                return set(thing)  # whose order the hasher fixes
            case cached_property():
                return thing.func
            case PurePath():
                self.doubt = f"{thing} may be read"
            case BaseEstimator():
                for value in vars(thing).values():
                    if isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113
                        self.doubt = f"{value} may be read"
            case _ if callable(thing) and {"cache_info", "py_func"} & set(dir(thing)):
                return thing.__wrapped__  # a memoised or compiled function
        return None

    def _note(self, module: str) -> bool:
        """Take note of a module, and say whether it is the user's."""
        if _is_users(module):
            self.has_users_code = True
            if str(getattr(sys.modules.get(module), "__file__", "")).endswith((".so", ".pyd")):
                self.doubt = f"{module} is compiled"
            return True
        if module.partition(".")[0] not in _VERSIONED:
            self.modules.add(module)
        return False

    def _draws(self, draws: Draws) -> Any:
        function = Fingerprint(draws.function)
        self.imported += function.imported
        if not (function.has_users_code or function.doubt):
            self.modules |= function.modules
            return function.digest
        if function.doubt:  # a worker may see other files
            self.imported.append(draws)
        digests = []
        for run in range(draws.runs):
            data = Fingerprint(draws(run))
            self.modules |= data.modules
            self.doubt = self.doubt or data.doubt
            digests.append(data.digest)
        return digests

    def _module(self, module: ModuleType) -> Any:
        if not self._note(module.__name__):
            return module.__name__
        if module.__name__ != "__main__":
            self.imported.append(module)
        return {name: value for name, value in vars(module).items() if not name.startswith("__")}

    def _class(self, kind: type) -> Any:
        if not self._note(kind.__module__):
            return None if _is_importable(kind) else kind.__qualname__
        if _is_importable(kind):
            self.imported.append(kind)
        return kind.__bases__, {n: v for n, v in vars(kind).items() if n not in _BOOKKEEPING}

    def _function(self, function: FunctionType) -> Any:
        if not self._note(_home(function)):
            if _is_importable(function):
                return None
        elif _is_importable(function):
            self.imported.append(function)
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults = function.__defaults__, function.__kwdefaults__
        # A decorator's wrapper bears the name of one module, and runs the code of another.
        is_users = self._note(function.__globals__.get("__name__", "__main__"))
        named = self._globals(function) if is_users else {}
        return function.__code__, closure, defaults, vars(function), named

    def _globals(self, function: FunctionType) -> dict[str, Any]:
        names = sorted(_names(function.__code__))
        for name in names:
            if _READING.fullmatch(name) or _INDIRECT.fullmatch(name):
                self.doubt = f"the code uses {name}"
        return {name: function.__globals__[name] for name in names if name in function.__globals__}
