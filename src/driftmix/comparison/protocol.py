"""What comparisons on streams and on tables share: the runs, their seeds and their tables."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeAlias

import pandas as pd

from driftmix.comparison.fingerprint import Draws
from driftmix.comparison.result import KEYS, Comparison
from driftmix.comparison.runs import Runner, seed_for
from driftmix.core.composites import takes_gaps
from driftmix.core.parameters import count

# A run's part of each table. Short ones are lists of lines, which cost far less to build.
Tables: TypeAlias = dict[str, pd.DataFrame | list[dict[str, Any]]]


@dataclass(frozen=True)
class Protocol(ABC):
    """What every method of a comparison goes through."""

    runs: int
    seed: int | None
    extra: Callable[..., dict[str, Any]] | None
    keep_predictions: bool
    skip_failures: bool

    @abstractmethod
    def run_once(self, model: Any, data: Any, run: int, seed: int) -> Tables: ...

    def run_all(self, model: Any, name: str, data: Any) -> dict[str, pd.DataFrame]:
        try:
            results = [
                self.run_once(model, data, run, self._seed(name, run)) for run in range(self.runs)
            ]
        except ValueError as error:
            if not self.skip_failures:
                raise ValueError(f"{type(model).__name__} on {name}: {error}") from error
            return {"failures": pd.DataFrame({"run": [0], "error": [str(error).strip()]})}
        return {table: _by_run([result[table] for result in results]) for table in results[0]}

    def _seed(self, name: str, run: int) -> int:
        return run if self.seed is None else seed_for(int(self.seed), name, run, "model")

    def compare(
        self, methods: Mapping[str, Any], data: Mapping[str, Any], runner: Runner
    ) -> Comparison:
        """Every method on every data set. A pair's runs are computed and cached together."""
        for what, given in {"methods": methods, "data": data}.items():
            if not isinstance(given, Mapping) or not given:
                raise ValueError(f"Give the {what} as a dict by name, with at least one entry.")
        for name, own in data.items():
            if not (callable(own) or (isinstance(own, tuple | list) and len(own) > 1)):
                raise ValueError(f"{name} has no labels of its own: give it as a pair (X, y).")
        count("runs", self.runs)
        count("seed", self.seed or 0, minimum=0)
        if runner.cache:
            data = {name: Draws(d, self.runs) if callable(d) else d for name, d in data.items()}
        pairs = list(product(data, methods))
        calls = [(self, methods[method], name, data[name]) for name, method in pairs]
        results = dict(zip(pairs, runner.map(Protocol.run_all, calls), strict=True))
        tables = {}
        for table in Comparison.__annotations__:
            found = {pair: result[table] for pair, result in results.items() if table in result}
            tables[table] = _labelled(found, KEYS[:2]) if found else pd.DataFrame(columns=KEYS)
        return Comparison(**tables)


def filling_gaps(model: Any, run: Callable[[bool], Any]) -> Any:
    """`run(fill)` on data with gaps, which are filled unless the model takes them."""
    if takes_gaps(model):
        try:
            return run(False)
        except ValueError as error:  # an imputer may cover only some columns, or some members
            if "NaN" not in str(error):
                raise
    return run(True)


def _labelled(tables: dict[Any, pd.DataFrame], names: list[str]) -> pd.DataFrame:
    """The tables as one, with their keys as the first columns."""
    return pd.concat(tables, names=names).reset_index(names).reset_index(drop=True)


def _by_run(parts: list[Any]) -> pd.DataFrame:
    if isinstance(parts[0], list):
        return pd.DataFrame([{"run": run} | line for run, own in enumerate(parts) for line in own])
    return _labelled(dict(enumerate(parts)), ["run"])
