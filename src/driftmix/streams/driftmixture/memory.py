"""The latest labelled rows, from which every other part is refitted."""

from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import row_kernel


class Memory(NamedTuple):
    """Oldest first, and stored by column."""

    raw: Floats
    scaled: Floats
    labels: Ints
    trust: Floats  # the probability that the row is not contaminated
    errors: Floats  # the model's errors so far, this row's included


def empty_memory(capacity: int, n_features: int) -> Memory:
    raw, scaled = np.zeros((2, n_features, capacity))
    return Memory(raw, scaled, np.zeros(capacity, np.int64), np.ones(capacity), np.zeros(capacity))


@row_kernel
def forget_oldest(memory: Memory, n: int) -> None:
    """Drop `n` rows from a full memory."""
    raw, scaled, labels, trust, errors = memory
    for i in range(len(labels) - n):
        labels[i], trust[i], errors[i] = labels[i + n], trust[i + n], errors[i + n]
    for j in range(len(raw)):
        for i in range(len(labels) - n):
            raw[j, i], scaled[j, i] = raw[j, i + n], scaled[j, i + n]
