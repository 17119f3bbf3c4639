"""HeadlongDA and its peers, set up for a user's table."""

from typing import Any

import pandas as pd

from driftmix.custom.entries import Method
from driftmix.custom.preparing import MAX_SVM_ROWS
from driftmix.selection.contest.peers import peers
from driftmix.selection.contest.results import OURS, OURS_SELECTED
from driftmix.selection.headlong.estimator import HeadlongDA

NAMES = [OURS, OURS_SELECTED, *peers(), "Majority class"]


def table_methods(X: pd.DataFrame, notes: list[str]) -> dict[str, Any]:
    methods = {OURS: HeadlongDA(), **peers()}
    if len(X) > MAX_SVM_ROWS:
        notes.append(f"RBF SVM was left out: it is too slow beyond {MAX_SVM_ROWS:,} rows.")
        del methods["RBF SVM"]
    return methods


def check_batch_methods(methods: dict[str, Method]) -> dict[str, Method]:
    for method in methods.values():
        if not hasattr(method.build(), "get_params"):
            raise ValueError(f"{method.path} is no scikit-learn classifier, which tables need.")
    return methods
