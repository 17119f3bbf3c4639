"""Squared distances to points that are stored by coordinate, and the smallest of them."""

from driftmix.core.arrays import Singles
from driftmix.core.compiling import row_kernel


@row_kernel
def distances(points: Singles, first: int, n: int, point: Singles, out: Singles) -> None:
    """To `n` of the `points`, from the `first` on."""
    for i in range(n):
        out[i] = 0
    for a in range(len(points)):
        line = points[a, first:]
        x = point[a]
        for i in range(n):
            out[i] += (line[i] - x) ** 2


@row_kernel
def smallest(values: Singles, n: int) -> int:
    """The position of the first smallest among `n` values."""
    best = 0
    lowest = values[0]
    for i in range(n):
        if values[i] < lowest:
            best = i
            lowest = values[i]
    return best


@row_kernel
def k_means(points: Singles, n: int, centres: Singles, k: int, sums: Singles) -> None:
    """One round for `k` centres, on the first `n` points, which are one a row.

    `sums` is scratch, with a row more than there are centres and a column more than coordinates.
    """
    d = len(centres)
    gaps = sums[k]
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
