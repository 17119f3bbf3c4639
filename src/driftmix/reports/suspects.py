"""The rows and cells of a user's table that look wrong."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from driftmix.core.arrays import Bools
from driftmix.selection.headlong.estimator import HeadlongDA

BAD_ROW, WRONG_LABEL, BAD_CELL = "bad row", "probably wrong label", "bad cell"


def marked_names(marks: Bools, names: Sequence[str]) -> list[str]:
    """For each row of the mask, the names of its marked columns, each once."""
    texts = np.array(names, object)
    return ["; ".join(dict.fromkeys(texts[own])) for own in marks]


def problems(model: HeadlongDA) -> pd.DataFrame:
    """Which of the three each training row has."""
    found = [model.contaminated_, model.mislabelled_, model.bad_cells_.any(axis=1)]
    return pd.DataFrame(dict(zip([BAD_ROW, WRONG_LABEL, BAD_CELL], found, strict=True)))


def suspect_rows(model: HeadlongDA, X: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """By position in `X`: bad rows, then wrong labels, then bad cells, the worst of each first."""
    found = problems(model)
    offsets = (X - X.groupby(y).transform("median")).abs()
    spreads = 1.4826 * offsets.median()  # the standard deviation, if it is normal
    distances = (offsets / spreads.where(spreads > 0, X.std())).fillna(0).to_numpy()
    rows = pd.DataFrame(
        {
            "problem": marked_names(found.to_numpy(), list(found)),
            "wrong_label_probability": model.wrong_label_proba_,
            "bad_cells": marked_names(model.bad_cells_, list(X)),
            "variable": X.columns[distances.argmax(axis=1)],
            "distance": distances.max(axis=1),
        }
    )
    gravity = np.where(found[WRONG_LABEL], rows["wrong_label_probability"], rows["distance"])
    order = np.lexsort([-gravity, found.to_numpy().argmax(axis=1)])
    return rows.iloc[order].query("problem != ''")
