"""The CPU time from import to a first prediction, with an empty and a full compile cache."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.workloads import MODELS

CLASSES = [*(type(model).__name__ for model in MODELS.values()), "ContaminatedDA", "HeadlongDA"]
PROGRAM = """
import sys, time
import driftmix
start = time.process_time()  # names load on first use, so this counts their libraries too
model, (X, y, _) = getattr(driftmix, sys.argv[1])(), driftmix.make_stream("SEA", 0)
model.fit(X[:300], y[:300]).predict(X[:5])
print(time.process_time() - start)
"""


def measure() -> pd.DataFrame:
    lines = []
    for name in dict.fromkeys(CLASSES):
        with TemporaryDirectory() as cache:
            command = [sys.executable, "-c", PROGRAM, name]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            waits = [float(subprocess.check_output(command, env=environment)) for _ in range(2)]
        lines.append([name, *waits])
    return pd.DataFrame(lines, columns=["model", "cold_seconds", "warm_seconds"])
