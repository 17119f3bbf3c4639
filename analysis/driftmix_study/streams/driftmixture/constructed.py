"""Two streams whose truth is known: concepts that keep returning, and a rare class."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from driftmix import PrequentialResult, Stream

CONCEPTS, VISITS = 3, 15
VISIT_ROWS = 1130  # no multiple of an episode, so that changes fall inside episodes
CLUSTERS, VARIABLES, CLASSES = 36, 8, 4
RARE_SHARE, RARE_DISTANCE, RARE_ROWS = 0.01, 2.0, 20_000


def make_returning(seed: int) -> Stream:
    """Fixed clusters. The concepts take turns, and each gives every cluster a class at random."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 3, (CLUSTERS, VARIABLES))
    classes = rng.integers(CLASSES, size=(CONCEPTS, CLUSTERS))
    clusters = rng.integers(CLUSTERS, size=VISITS * VISIT_ROWS)
    concepts = np.arange(len(clusters)) // VISIT_ROWS % CONCEPTS
    X = rng.normal(centres[clusters], 0.7)
    return Stream(X, classes[concepts, clusters], VISIT_ROWS * np.arange(1, VISITS))


def grade_returns(result: PrequentialResult, stream: Stream) -> dict[str, Any]:
    """Errors in a visit, and the share of visits called an earlier rule, for new and old concepts.

    The very first visit follows no change, and is left out.
    """
    errors = (result.predictions != result.labels).reshape(VISITS, -1).sum(axis=1)
    events = result.events.reindex(columns=["row", "what"])
    recalls = events.loc[events["what"] == "earlier rule", "row"]
    recalled = np.isin(np.arange(VISITS), recalls // VISIT_ROWS)
    return {
        "errors_new": errors[1:CONCEPTS].mean(),
        "errors_returning": errors[CONCEPTS:].mean(),
        "recalled_new": recalled[1:CONCEPTS].mean(),
        "recalled_returning": recalled[CONCEPTS:].mean(),
    }


def make_rare(seed: int) -> Stream:
    """Five standard normal variables, of which the first is shifted in the rare class."""
    rng = np.random.default_rng(seed)
    y = (rng.random(RARE_ROWS) < RARE_SHARE).astype(np.int64)
    X = rng.normal(size=(RARE_ROWS, 5))
    X[:, 0] += RARE_DISTANCE * y
    return Stream(X, y, np.zeros(0, np.int64))


def grade_ranking(result: PrequentialResult, stream: Stream) -> dict[str, Any]:
    """The model's AUC, and that of the first variable, which is the Bayes rule's ranking."""
    assert result.probabilities is not None
    rows = slice(result.warmup, None)
    rankings = {"auc": result.probabilities[:, 1], "best_auc": stream.X[:, 0]}
    return {name: roc_auc_score(stream.y[rows], own[rows]) for name, own in rankings.items()}
