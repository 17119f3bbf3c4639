"""Running experiments on every core, with each finished one cached outside DVC's outputs."""

import hashlib
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from driftmix.pipeline.project import replacing, root
from driftmix.sources import edited_since_import, source_digest

NUMERICAL_LIBRARIES = ["numba", "numpy", "pandas", "scikit-learn", "scipy"]


class Task(NamedTuple):
    """One call of an experiment, and the columns that identify its lines in the results."""

    labels: dict[str, Any]
    arguments: tuple[Any, ...]


def seed_for(*identity: str | int) -> int:
    """A seed that depends on what a run is, and not on when or where it runs."""
    return int.from_bytes(hashlib.sha256(repr(identity).encode()).digest()[:4])


def _code_digests(things: Sequence[Any]) -> dict[str, str]:
    """Hashes of this package's code behind the functions and objects in `things`."""
    modules = [getattr(thing, "__module__", "") for thing in things]
    return {module: source_digest(module) for module in modules if module.startswith("driftmix.")}


def _compute(
    key: str, code: dict[str, str], experiment: Callable[..., pd.DataFrame], task: Task
) -> tuple[str, pd.DataFrame]:
    if any(source_digest(name) != code[name] or edited_since_import(name) for name in code):
        raise RuntimeError("driftmix was edited after it was imported: restart the kernel.")
    with threadpool_limits(1):  # the last digits of BLAS depend on its number of threads
        return key, experiment(*task.arguments)


def run_all(
    experiment: Callable[..., pd.DataFrame], tasks: Sequence[Task], title: str
) -> pd.DataFrame:
    """The labelled results of all tasks, in their order. Only those not yet cached are run.

    The cache key covers the code, the pins, the installed versions and the arguments, which
    hold the data and the seed. Set `LOKY_MAX_CPU_COUNT` to use fewer cores.
    """
    pins = (root() / "requirements.txt").read_text(encoding="utf-8")
    context = joblib.hash([experiment.__name__, pins, *map(version, NUMERICAL_LIBRARIES)])
    codes = [_code_digests([experiment, *task.arguments]) for task in tasks]
    keys = [joblib.hash([context, c, task.arguments]) for c, task in zip(codes, tasks, strict=True)]
    paths = {key: root() / ".cache/runs" / f"{key}.parquet" for key in keys}
    pending = {
        key: joblib.delayed(_compute)(key, code, experiment, task)
        for key, code, task in zip(keys, codes, tasks, strict=True)
        if not paths[key].exists()
    }
    parallel = joblib.Parallel(n_jobs=-1, batch_size=1, return_as="generator_unordered")
    results = parallel(pending.values())
    cached = len(paths) - len(pending)
    for key, result in tqdm(results, title, len(paths), initial=cached, file=sys.stderr, ncols=80):
        with replacing(paths[key]) as temporary:
            result.to_parquet(temporary)

    tables = [
        pd.read_parquet(paths[key]).assign(**task.labels)
        for key, task in zip(keys, tasks, strict=True)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
