"""Predicting and then learning through each interface, beside River's Hoeffding trees."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from river import tree
from sklearn.base import clone

from benchmarks.timing import side_by_side
from benchmarks.workloads import MODELS
from driftmix import make_stream
from driftmix.core.arrays import blocks
from driftmix.river import RiverAdapter
from driftmix.streams.evaluation import unset_delays

CHUNK = 100
PEERS = {
    "Hoeffding tree": tree.HoeffdingTreeClassifier(),
    "Hoeffding adaptive tree": tree.HoeffdingAdaptiveTreeClassifier(seed=0),
}


def through_river(template: Any, rows: list[Any]) -> None:
    model = template.clone()
    for x, label in rows:
        model.predict_one(x)
        model.learn_one(x, label)


def through_scikit_learn(template: Any, parts: list[Any]) -> None:
    prompt = dict.fromkeys(unset_delays(template), 0)
    model = clone(template).set_params(**prompt).partial_fit(*parts[0])
    for X, y in parts[1:]:
        model.predict(X)
        model.partial_fit(X, y)


def _time(models: dict[str, Any], copies: int, repeats: int) -> list[list[Any]]:
    """On that many draws of SEA in a row. Every side's rows are cut before the clock starts."""
    draws = [make_stream("SEA", seed) for seed in range(copies)]
    X, y = np.vstack([draw.X for draw in draws]), np.concatenate([draw.y for draw in draws])
    frame = pd.DataFrame(X).add_prefix("x")
    rows = list(zip(frame.to_dict("records"), y.tolist(), strict=True))
    parts = {
        calls: [(table[block], y[block]) for block in blocks(len(y), size)]
        for calls, table, size in [("Array", X, 1), ("DataFrame", frame, 1), ("Chunks", X, CHUNK)]
    }
    runs: dict[tuple[str, str], Callable[[], None]] = {
        (name, "River"): partial(through_river, model, rows) for name, model in PEERS.items()
    }
    for name, model in models.items():
        runs[name, "River"] = partial(through_river, RiverAdapter(model), rows)
        for calls, own in parts.items():
            runs[name, calls] = partial(through_scikit_learn, model, own)
    seconds = side_by_side(runs, repeats)
    return [[*run, len(y), 1e6 * seconds[run] / len(y)] for run in runs]


def measure() -> pd.DataFrame:
    lines = _time(MODELS, copies=1, repeats=2)
    lines += _time({"DriftMixture": MODELS["DriftMixture"]}, copies=10, repeats=1)
    return pd.DataFrame(lines, columns=["method", "calls", "rows", "us_per_row"])
