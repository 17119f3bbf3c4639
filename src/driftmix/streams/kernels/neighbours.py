"""Nearest neighbours in a window that is stored by column, and the kDN noise filter."""

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import inner, row_kernel
from driftmix.core.lanes import (
    WIDTH,
    if_less,
    least,
    load,
    padded,
    positions,
    short_loops,
    spread,
    store,
)

MIN_CLASS_ROWS = 5


@row_kernel
def squared_distances(columns: Floats, n: int, x: Floats, out: Floats) -> None:
    """Euclidean distances, squared, from `x` to the first `n` rows. The padding is infinite."""
    for i in range(0, n, WIDTH):
        distance = spread(0.0)
        for a in range(len(x)):
            gap = load(columns, (a, i)) - x[a]
            distance += gap * gap
        store(out, i, if_less(positions(i), n, distance, np.inf))


@row_kernel
def take_nearest(distances: Floats, n: int) -> tuple[int, float]:
    """Strike out the first of the smallest of `n` distances. Return its position and its value."""
    smallest, found, places = spread(np.inf), spread(0.0), positions(0)
    for i in range(0, n, WIDTH):
        distance = load(distances, i)
        found = if_less(distance, smallest, places, found)
        smallest = if_less(distance, smallest, distance, smallest)
        places += WIDTH
    value = least(smallest)
    position = int(least(if_less(value, smallest, np.inf, found)))
    distances[position] = np.inf
    return position, value


@row_kernel
def passes(distances: Floats, labels: Ints, label: int, k: int, max_disagreement: float) -> bool:
    """Whether a row's kDN is at most `max_disagreement`. Overwrites `distances`.

    kDN (Eq. 5) is the share of the `k` nearest rows, at a finite distance, with another label.
    """
    found, disagreeing, allowed = 0, 0, int(k * max_disagreement + 1e-9)
    while disagreeing <= allowed < disagreeing + k - found:  # the other neighbours can decide
        i, distance = take_nearest(distances, len(labels))
        if distance == np.inf:
            return disagreeing / max(found, 1) <= max_disagreement
        found += 1
        disagreeing += labels[i] != label
    return disagreeing <= allowed


@inner
def kdn_filter(
    rows: Floats, labels: Ints, n_classes: int, k: int, max_disagreement: float, by_class: bool
) -> Bools:
    """The rows to keep, which pass or are exempt.

    GMM-VRD exempts all, if the filter would leave a class under `MIN_CLASS_ROWS`. OGMMF-VRD goes
    `by_class`, and exempts one that is so small already, or that would vanish.
    """
    short_loops()
    n, d = len(rows), 0
    columns, distances = np.zeros((rows.shape[1], padded(n))), np.zeros(padded(n))
    for a in range(rows.shape[1]):
        varies = False
        for i in range(n):
            columns[d, i] = rows[i, a]
            varies |= rows[i, a] != rows[0, a]
        d += varies  # a constant variable adds nothing to a distance
    keep = np.zeros(n, np.bool_)
    kept, sizes = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64)
    for i in range(n):
        squared_distances(columns, n, columns[:d, i], distances)
        distances[i] = np.inf
        keep[i] = passes(distances, labels, labels[i], k, max_disagreement)
        kept[labels[i]] += keep[i]
        sizes[labels[i]] += 1
    too_few = False
    for label in labels:
        too_few |= kept[label] < MIN_CLASS_ROWS
    for i in range(n):
        small = sizes[labels[i]] < MIN_CLASS_ROWS or kept[labels[i]] == 0
        keep[i] |= small if by_class else too_few
    return keep
