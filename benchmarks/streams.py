"""The stream methods' cost per row, beside GaussianNB predicting and learning row by row."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.naive_bayes import GaussianNB

from benchmarks.timing import cpu_seconds
from benchmarks.workloads import stream_models
from driftmix import Stream, make_stream, prequential
from driftmix.streams.generators import GENERATORS

MODELS = stream_models("synthetic")
BASELINE_ROWS = 500  # GaussianNB's cost per row is constant, so a prefix measures it


def naive_bayes(stream: Stream) -> None:
    X, y, _ = stream
    model = GaussianNB().partial_fit(X[-50:], y[-50:], classes=np.unique(y))
    for row in range(BASELINE_ROWS):
        model.predict(X[row : row + 1])
        model.partial_fit(X[row : row + 1], y[row : row + 1])


def measure() -> pd.DataFrame:
    lines = []
    for name in GENERATORS:
        stream = make_stream(name, 0)
        baseline = 1e6 * cpu_seconds(partial(naive_bayes, stream)) / BASELINE_ROWS
        for method, model in MODELS.items():
            cost = 1e6 * cpu_seconds(partial(prequential, model, *stream[:2])) / len(stream.y)
            lines.append([name, method, cost, baseline, baseline / cost])
    columns = ["stream", "method", "us_per_row", "naive_bayes_us_per_row", "times_faster"]
    return pd.DataFrame(lines, columns=columns)
