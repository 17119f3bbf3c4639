"""One fit of HeadlongDA on the two wide tables, beside cross-validated L1 logistic regression."""

import warnings
from functools import partial

import pandas as pd

from benchmarks.timing import cpu_seconds
from driftmix import HeadlongDA
from driftmix.selection.peers import peers
from driftmix_study.pipeline.datasets import fetch
from driftmix_study.selection.headlong.files import read_tables

WIDE = ["Meats", "Colon"]


def measure() -> pd.DataFrame:
    fetch()
    tables, lines = read_tables(), []
    if not set(WIDE) <= set(tables):
        raise FileNotFoundError("it needs the meats and colon tables")
    for name in WIDE:
        X, y = tables[name][0].to_numpy(), tables[name][1]
        models = [HeadlongDA(), peers()["L1 logistic"]]
        with warnings.catch_warnings(action="ignore"):  # liblinear's, on its weakest penalty
            ours, peer = (1e3 * cpu_seconds(partial(model.fit, X, y)) for model in models)
        lines.append([name, ours, peer, ours / peer])
    return pd.DataFrame(lines, columns=["table", "ms", "l1_logistic_ms", "share"])
