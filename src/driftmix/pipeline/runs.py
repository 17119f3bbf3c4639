"""Running experiments on every core, with each finished one cached outside DVC's outputs."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from inspect import getmodule
from io import BytesIO
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle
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


class _Fingerprint(cloudpickle.Pickler):
    """A `hash` of an object, and the `modules` of all functions and classes in it, at any depth.

    Those that cannot be imported, such as a notebook's, count with their code and their globals.
    """

    def __init__(self, thing: Any) -> None:
        super().__init__(pickled := BytesIO())
        self.modules, self.holds_code = set[str](), False
        self.dump(thing)
        self.hash = joblib.hash(pickled.getvalue() if self.holds_code else thing)

    def reducer_override(self, thing: Any) -> Any:
        reduced = super().reducer_override(thing)
        if isinstance(thing, type | FunctionType) and reduced is not NotImplemented:
            self.holds_code = True
        elif isinstance(thing, type | FunctionType | ModuleType) and (module := getmodule(thing)):
            self.modules.add(module.__name__)
        return reduced


@cache
def _versions() -> dict[str, str]:
    return {library: version(library) for library in NUMERICAL_LIBRARIES}


def _compute(experiment: Callable[..., pd.DataFrame], task: Task) -> pd.DataFrame:
    with threadpool_limits(1):  # the last digits of BLAS depend on its number of threads
        return experiment(*task.arguments)


def _compute_on_worker(
    key: str, code: dict[str, str], versions: dict[str, str], *call: Any
) -> tuple[str, pd.DataFrame]:
    if _versions() != versions:
        raise RuntimeError(f"A worker has {_versions()}, not {versions}: install the same pins.")
    if other := [module for module, digest in code.items() if source_digest(module) != digest]:
        raise RuntimeError(f"A worker has another {other[0]}: install the same code everywhere.")
    return key, _compute(*call)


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
    things = {id(thing): thing for task in tasks for thing in [experiment, *task.arguments]}
    prints = {address: _Fingerprint(thing) for address, thing in things.items()}
    if any(map(edited_since_import, {m for one in prints.values() for m in one.modules})):
        # Only this process knows which code it holds, so neither cache nor workers can serve.
        results = [_compute(experiment, t).assign(**t.labels) for t in tqdm(tasks, title, ncols=80)]
        return pd.concat(results, ignore_index=True)
    pins = (root() / "requirements.txt").read_text(encoding="utf-8")
    keys, codes = [], []
    for task in tasks:
        own = [prints[id(thing)] for thing in [experiment, *task.arguments]]
        codes.append({m: source_digest(m) for one in own for m in one.modules})
        keys.append(joblib.hash([pins, _versions(), codes[-1], [one.hash for one in own]]))
    paths = {key: cache_folder() / "runs" / f"{key}.parquet" for key in keys}
    pending = {
        key: joblib.delayed(_compute_on_worker)(key, code, _versions(), experiment, task)
        for key, code, task in zip(keys, codes, tasks, strict=True)
        if not paths[key].exists()
    }
    if pending:
        with _workers():
            parallel = joblib.Parallel(n_jobs=-1, batch_size=1, return_as="generator_unordered")
            finished, cached = parallel(pending.values()), len(paths) - len(pending)
            for key, result in tqdm(finished, title, len(paths), initial=cached, ncols=80):
                with replacing(paths[key]) as temporary:
                    result.to_parquet(temporary)

    tables = [
        pd.read_parquet(paths[key]).assign(**task.labels)
        for key, task in zip(keys, tasks, strict=True)
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
