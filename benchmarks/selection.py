"""The cost of the paper's search and of one large fit, beside a plain NumPy ECM."""

import pandas as pd

from benchmarks.timing import cpu_seconds
from driftmix import (
    ContaminatedDA,
    ContaminatedDesign,
    HoldoutAccuracy,
    headlong_search,
    rank_variables,
)
from tests.selection import naive

DATA_SETS = 5


def measure() -> pd.DataFrame:
    design = ContaminatedDesign("VO", "IND", n_features=100)
    splits = [
        (*design.draw(225, 2 * k)[:2], *design.draw(75, 2 * k + 1)[:2]) for k in range(DATA_SETS)
    ]
    X, y, _ = design.draw(2250, 0)

    def searches() -> list[list[int]]:
        return [
            headlong_search(HoldoutAccuracy(*s), rank_variables(*s[:2])).selected for s in splits
        ]

    def plain_searches() -> list[list[int]]:
        return [naive.search(*split)[0] for split in splits]

    if searches() != plain_searches():
        raise RuntimeError("The two searches differ, so their times cannot be compared.")
    model = ContaminatedDA("VVV", contaminated=True, n_starts=1, tol=1e-10)
    tasks = {
        "One search, n = 225, p = 100": (searches, plain_searches, DATA_SETS),
        "One VVV fit to 1e-10 from one start, n = 2250, p = 100": (
            lambda: model.fit(X, y),
            lambda: naive.ecm(X, y, tol=1e-10),
            1,
        ),
    }
    lines = []
    for task, (ours, plain, count) in tasks.items():
        ms, plain_ms = (1e3 * cpu_seconds(work, repeats=2) / count for work in (ours, plain))
        lines.append([task, ms, plain_ms, plain_ms / ms])
    return pd.DataFrame(lines, columns=["task", "ms", "numpy_ms", "times_faster"])
