"""Ten million rows through each stream model: the cost and the memory of each million."""

import pickle
import time
from itertools import islice

import pandas as pd
import psutil
from sklearn.base import clone

from benchmarks.workloads import MODELS, drifting

CHUNK, CHUNKS, MILLIONS = 50_000, 20, 10


def measure() -> pd.DataFrame:
    lines = []
    for method, template in MODELS.items():
        chunks = drifting(CHUNK, n_features=3, n_classes=3)
        model = clone(template).partial_fit(*next(chunks))
        for million in range(1, MILLIONS + 1):
            seconds = 0.0
            for X, y in islice(chunks, CHUNKS):
                start = time.process_time()
                model.partial_fit(X, y)
                seconds += time.process_time() - start
            sizes = len(pickle.dumps(model)) / 1e6, psutil.Process().memory_info().rss / 1e6
            lines.append([method, million, seconds, *sizes])
    return pd.DataFrame(
        lines, columns=["method", "million", "us_per_row", "model_mb", "process_mb"]
    )
