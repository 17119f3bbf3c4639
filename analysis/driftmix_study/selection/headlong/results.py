"""The stored runs of HeadlongDA and its peers, as readers need them."""

import pandas as pd

from driftmix_study.pipeline.results import read_results
from driftmix_study.selection.names import HEADLONG, HELD_OUT, SELECTED_ONLY


def read_runs(name: str) -> pd.DataFrame:
    """`simulations`, `folds` or `contaminated`, with the selected-only model as its own method."""
    runs = read_results("headlong_runs", name)
    ours = runs[runs["method"] == HEADLONG]
    alone = ours.assign(method=SELECTED_ONLY, accuracy=ours["selected_only_accuracy"])
    return pd.concat([ours, alone, runs.drop(ours.index)], ignore_index=True)


def mark_held_out(name: str) -> str:
    return f"{name} (held out)" if name in HELD_OUT else name
