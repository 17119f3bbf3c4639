"""Nearest neighbours in a window that is stored by column, and the kDN noise filter."""

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import kernel, row_kernel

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


@row_kernel
def _second_of_class(distances: Floats, labels: Ints, label: int) -> float:
    """The second smallest distance to a row with this label."""
    first = second = np.inf
    for i in range(len(labels)):
        distance = distances[i] if labels[i] == label else np.inf
        second, first = min(second, max(first, distance)), min(first, distance)
    return second


@kernel
def passes(
    columns: Floats,
    labels: Ints,
    x: Floats,
    label: int,
    left_out: tuple[int, int],
    max_disagreement: float,
    distances: Floats,
    neighbours: Ints,
) -> bool:
    """Whether a row's kDN is at most `max_disagreement`.

    kDN (Eq. 5) is the share of the nearest rows, but for two `left_out`, with another label.
    """
    squared_distances(columns, len(labels), x, distances)
    distances[left_out[0]] = distances[left_out[1]] = np.inf
    k, reach, within = len(neighbours), _second_of_class(distances, labels, label), 0
    for i in range(len(labels)):
        within += distances[i] <= reach
    if reach < np.inf and within <= k and (k - 2) / k <= max_disagreement:
        return True  # two neighbours agree, which spares most rows the slow search for all k
    found, disagreeing = smallest(distances, len(labels), neighbours), 0
    for slot in range(found):
        disagreeing += labels[neighbours[slot]] != label
    return disagreeing / max(found, 1) <= max_disagreement


@kernel
def _passing(
    rows: Floats, labels: Ints, n_classes: int, k: int, max_disagreement: float
) -> tuple[Bools, Ints, Ints]:
    """The rows whose kDN is at most `max_disagreement`; and by class, those and all rows."""
    n, d = rows.shape
    columns = np.empty((d, n))
    for i in range(n):
        for a in range(d):
            columns[a, i] = rows[i, a]
    distances, neighbours, keep = np.empty(n), np.empty(k, np.int64), np.empty(n, np.bool_)
    kept, sizes = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64)
    for i in range(n):
        x, label = rows[i], labels[i]
        keep[i] = passes(columns, labels, x, label, (i, i), max_disagreement, distances, neighbours)
        kept[label] += keep[i]
        sizes[label] += 1
    return keep, kept, sizes


@kernel
def kdn_filter(
    rows: Floats, labels: Ints, n_classes: int, k: int, max_disagreement: float
) -> Bools:
    """GMM-VRD's rows to keep: all, if the filter would leave a class under `MIN_CLASS_ROWS`."""
    keep, kept, sizes = _passing(rows, labels, n_classes, k, max_disagreement)
    for label in range(n_classes):
        if sizes[label] and kept[label] < MIN_CLASS_ROWS:
            keep.fill(True)
    return keep


@kernel
def kdn_filter_by_class(
    rows: Floats, labels: Ints, n_classes: int, k: int, max_disagreement: float
) -> Bools:
    """OGMMF-VRD's rows to keep: a class that is small, or that would vanish, is exempt."""
    keep, kept, sizes = _passing(rows, labels, n_classes, k, max_disagreement)
    for i in range(len(rows)):
        keep[i] |= sizes[labels[i]] < MIN_CLASS_ROWS or kept[labels[i]] == 0
    return keep
