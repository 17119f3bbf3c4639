"""What a run's result depends on, as something that can be hashed."""

from inspect import getmodule
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib


class Fingerprint(cloudpickle.Pickler):
    """A `hash` of an object, and the `modules` of all functions and classes in it, at any depth.

    Those that cannot be imported, such as a notebook's, count with their code and their globals.
    """

    def __init__(self, thing: Any) -> None:
        super().__init__(pickled := BytesIO())
        self.modules, self._holds_code = set[str](), False
        self.dump(thing)
        self.hash = joblib.hash(pickled.getvalue() if self._holds_code else thing)

    def reducer_override(self, thing: Any) -> Any:
        reduced = super().reducer_override(thing)
        if isinstance(thing, type | FunctionType) and reduced is not NotImplemented:
            self._holds_code = True
        elif isinstance(thing, type | FunctionType | ModuleType) and (module := getmodule(thing)):
            self.modules.add(module.__name__)
        return reduced
