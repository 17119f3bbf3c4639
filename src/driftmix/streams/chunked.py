"""Prequential evaluation of a stream that does not fit in memory."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from driftmix.core.parameters import count
from driftmix.core.validation import check_labels
from driftmix.streams.base import StreamClassifier
from driftmix.streams.evaluation import unset_delays


@dataclass(frozen=True)
class ChunkedResult:
    """Scores over the rows from `warmup` on."""

    accuracy: float
    confusion: pd.DataFrame  # true × predicted class
    chunks: pd.DataFrame  # each chunk's first `row`, rows `scored`, `accuracy` and `events`
    model: StreamClassifier  # the clone after the last row, with the latest `events_`


def prequential_chunks(
    model: StreamClassifier, chunks: Iterable[tuple[ArrayLike, ArrayLike]], warmup: int = 200
) -> ChunkedResult:
    """`prequential` over consecutive `(X, y)` pairs. It keeps scores, not each row's prediction."""
    if not isinstance(model, StreamClassifier):
        raise TypeError(f"prequential_chunks takes a stream model of driftmix, not {model!r}.")
    model = clone(model)
    first = 0
    pairs = Counter[tuple]()
    lines = []
    if getattr(model, "delay", 0):
        raise ValueError("prequential_chunks learns each label at once: leave delay unset.")
    unset = unset_delays(model)
    model.set_params(**dict.fromkeys(unset, 0))
    skipped = max(count("warmup", warmup, minimum=0), 1)  # nothing can predict row 0
    for X, y in chunks:
        labels = check_labels(y, X=X)
        answers = [
            (model.classes_[proba.argmax(axis=1)], len(events))
            for proba, events in model._learning(X, labels, None, restart=first == 0)
        ]
        predictions, n_events = zip(*answers, strict=True)
        scored = slice(max(skipped - first, 0), None)
        truth = labels[scored]
        predicted = np.concatenate(predictions)[scored]
        pairs.update(zip(truth.tolist(), predicted.tolist(), strict=True))
        accuracy = np.mean(truth == predicted) if len(truth) else np.nan
        lines.append([first, len(truth), accuracy, sum(n_events)])
        first += len(labels)
    if not pairs:
        raise ValueError(
            f"warmup={warmup} leaves none of the {first} rows to score. Lower it, or pass chunks "
            "that have not been used up."
        )
    classes = model.classes_.tolist()
    confusion = pd.DataFrame([[pairs[a, b] for b in classes] for a in classes], classes, classes)
    return ChunkedResult(
        accuracy=float(np.trace(confusion) / pairs.total()),
        confusion=confusion.rename_axis(index="true", columns="predicted"),
        chunks=pd.DataFrame(lines, columns=["row", "scored", "accuracy", "events"]),
        model=model.set_params(**dict.fromkeys(unset)),
    )
