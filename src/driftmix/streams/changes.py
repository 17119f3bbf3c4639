"""Streams whose abrupt changes are purely virtual or purely real, for testing what is reported."""

from typing import Any

import numpy as np

from driftmix.core.parameters import count, one_of
from driftmix.streams.generators import Stream

CHANGES = {
    "none": None,
    "level": "virtual",  # one variable's mean moves by one to two standard deviations
    "spread": "virtual",  # one variable's standard deviation doubles, or returns
    "correlation": "virtual",  # two variables' correlation goes from 0 to 0.8, or back
    "swap": "real",  # the classes trade places
    "rotation": "real",  # the boundary turns by 45 to 90 degrees
    "shift": "real",  # the boundary moves past about a quarter of the rows
}
N_FEATURES, LABEL_NOISE = 5, 0.05


def make_changing_stream(
    change: str, random_state: Any = None, n_concepts: int = 10, concept_size: int = 1000
) -> Stream:
    """Normal variables, cut by a wavy boundary in the first two, with one of `CHANGES` repeated."""
    one_of("change", change, list(CHANGES))
    rng = np.random.default_rng(random_state)
    X = rng.normal(
        size=(count("n_concepts", n_concepts), count("concept_size", concept_size), N_FEATURES)
    )
    y = np.zeros(X.shape[:2], np.int64)
    angle = rng.uniform(0, 2 * np.pi)
    for concept, rows in enumerate(X):
        odd = concept % 2
        moved = rng.integers(N_FEATURES)
        if odd and change == "level":
            rows[:, moved] += rng.choice([-1, 1]) * rng.uniform(1, 2)
        if odd and change == "spread":
            rows[:, moved] *= 2
        if odd and change == "correlation":
            rows[:, 1] = 0.8 * rows[:, 0] + 0.6 * rows[:, 1]
        if change == "rotation":
            angle += rng.uniform(np.pi / 4, np.pi / 2)
        across = np.cos(angle) * rows[:, 0] + np.sin(angle) * rows[:, 1]
        along = np.cos(angle) * rows[:, 1] - np.sin(angle) * rows[:, 0]
        offset = 0.7 * (odd - 0.5) if change == "shift" else 0
        y[concept] = (across > offset + 0.5 * np.sin(2 * along)) ^ (odd and change == "swap")
    y ^= rng.random(y.shape) < LABEL_NOISE
    drifts = concept_size * np.arange(1, n_concepts if CHANGES[change] else 0)
    return Stream(X.reshape(-1, N_FEATURES), y.ravel(), drifts)
