"""One fit of HeadlongDA beside one of the tuned SVM: on real tables, and as a table grows."""

from functools import partial
from typing import Any

import pandas as pd

from benchmarks.timing import cpu_seconds
from driftmix import ContaminatedDesign, HeadlongDA
from driftmix.selection.peers import peers
from driftmix_study.pipeline.datasets import fetch
from driftmix_study.selection.headlong.files import read_tables
from driftmix_study.selection.names import DEVELOPMENT_TABLES

# The simulated tables' rows and variables, by what grows.
SIZES = {
    "rows": [(n, 20) for n in [250, 500, 1000, 2000, 4000, 8000]],
    "variables": [(200, p) for p in [100, 400, 1600, 6400]],
}


def _time(X: Any, y: Any, *groups: Any) -> dict[str, float]:
    """Both get the whole table and any groups. Each fit includes its scaling and its tuning."""
    models = [HeadlongDA(), peers()["RBF SVM"]]
    ours, svm = (1e3 * cpu_seconds(partial(model.fit, X, y, *groups)) for model in models)
    return {"rows": len(X), "variables": X.shape[1], "ms": ours, "svm_ms": svm, "ratio": ours / svm}


def measure() -> pd.DataFrame:
    fetch()
    tables = read_tables()
    if list(tables) != DEVELOPMENT_TABLES:
        raise FileNotFoundError("it needs all the development tables")
    lines = [
        {"table": name, "growing": None, **_time(X.to_numpy(), *rest)}
        for name, (X, *rest) in tables.items()
    ]
    for growing, sizes in SIZES.items():
        for n, p in sizes:
            X, y, _ = ContaminatedDesign("MD", n_features=p).draw(n, 0)
            lines.append({"table": "Simulated", "growing": growing, **_time(X, y)})
    return pd.DataFrame(lines)
