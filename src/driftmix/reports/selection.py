"""Which methods run on a user's table, and its limits."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from driftmix.selection.generators import ContaminatedDesign
from driftmix.selection.headlong.estimator import HeadlongDA
from driftmix.selection.peers import peers
from driftmix.tables.reading import Table

MAX_ROWS, MAX_CELLS, MAX_SVM_ROWS = 200_000, 20_000_000, 5_000
FOLDS = 5


def example() -> Table:
    """Only x2 and x4 separate the classes, and some rows are contaminated."""
    X, y, _ = ContaminatedDesign("MD", "IND", n_features=30).draw(300, random_state=0)
    names = [f"x{j}" for j in range(1, 31)]
    return Table(pd.DataFrame(X, columns=names), pd.Series(y, name="class"), np.arange(1, 301), [])


def check_table(table: Table) -> None:
    if (table.y.value_counts() >= FOLDS).sum() < 2:
        raise ValueError(
            f"Cross-validation needs two classes of {FOLDS} rows or more, which the target "
            f"{table.y.name!r} lacks. Name another column, or give more rows."
        )
    if len(table.X) > MAX_ROWS or table.X.size > MAX_CELLS:
        raise ValueError(
            f"The table has {len(table.X):,} rows and {table.X.size:,} cells; the limits are "
            f"{MAX_ROWS:,} and {MAX_CELLS:,}. Take a sample of its rows."
        )


def table_methods(table: Table) -> dict[str, Any]:
    """HeadlongDA, its tuned peers and a baseline."""
    methods = {
        "HeadlongDA": HeadlongDA(),
        "HeadlongDA, selected only": HeadlongDA(predict_from="selected"),
        **peers(),
        "Majority class": DummyClassifier(),
    }
    if len(table.X) > MAX_SVM_ROWS:
        table.notes.append(f"RBF SVM was left out: it is too slow beyond {MAX_SVM_ROWS:,} rows.")
        del methods["RBF SVM"]
    if table.X.isna().any(axis=None):
        table.notes.append(
            "For a method that cannot take missing cells, each gets its variable's median in the "
            "training rows."
        )
    return methods
