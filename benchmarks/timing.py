"""Measuring CPU time, and recording it with the machine that it was measured on."""

import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several calls on one thread, so that compiling is not counted."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    return min(times)


def record(name: str, table: pd.DataFrame) -> None:
    print(
        table.drop(columns=["over_time", "settings"], errors="ignore").to_string(
            index=False, float_format="{:.4g}".format
        )
    )
    libraries = ", ".join(f"{lib} {version(lib)}" for lib in ["numba", "numpy", "scikit-learn"])
    machine = f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    table = table.assign(environment=f"{machine}, {libraries}")
    table.to_csv(Path(__file__).with_name(f"{name}.csv"), index=False, float_format="%.4g")
