"""The latest labelled rows, from which every other part is refitted."""

from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints, Singles
from driftmix.core.compiling import row_kernel


class Memory(NamedTuple):
    """Oldest first, and stored by column."""

    raw: Floats
    scaled: Singles
    placed: Singles  # in the coordinates of the components
    labels: Ints
    trust: Floats  # the probability that the row is not contaminated
    errors: Floats  # the model's errors so far, this row's included


def empty_memory(capacity: int, n_features: int, n_coordinates: int) -> Memory:
    return Memory(
        raw=np.zeros((n_features, capacity)),
        scaled=np.zeros((n_features, capacity), np.float32),
        placed=np.zeros((n_coordinates, capacity), np.float32),
        labels=np.zeros(capacity, np.int64),
        trust=np.ones(capacity),
        errors=np.zeros(capacity),
    )


@row_kernel
def forget_oldest(memory: Memory, n: int) -> None:
    """Drop `n` rows from a full memory."""
    raw, scaled, placed, labels, trust, errors = memory
    for i in range(len(labels) - n):
        labels[i], trust[i], errors[i] = labels[i + n], trust[i + n], errors[i + n]
    for j in range(len(raw)):
        for i in range(len(labels) - n):
            raw[j, i], scaled[j, i] = raw[j, i + n], scaled[j, i + n]
    for a in range(len(placed)):
        for i in range(len(labels) - n):
            placed[a, i] = placed[a, i + n]


def singles(*shape: int) -> Singles:
    return np.zeros(shape, np.float32)
