"""How the file that a model learned from was read, so that a new one can be read alike."""

from typing import Any

import pandas as pd

from driftmix.core.validation import fitted_names
from driftmix.saving.values import Stored, require


def restore_coding(model: Any, stored: Stored | None) -> None:
    if not stored:
        return
    require(stored["decimal"] in ("", ".", ","), "a decimal mark")
    require(isinstance(stored.get("id"), str | None), "the name of an identifier")
    require(set(stored["times"].values()) <= {True, False, None}, "orders of day and month")
    model._coding = {name: stored[name] for name in ["decimal", "times", "id"] if name in stored}


def empty_table(model: Any) -> pd.DataFrame | None:
    """The reader's `like` for this model, or None if its columns have no names."""
    if (names := fitted_names(model)) is None:
        return None
    like = pd.DataFrame(columns=names)
    like.attrs["coding"] = getattr(model, "_coding", {}) | {"levels": model._levels}
    return like
