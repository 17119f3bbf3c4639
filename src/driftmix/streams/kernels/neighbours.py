"""Nearest neighbours in a window that is stored by column, and the kDN noise filter."""

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import inner, row_kernel

MIN_CLASS_ROWS = 5


@row_kernel
def squared_distances(columns: Floats, x: Floats, out: Floats) -> None:
    """Euclidean distances, squared, from `x` to as many rows as `out` holds."""
    for i in range(len(out)):
        out[i] = 0.0
    for a in range(len(x)):
        value = x[a]
        for i in range(len(out)):
            gap = columns[a, i] - value
            out[i] += gap * gap


@row_kernel
def find_nearest(distances: Floats, nearest: Ints) -> int:
    """Fill `nearest` with the rows at the smallest finite distances, and return how many.

    They are kept in order, as in an insertion sort. A tie goes to the earlier row.
    """
    found = 0
    limit = np.inf
    for i in range(len(distances)):
        if distances[i] < limit:
            found = min(found + 1, len(nearest))
            place = found - 1
            while place > 0 and distances[nearest[place - 1]] > distances[i]:
                nearest[place] = nearest[place - 1]
                place -= 1
            nearest[place] = i
            if found == len(nearest):
                limit = distances[nearest[found - 1]]
    return found


@row_kernel
def kdn(distances: Floats, labels: Ints, label: int, nearest: Ints) -> float:
    """Eq. 5: the share of the k nearest rows with another label. `nearest` has room for k."""
    found = find_nearest(distances, nearest)
    disagreeing = 0
    for place in range(found):
        disagreeing += labels[nearest[place]] != label
    return disagreeing / max(found, 1)


@inner
def kdn_filter(
    rows: Floats, labels: Ints, n_classes: int, k: int, max_disagreement: float, by_class: bool
) -> Bools:
    """The rows to keep: those whose kDN is at most `max_disagreement`, and those exempt.

    GMM-VRD exempts all, if the filter would leave a class under `MIN_CLASS_ROWS`. OGMMF-VRD goes
    `by_class`, and exempts one that is so small already, or that would vanish.
    """
    n, d = rows.shape
    columns = np.zeros((d, n))
    for i in range(n):
        for a in range(d):
            columns[a, i] = rows[i, a]
    distances = np.zeros(n)
    nearest = np.zeros(min(k, n), np.int64)
    keep = np.zeros(n, np.bool_)
    kept, sizes = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64)
    for i in range(n):
        squared_distances(columns, rows[i], distances)
        distances[i] = np.inf
        keep[i] = kdn(distances, labels, labels[i], nearest) <= max_disagreement
        kept[labels[i]] += keep[i]
        sizes[labels[i]] += 1
    too_few = False
    for label in labels:
        too_few |= kept[label] < MIN_CLASS_ROWS
    for i in range(n):
        small = sizes[labels[i]] < MIN_CLASS_ROWS or kept[labels[i]] == 0
        keep[i] |= small if by_class else too_few
    return keep
