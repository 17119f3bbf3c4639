"""Measuring CPU time, and recording it with the machine that it was measured on."""

import platform
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_limits

from driftmix.core.atomic import write_text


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
    print(table.to_string(index=False, float_format="{:.4g}".format, max_colwidth=30))
    libraries = ", ".join(f"{lib} {version(lib)}" for lib in ["numba", "numpy", "scikit-learn"])
    machine = f"{platform.system()} {get_host_cpu_name()}, Python {platform.python_version()}"
    table = table.assign(environment=f"{machine}, {libraries}")
    text = table.to_csv(index=False, float_format="%.4g", lineterminator="\n")
    write_text(Path(__file__).with_name(f"{name}.csv"), text)
