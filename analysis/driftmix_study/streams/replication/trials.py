"""One model on one stream, for all of the protocol's runs."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from driftmix.core.parameters import count, seeded
from driftmix.comparison.runs import seed_for
from driftmix.streams.evaluation import PrequentialResult, prequential
from driftmix.streams.generators import GENERATORS, Stream, make_stream

FOLDS = 30


@dataclass(frozen=True)
class Protocol:
    """All methods share it, and so are scored on the same rows."""

    seed: int
    runs: int
    warmup: int
    block_size: int

    def __post_init__(self) -> None:
        if count("runs", self.runs, minimum=2) > FOLDS:
            raise ValueError(f"A real stream has only {FOLDS} folds: lower runs={self.runs}.")


@lru_cache(maxsize=len(GENERATORS) * FOLDS)
def generated(name: str, seed: int, run: int) -> Stream:
    return make_stream(name, seed_for(seed, name, run))


def leave_one_in_30(stream: Stream, fold: int) -> Stream:
    """The stream without each row whose number, modulo 30, is `fold`."""
    kept = np.flatnonzero(np.arange(len(stream.y)) % FOLDS != fold)
    return Stream(stream.X[kept], stream.y[kept], np.searchsorted(kept, stream.drifts))


def _measures(result: PrequentialResult, stream: Stream, block_size: int) -> dict[str, Any]:
    correct = result.predictions == stream.y
    drops = [
        correct[row - block_size : row].mean() - correct[row : row + block_size].mean()
        for row in stream.drifts
    ]
    over_time = result.accuracy_over_time(block_size)
    return {
        "accuracy": result.accuracy,
        "balanced_accuracy": result.balanced_accuracy,
        "kappa": result.kappa,
        "kappa_temporal": result.kappa_temporal,
        **{f"recall_{label}": recall for label, recall in result.recall.items()},
        "drop_at_drift": np.mean(drops) if drops else np.nan,
        "rows": len(correct),
        "retrainings": (result.events["kind"] == "retrained").sum(),
        "creations": (result.events["kind"] == "created").sum(),
        "block_row": over_time.index.to_numpy(),
        "block_accuracy": over_time.to_numpy(),
    }


def evaluate(model: Any, name: str, file: Stream | None, protocol: Protocol) -> pd.DataFrame:
    """One line per run: on the folds of `file` or, without one, on freshly generated streams."""
    lines = []
    for run in range(protocol.runs):
        stream = generated(name, protocol.seed, run) if file is None else leave_one_in_30(file, run)
        own = seeded(model, seed_for(protocol.seed, name, run, "model"))
        result = prequential(own, stream.X, stream.y, protocol.warmup)
        lines.append({"run": run, **_measures(result, stream, protocol.block_size)})
    return pd.DataFrame(lines)


def ceiling(name: str, protocol: Protocol) -> pd.DataFrame:
    """The accuracy, run by run, of an oracle that knows the generator."""
    streams = (generated(name, protocol.seed, run) for run in range(protocol.runs))
    accuracy = [(GENERATORS[name].oracle(X) == y)[protocol.warmup :].mean() for X, y, _ in streams]
    return pd.DataFrame({"run": range(protocol.runs), "accuracy": accuracy})
