"""Measuring CPU time, and recording it with the machine that it was measured on."""

import math
import platform
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from llvmlite.binding import get_host_cpu_name
from threadpoolctl import threadpool_limits

from driftmix.core.atomic import write_text


def side_by_side(works: Mapping[Any, Callable[[], object]], repeats: int = 2) -> dict[Any, float]:
    """Each one's CPU seconds on one thread, in its fastest round, so that compiling is not counted.

    They take turns, so that a busy spell of the machine falls on all alike.
    """
    seconds = dict.fromkeys(works, math.inf)
    with threadpool_limits(1):
        for _, (name, work) in product(range(repeats), works.items()):
            start = time.process_time()
            work()
            seconds[name] = min(seconds[name], time.process_time() - start)
    return seconds


def cpu_seconds(work: Callable[[], object], repeats: int = 2) -> float:
    return side_by_side({"work": work}, repeats)["work"]


def record(name: str, table: pd.DataFrame) -> None:
    print(table.to_string(index=False, float_format="{:.4g}".format, max_colwidth=30))
    libraries = ", ".join(f"{lib} {version(lib)}" for lib in ["numba", "numpy", "scikit-learn"])
    machine = f"{platform.system()} {get_host_cpu_name()}, Python {platform.python_version()}"
    table = table.assign(environment=f"{machine}, {libraries}")
    text = table.to_csv(index=False, float_format="%.4g", lineterminator="\n")
    write_text(Path(__file__).with_name(f"{name}.csv"), text)
