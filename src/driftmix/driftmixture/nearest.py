"""Squared distances to points that are stored by coordinate, and the smallest of them."""

import numpy as np

from driftmix.core.arrays import Singles
from driftmix.core.compiling import row_kernel
from driftmix.core.lanes import WIDTH, ZERO, find, least, lesser, load, spread, store

_BEYOND = np.repeat([0, np.inf], WIDTH).astype(np.float32)


@row_kernel
def distances(points: Singles, first: int, n: int, point: Singles, out: Singles) -> None:
    """To `n` of the `points`, from the `first` on. Infinity fills the rest of the last lanes."""
    for i in range(0, n, WIDTH):
        even, odd = load(_BEYOND, max(i + WIDTH - n, 0)), spread(ZERO)
        for a in range(len(points)):  # two sums in turn, so that neither waits for itself
            offsets = load(points, (a, first + i)) - point[a]
            even, odd = odd, even + offsets * offsets
        store(out, i, even + odd)


@row_kernel
def smallest(values: Singles, n: int) -> int:
    """The position of the first smallest among `n` values and the rest of their last lanes."""
    lowest = spread(np.float32(np.inf))
    for i in range(0, n, WIDTH):
        lowest = lesser(lowest, load(values, i))
    wanted, position = least(lowest), 0
    for i in range((n - 1) // WIDTH * WIDTH, -1, -WIDTH):
        lane = find(load(values, i), wanted)
        position = i + lane if lane < WIDTH else position
    return position


@row_kernel
def k_means(points: Singles, n: int, centres: Singles, k: int, sums: Singles) -> None:
    """One round for `k` centres, on the first `n` points, which are one a row.

    `sums` is scratch, with a row more than there are centres and a column more than coordinates.
    """
    d, gaps = len(centres), sums[k]
    for centre in range(k):
        for a in range(d + 1):
            sums[centre, a] = 0.0
    for i in range(n):
        distances(centres, 0, k, points[i], gaps)
        own = sums[smallest(gaps, k)]
        own[d] += 1
        for a in range(d):
            own[a] += points[i, a]
    for centre in range(k):
        for a in range(d if sums[centre, d] else 0):
            centres[a, centre] = sums[centre, a] / sums[centre, d]
