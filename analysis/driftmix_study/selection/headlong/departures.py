"""Tables on which the contaminated normal model is wrong, each in one way."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from driftmix import ContaminatedDesign
from driftmix.core.arrays import Floats, Ints
from driftmix.core.parameters import one_of
from driftmix.selection.generators import DISTANCES, SEPARATING

Rng = np.random.Generator


def _inflate_rows(noise: Floats, rng: Rng) -> Floats:
    return noise * np.where(rng.random((len(noise), 1)) < 0.15, 5, 1)


def _correlated(noise: Floats, y: Ints, rng: Rng) -> Floats:
    shared = np.sqrt(0.75) * rng.normal(size=(len(y), 1))
    return _inflate_rows(np.hstack([noise[:, :4], 0.5 * noise[:, 4:] + shared]), rng)


# Each changes the standard normal offsets from the class means. The names seed the runs.
DEPARTURES: dict[str, Callable[[Floats, Ints, Rng], Floats]] = {
    "equal contamination": lambda noise, y, rng: _inflate_rows(noise, rng),
    "t variables": lambda noise, y, rng: noise / np.sqrt(rng.chisquare(3, noise.shape) / 3),
    "skewed variables": lambda noise, y, rng: (np.exp(0.8 * noise) - 1.377) / 1.304,
    "contaminated cells": lambda noise, y, rng: (
        noise * np.where(rng.random(noise.shape) < 0.05, 5, 1)
    ),
    "correlated noise": _correlated,
    "no contamination": lambda noise, y, rng: noise,
    "shifted outliers": lambda noise, y, rng: noise + 6 * (rng.random((len(y), 1)) < 0.1),
    "unequal spreads": lambda noise, y, rng: (
        noise * (1 + 2 * np.outer(y, np.arange(noise.shape[1]) == 0))
    ),
    "many weak variables": lambda noise, y, rng: noise + 0.25 * y[:, None],
}


def draw_departure(
    design: ContaminatedDesign, departure: str, n_rows: int, random_state: Any = None
) -> tuple[Floats, Ints]:
    """`design`'s classes and correlations, with a departure in place of its contamination."""
    rng = np.random.default_rng(random_state)
    X, y, _ = replace(design, alpha=(1, 1, 1)).draw(n_rows, rng)
    means = np.zeros_like(X)
    means[:, SEPARATING] = DISTANCES[design.distance] * np.array([0, 1, -1])[y, None]
    change = DEPARTURES[one_of("departure", departure, list(DEPARTURES))]
    return means + change(X - means, y, rng), y
