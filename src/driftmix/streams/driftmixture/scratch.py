"""The main loop's working arrays, which are no part of what a model has learned."""

from typing import Any, NamedTuple

import numpy as np

import driftmix.streams.driftmixture.index as index
import driftmix.streams.driftmixture.mixture as mixture
from driftmix.core.arrays import Floats, Ints
from driftmix.streams.driftmixture.history import EPISODE
from driftmix.streams.driftmixture.neighbours import WINDOW
from driftmix.streams.driftmixture.state import EXPERTS, State


class Scratch(NamedTuple):
    asked: Floats  # the row that the rest describe, with NaN first once anything has been learned
    found: Floats  # its trust, and the age of its leaves
    filled: Floats
    z: Floats
    by_variable: Floats
    by_row: Floats  # of the short memory
    inputs: Floats
    work: Floats
    distances: Floats
    votes: Floats  # of the mixture, the recent neighbours and the old ones
    opinions: Floats
    tallies: Floats
    gradient: Floats
    by_episode: Floats
    nodes: Ints
    leaves: Ints
    places: Ints
    mixture: mixture.Work


def scratch_for(state: State) -> Scratch:
    d, (n_classes, n_inputs) = len(state.evidence), state.lasting.means.shape
    n, capacity = len(EXPERTS) + 1, len(state.history.labels)
    shapes: list[Any] = [2, d, d, d, len(state.memory.labels), n_inputs, n_inputs, WINDOW]
    shapes += [(3, n_classes), (n, n_classes), 2 * n_classes, (2, 2 * n), (3, capacity // EPISODE)]
    sizes = [len(state.forest.left), index.TREES, capacity + index.SAMPLE]
    whole = (np.zeros(size, np.int64) for size in sizes)
    work = mixture.empty_work(n_classes)
    return Scratch._make([np.full(d, np.nan), *map(np.zeros, shapes), *whole, work])
