"""How the file behind a model was read, kept beside the model from `fit` or `load` until `save`.

A saved file states it for the commands. No model holds or reads it, so no copy or pickle has it.
"""

from typing import Any
from weakref import WeakKeyDictionary

CODINGS = WeakKeyDictionary[Any, dict[str, Any]]()


def coding_of(model: Any) -> dict[str, Any]:
    return dict(CODINGS.get(model, {}))
