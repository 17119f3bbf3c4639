"""Predicting and learning one row per call, beside River's Hoeffding trees."""

from functools import partial
from typing import Any

import pandas as pd
from river import tree
from sklearn.base import clone

from benchmarks.timing import cpu_seconds
from benchmarks.workloads import MODELS
from driftmix import make_stream
from driftmix.river import RiverAdapter

X, y, _ = make_stream("SEA", 0)
ROWS = [(dict(enumerate(x)), label) for x, label in zip(X.tolist(), y.tolist(), strict=True)]
PEERS = {
    "Hoeffding tree": tree.HoeffdingTreeClassifier(),
    "Hoeffding adaptive tree": tree.HoeffdingAdaptiveTreeClassifier(seed=0),
}


def through_river(template: Any) -> None:
    model = template.clone()
    for x, label in ROWS:
        model.predict_one(x)
        model.learn_one(x, label)


def through_scikit_learn(template: Any) -> None:
    model = clone(template).partial_fit(X[:1], y[:1])
    for row in range(1, len(y)):
        model.predict(X[row : row + 1])
        model.partial_fit(X[row : row + 1], y[row : row + 1])


def measure() -> pd.DataFrame:
    runs = [(name, "River", partial(through_river, model)) for name, model in PEERS.items()]
    for name, model in MODELS.items():
        runs.append((name, "River", partial(through_river, RiverAdapter(model))))
        runs.append((name, "scikit-learn", partial(through_scikit_learn, model)))
    lines = [[name, calls, 1e6 * cpu_seconds(run) / len(y)] for name, calls, run in runs]
    return pd.DataFrame(lines, columns=["method", "calls", "us_per_row"])
