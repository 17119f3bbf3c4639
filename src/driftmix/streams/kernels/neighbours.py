"""Nearest neighbours in a window that is stored by column, and the kDN noise filter."""

import numpy as np

from driftmix.arrays import Bools, Floats, Ints
from driftmix.compiling import kernel

MIN_CLASS_ROWS = 5


@kernel
def squared_distances(columns: Floats, n: int, x: Floats, out: Floats) -> None:
    """Euclidean distances, squared, from `x` to the first `n` rows of the window."""
    for i in range(n):
        out[i] = 0.0
    for a in range(len(x)):
        value = x[a]
        for i in range(n):
            out[i] += (columns[a, i] - value) ** 2


@kernel
def smallest(distances: Floats, n: int, out: Ints) -> int:
    """Fill `out` with the positions of the smallest finite distances; return how many.

    The first `n` distances are searched, and ties go to the earlier position.
    """
    found, bound = 0, np.inf
    for i in range(n):
        if distances[i] < bound:
            found = min(found + 1, len(out))
            slot = found - 1
            while slot > 0 and distances[out[slot - 1]] > distances[i]:
                out[slot] = out[slot - 1]
                slot -= 1
            out[slot] = i
            if found == len(out):
                bound = distances[out[found - 1]]
    return found


@kernel
def kdn_filter(
    rows: Floats, labels: Ints, n_classes: int, k: int, max_disagreement: float
) -> Bools:
    """Which rows to keep: those whose kDN (Eq. 5) is at most `max_disagreement`.

    All are kept if a class of the window would be left with under `MIN_CLASS_ROWS` rows.
    """
    n, d = rows.shape
    columns = np.empty((d, n))
    for i in range(n):
        for a in range(d):
            columns[a, i] = rows[i, a]
    distances, neighbours = np.empty(n), np.empty(k, np.int64)
    keep, kept = np.empty(n, np.bool_), np.zeros(n_classes, np.int64)
    for i in range(n):
        squared_distances(columns, n, rows[i], distances)
        distances[i] = np.inf
        found = smallest(distances, n, neighbours)
        disagreeing = 0
        for slot in range(found):
            disagreeing += labels[neighbours[slot]] != labels[i]
        keep[i] = disagreeing <= max_disagreement * found
        kept[labels[i]] += keep[i]
    too_few = False
    for i in range(n):
        too_few |= kept[labels[i]] < MIN_CLASS_ROWS
    for i in range(n):
        keep[i] |= too_few
    return keep
