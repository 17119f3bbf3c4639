"""Comparing classifiers on streams."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftmix.comparison.protocol import Protocol, Tables, filling_gaps
from driftmix.comparison.result import Comparison
from driftmix.comparison.runs import Runner
from driftmix.core.parameters import seeded
from driftmix.core.validation import as_pandas, has_gaps
from driftmix.streams.base import StreamClassifier
from driftmix.streams.evaluation import PrequentialResult, prequential
from driftmix.streams.wrappers import as_stream_classifier


def _filled(X: Any) -> Any:
    """A gap takes the variable's latest value, or 0 if it has had none."""
    table = pd.DataFrame(X).ffill().fillna(0.0)
    return table if isinstance(X, pd.DataFrame) else table.to_numpy()


@dataclass(frozen=True)
class _TestThenTrain(Protocol):
    block_size: int
    options: dict[str, Any]  # those of `prequential`

    def run_once(self, model: Any, data: Any, run: int, seed: int) -> Tables:
        stream = data(run) if callable(data) else data
        model = seeded(as_stream_classifier(model), seed)
        X = as_pandas(stream[0])
        if not has_gaps(X):
            return self._score(model, X, stream, run)
        return filling_gaps(
            model, lambda fill: self._score(model, _filled(X) if fill else X, stream, run)
        )

    def _score(self, model: Any, X: Any, stream: Any, run: int) -> Tables:
        y = stream[1]
        if run == 0 and isinstance(model, StreamClassifier):  # loading kernels is not timed
            prequential(model, X[:10], np.asarray(y)[:10], warmup=0)
        started = time.process_time()
        result = prequential(model, X, y, **self.options)
        cost = {"cpu_seconds": time.process_time() - started}
        line = result.measures() | cost | (self.extra(result, stream) if self.extra else {})
        over_time = result.accuracy_over_time(self.block_size).items()
        parts = [{"row": row, "accuracy": accuracy} for row, accuracy in over_time]
        tables: Tables = {"scores": [line], "parts": parts}
        if self.keep_predictions:
            tables |= {"predictions": result.by_row(), "events": result.events}
        return tables


def compare_streams(
    methods: Mapping[str, Any],
    streams: Mapping[str, Any],
    *,
    runs: int = 1,
    seed: int | None = None,
    warmup: int = 200,
    delay: Any = 0,
    label_share: float = 1.0,
    block_size: int = 250,
    extra: Callable[[PrequentialResult, Any], dict[str, Any]] | None = None,
    keep_predictions: bool = False,
    skip_failures: bool = False,
    **running: Any,
) -> Comparison:
    """Test, then train, every method on every stream. All are scored on the same rows.

    The measures are those of `PrequentialResult`, and `cpu_seconds`. A method that cannot take
    missing values gets each variable's latest value in their place.

    Parameters
    ----------
    methods : dict of classifiers by name
        This package's, scikit-learn's or River's; see `as_stream_classifier`.
    streams : dict of `(X, y)` by name
        A function from the run's number to `(X, y)` gives each run its own draw.
    runs : int
        Repeats, each with another seed for every `random_state` that is None.
    seed : int or None
        With None, a run's seed is its number. Otherwise it is a hash of this, the stream's name
        and that number.
    warmup, delay, label_share : as in `prequential`
    block_size : int
        The rows in each point of accuracy over time.
    extra : function or None
        Takes a run's `PrequentialResult` and its stream, and returns more measures by name.
    keep_predictions : bool
        Whether the result holds every row's prediction, and the models' events.
    skip_failures : bool
        Whether a method that raises `ValueError` on a stream is listed under `failures` and left
        out. Otherwise the error stops the comparison.
    n_jobs, cache, progress : see `Runner`
    """
    options = {"warmup": warmup, "delay": delay, "label_share": label_share}
    protocol = _TestThenTrain(
        runs, seed, extra, keep_predictions, skip_failures, block_size, options
    )
    return protocol.compare(methods, streams, Runner(**running))
