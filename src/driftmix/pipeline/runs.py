"""Running experiments on every core, with each finished one cached outside DVC's outputs."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from driftmix.atomic import replacing
from driftmix.pipeline.project import cache_folder, root
from driftmix.sources import edited_since_import, source_digest

NUMERICAL_LIBRARIES = ["numba", "numpy", "pandas", "scikit-learn", "scipy", "statsmodels"]


class Task(NamedTuple):
    """One call of an experiment, and the columns that identify its lines in the results.

    As a tuple it travels with each call. Dask would keep other data on one worker, which may die.
    """

    labels: dict[str, Any]
    arguments: tuple[Any, ...]


def seed_for(*identity: str | int) -> int:
    """A seed that depends on what a run is, and not on when or where it runs."""
    return int.from_bytes(hashlib.sha256(repr(identity).encode()).digest()[:4])


def _code_digests(things: Sequence[Any]) -> dict[str, str]:
    """Hashes of this package's code behind the functions and objects in `things`."""
    modules = [getattr(thing, "__module__", "") for thing in things]
    return {module: source_digest(module) for module in modules if module.startswith("driftmix.")}


@cache
def _versions() -> dict[str, str]:
    return {library: version(library) for library in NUMERICAL_LIBRARIES}


def _compute(
    key: str,
    code: dict[str, str],
    versions: dict[str, str],
    experiment: Callable[..., pd.DataFrame],
    task: Task,
) -> tuple[str, pd.DataFrame]:
    if any(source_digest(name) != code[name] or edited_since_import(name) for name in code):
        raise RuntimeError(
            "A worker has another driftmix, or it was edited after it was imported: restart the "
            "kernel, and install the same code on any cluster."
        )
    if _versions() != versions:
        raise RuntimeError(f"A worker has {_versions()}, not {versions}: install the same pins.")
    with threadpool_limits(1):  # the last digits of BLAS depend on its number of threads
        return key, experiment(*task.arguments)


@contextmanager
def _workers() -> Iterator[None]:
    """The Dask cluster at `DRIFTMIX_SCHEDULER`, or else this machine's cores."""
    address = os.environ.get("DRIFTMIX_SCHEDULER")
    if not address:
        yield
        return
    from distributed import Client

    with Client(address), joblib.parallel_config("dask", wait_for_workers_timeout=600):
        yield


def run_all(
    experiment: Callable[..., pd.DataFrame], tasks: Sequence[Task], title: str
) -> pd.DataFrame:
    """The labelled results of all tasks, in their order. Only those not yet cached are run.

    The cache key covers the code, the pins, the installed versions and the arguments, which
    hold the data and the seed. Set `LOKY_MAX_CPU_COUNT` to use fewer cores.
    """
    pins = (root() / "requirements.txt").read_text(encoding="utf-8")
    context = joblib.hash([experiment.__name__, pins, _versions()])
    codes = [_code_digests([experiment, *task.arguments]) for task in tasks]
    keys = [joblib.hash([context, c, task.arguments]) for c, task in zip(codes, tasks, strict=True)]
    paths = {key: cache_folder() / "runs" / f"{key}.parquet" for key in keys}
    pending = {
        key: joblib.delayed(_compute)(key, code, _versions(), experiment, task)
        for key, code, task in zip(keys, codes, tasks, strict=True)
        if not paths[key].exists()
    }
    if pending:
        with _workers():
            parallel = joblib.Parallel(n_jobs=-1, batch_size=1, return_as="generator_unordered")
            results, cached = parallel(pending.values()), len(paths) - len(pending)
            for key, result in tqdm(results, title, len(paths), initial=cached, ncols=80):
                with replacing(paths[key]) as temporary:
                    result.to_parquet(temporary)

    tables = [
        pd.read_parquet(paths[key]).assign(**task.labels)
        for key, task in zip(keys, tasks, strict=True)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
