"""Running calls in parallel, with each finished one cached on disk."""

import hashlib
import logging
import pickle
import platform
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from sklearn import get_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from driftmix.comparison.fingerprint import Fingerprint
from driftmix.core.atomic import replacing
from driftmix.core.sources import edited_since_import, source_digest

NUMERICAL_LIBRARIES = ["numba", "numpy", "pandas", "scikit-learn", "scipy", "statsmodels"]


def seed_for(*identity: str | int) -> int:
    """A seed that depends on what a run is, and not on when or where it runs."""
    return int.from_bytes(hashlib.sha256(repr(identity).encode()).digest()[:4])


@cache
def _versions() -> dict[str, str]:
    return {library: version(library) for library in NUMERICAL_LIBRARIES}


class _Call(NamedTuple):
    """As a tuple it travels with its task. Dask would leave other data on a worker that may die."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    versions: dict[str, str]
    key: str | None = None  # its name in the cache, if all that it depends on is known
    code: dict[str, str] = {}  # each module's digest  # noqa: RUF012
    imported: tuple[tuple[list[Any], str | None], ...] = ()  # the user's code, with its digests

    def run(self) -> Any:
        # Once it has freed a large block, glibc keeps smaller ones, rather than page them anew.
        np.empty(2**24, np.uint8)
        with threadpool_limits(1):  # the last digits of BLAS depend on its number of threads
            return self.function(*self.arguments)


def _compute(position: int, call: _Call) -> tuple[int, list[Any]]:
    """The result in a list, which is empty if the user's modules are in another state here."""
    if _versions() != call.versions:
        raise RuntimeError(f"A worker has {_versions()}, not {call.versions}: install the same.")
    if other := [module for module, digest in call.code.items() if source_digest(module) != digest]:
        raise RuntimeError(f"A worker has another {other[0]}: install the same code everywhere.")
    alike = all(Fingerprint(things).digest == digest for things, digest in call.imported)
    return position, [call.run()] if alike else []


def _keyed_calls(
    function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]], cached: bool
) -> list[_Call] | None:
    """Each call with a hash of its code and arguments, or None if that code has been edited."""
    things = {id(thing): thing for given in arguments for thing in [function, *given]}
    prints = {address: Fingerprint(thing) for address, thing in things.items()}
    if any(map(edited_since_import, {m for one in prints.values() for m in one.modules})):
        return None
    if cached and (doubts := sorted({one.doubt for one in prints.values() if one.doubt})):
        message = "Some runs are not cached, since what they read cannot be known: %s."
        logging.getLogger("driftmix").warning(message, "; ".join(doubts))
    states = {one: Fingerprint(one.imported).digest for one in prints.values() if one.imported}
    setting = joblib.hash([platform.python_version(), _versions(), get_config()])
    calls = []
    for given in arguments:
        parts = [prints[id(thing)] for thing in [function, *given]]
        code = {module: source_digest(module) for part in parts for module in part.modules}
        known = not any(part.doubt for part in parts)
        key = joblib.hash([setting, code, [part.digest for part in parts]]) if known else None
        imported = tuple((part.imported, states[part]) for part in parts if part.imported)
        calls.append(_Call(function, given, _versions(), key, code, imported))
    return calls


def _store(path: Path, result: Any) -> None:
    content = pickle.dumps(result)
    with replacing(path) as temporary:
        temporary.write_bytes(hashlib.sha256(content).digest() + content)


def _stored(path: Path) -> list[Any]:
    """The result in a list, which is empty if the file is missing or damaged."""
    file = path.read_bytes() if path.is_file() else b""
    checksum, content = file[:32], file[32:]
    return [pickle.loads(content)] if hashlib.sha256(content).digest() == checksum else []


@dataclass(frozen=True)
class Runner:
    """How the runs of a comparison are carried out. None of this changes a result.

    Parameters
    ----------
    n_jobs : int or None
        Processes, as in scikit-learn: -1 uses every core. None uses this process, unless
        `joblib.parallel_config` names a number or a Dask cluster.
    cache : folder or None
        Keeps each finished run, by its code, arguments and library versions, so that only new
        ones are computed. A run whose code may read files is not kept. It holds pickles: use a
        folder of your own.
    progress : str or None
        The title of the progress bar, or None for no bar.
    """

    n_jobs: int | None = None
    cache: str | PathLike[str] | None = None
    progress: str | None = "Runs"

    def map(self, function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """`function(*given)` for each tuple of arguments, in their order."""
        folder = Path(self.cache).expanduser() if self.cache else None
        here = joblib.effective_n_jobs(self.n_jobs) == 1
        calls = _keyed_calls(function, arguments, bool(folder)) if folder or not here else None
        if calls is None:  # after an edit only this process knows its code, so no worker serves
            here = True
            calls = [_Call(function, given, _versions()) for given in arguments]
        paths = {k: folder / call.key for k, call in enumerate(calls) if folder and call.key}
        results = {k: result for k, path in paths.items() for result in _stored(path)}
        if pending := [k for k in range(len(calls)) if k not in results]:
            finished: Iterable[tuple[int, list[Any]]] = ((k, []) for k in pending)
            if not here:
                parallel = joblib.Parallel(
                    self.n_jobs, batch_size=1, return_as="generator_unordered"
                )
                finished = parallel(joblib.delayed(_compute)(k, calls[k]) for k in pending)
            bar = {"initial": len(results), "ncols": 80, "disable": self.progress is None}
            for k, computed in tqdm(finished, self.progress, len(calls), **bar):
                results[k] = computed[0] if computed else calls[k].run()
                if k in paths:
                    _store(paths[k], results[k])
        return [results[k] for k in range(len(calls))]
