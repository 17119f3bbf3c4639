"""How the file that a model learned from was read, so that a new one can be read alike."""

from typing import Any

import pandas as pd

from driftmix.core.validation import fitted_names
from driftmix.saving.values import Stored, require


def remember_coding(model: Any, X: pd.DataFrame, identifier: str | None) -> None:
    """Give the model the coding of `X` from `read_table`. It has the columns and levels already."""
    coding = {"decimal": "", "times": {}} | X.attrs.get("coding", {})
    model._coding = {"decimal": coding["decimal"], "times": coding["times"], "id": identifier}


def restore_coding(model: Any, stored: Stored | None) -> None:
    if stored is None:
        return
    require(stored["decimal"] in ("", ".", ","), "a decimal mark")
    require(isinstance(stored["id"], str | None), "the name of an identifier")
    require(set(stored["times"].values()) <= {True, False, None}, "orders of day and month")
    model._coding = {name: stored[name] for name in ["decimal", "times", "id"]}


def empty_table(model: Any) -> pd.DataFrame | None:
    """The reader's `like` for this model, or None if its columns have no names."""
    if (names := fitted_names(model)) is None:
        return None
    like = pd.DataFrame(columns=names)
    like.attrs["coding"] = getattr(model, "_coding", {}) | {"levels": model._levels}
    return like
