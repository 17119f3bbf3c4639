"""One fit of HeadlongDA on the two wide tables, beside cross-validated L1 logistic regression."""

import sys
import warnings
from functools import partial

import pandas as pd

from benchmarks.timing import cpu_seconds, record
from driftmix import HeadlongDA
from driftmix.pipeline.datasets import fetch
from driftmix.selection.contest.files import read_tables
from driftmix.selection.contest.peers import peers

WIDE = ["Meats", "Colon"]


def measure(tables: dict) -> pd.DataFrame:
    lines = []
    for name in WIDE:
        X, y = tables[name][0].to_numpy(), tables[name][1]
        ours, peer = (
            1e3 * cpu_seconds(partial(m.fit, X, y)) for m in [HeadlongDA(), peers()["L1 logistic"]]
        )
        lines.append([name, ours, peer, ours / peer])
    return pd.DataFrame(lines, columns=["table", "ms", "l1_logistic_ms", "share"])


if __name__ == "__main__":
    fetch()
    tables = read_tables()
    if not set(WIDE) <= set(tables):
        sys.exit("This benchmark needs the meats and colon tables; its earlier results are kept.")
    with warnings.catch_warnings(action="ignore"):  # liblinear's, on its weakest penalty
        record("headlong", measure(tables))
