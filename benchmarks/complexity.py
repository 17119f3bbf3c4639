"""Time and memory against rows, variables and classes, up to ten times the GMM-VRD paper's."""

import math
import pickle
import time
import tracemalloc
from functools import partial

import pandas as pd

from benchmarks.timing import cpu_seconds
from benchmarks.workloads import MODELS, drifting
from driftmix import prequential

LARGE = 200_000  # cells, from which one pass gives both the time and the memory
BASE = {"n_rows": 5000, "n_features": 3, "n_classes": 3}
SIZES = {
    "n_rows": [5000, 15_000, 50_000, 150_000, 500_000],
    "n_features": [3, 10, 30, 100, 300],
    "n_classes": [2, 3, 6, 15, 30],
}


def measure() -> pd.DataFrame:
    lines = []
    for factor, values in SIZES.items():
        for value in values:
            X, y = next(drifting(**BASE | {factor: value}))
            for method, model in MODELS.items():
                work = partial(prequential, model, X, y)
                # Tracing slows only Python, which is next to nothing in a large run.
                seconds = cpu_seconds(work) if X.size < LARGE else math.inf
                tracemalloc.start()
                start, fitted = time.process_time(), work().model
                seconds = min(seconds, time.process_time() - start)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                sizes = len(pickle.dumps(fitted)) / 1e6, peak / 1e6
                lines.append([factor, value, method, 1e6 * seconds / len(y), *sizes])
    columns = ["factor", "value", "method", "us_per_row", "model_mb", "peak_mb"]
    return pd.DataFrame(lines, columns=columns)
