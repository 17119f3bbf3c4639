"""Python values as JSON, with arrays kept beside it. Nothing here can name code to run."""

from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from driftmix.core.storing import indices, require
from driftmix.streams.detectors import ADWIN, DDM, ECDD, EDDM, Timer

DETECTORS = {kind.__name__: kind for kind in (ADWIN, DDM, ECDD, EDDM, Timer)}


def qualified_name(thing: object) -> str:
    return f"{type(thing).__module__}.{type(thing).__qualname__}"


def encode(value: Any, store: Callable[[NDArray[Any]], str], where: str = "") -> Any:
    """`store` keeps an array and returns its name. A dictionary with the key "$" is tagged."""

    def tagged(tag: str, content: Any) -> dict[str, Any]:
        return {"$": tag, "value": encode(content, store, where)}

    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, dict) and any(type(key) is not str or key == "$" for key in value):
        return tagged("pairs", list(value.items()))
    if isinstance(value, dict):
        return {name: encode(item, store, name) for name, item in value.items()}
    if isinstance(value, list):
        return [encode(item, store, where) for item in value]
    if isinstance(value, tuple | range | pd.Index):
        return tagged("tuple", list(value))
    if isinstance(value, np.ndarray):
        plain = value.dtype != object
        return tagged("array", store(value)) if plain else tagged("objects", value.tolist())
    if isinstance(value, pd.DataFrame):
        return tagged("table", {name: column.to_numpy() for name, column in value.items()})
    if isinstance(value, date):
        return tagged("date" if type(value) is date else "time", value.isoformat())
    if isinstance(value, np.random.RandomState):
        return tagged("random state", value.get_state())
    if type(value) in DETECTORS.values():
        return tagged("detector", [type(value).__name__, value.get_params()])
    raise TypeError(
        f"{where} holds a {qualified_name(value)}, which cannot be saved without its code. Set it "
        "to a plain value first, or store the model with joblib."
    )


def decode(value: Any, fetch: Callable[[str], NDArray[Any]]) -> Any:
    if isinstance(value, list):
        return [decode(item, fetch) for item in value]
    if not isinstance(value, dict):
        return value
    if "$" not in value:
        return {name: decode(item, fetch) for name, item in value.items()}
    builders: dict[str, Callable[[Any], Any]] = {
        "tuple": tuple,
        "pairs": dict,
        "array": fetch,
        "objects": lambda items: np.fromiter(items, object, len(items)),
        "table": pd.DataFrame,
        "date": date.fromisoformat,
        "time": pd.Timestamp,
        "random state": _random_state,
        "detector": lambda pair: DETECTORS[pair[0]](**pair[1]),
    }
    content = decode(value["value"], fetch)
    require(not isinstance(content, np.ndarray), "plain values under a tag")
    return builders[value["$"]](content)


def _random_state(state: Any) -> np.random.RandomState:
    generator = np.random.RandomState()
    indices(state[2], below=625)  # NumPy does not check this position
    generator.set_state(state)
    return generator
