"""Steadier spreads for classes with few rows in many variables. The rows are in their own units."""

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inner, row_kernel


@inner
def pooled_variances(rows: Floats, labels: Ints, n_classes: int) -> Floats:
    """The variances within classes, with one more row of variance 1; 0 for a constant variable."""
    n, d = rows.shape
    means = np.zeros((n_classes, d))
    counts = np.zeros(n_classes)
    pooled = np.zeros(d)
    varies = np.zeros(d, np.bool_)
    freedom = 1
    for i in range(n):  # Welford's running sums of squares
        label = labels[i]
        freedom += counts[label] > 0
        counts[label] += 1
        share = 1 / counts[label]
        for a in range(d):
            offset = rows[i, a] - means[label, a]
            means[label, a] += share * offset
            pooled[a] += (1 - share) * (offset * offset)
            varies[a] |= rows[i, a] != rows[0, a]
    for a in range(d):
        pooled[a] = (pooled[a] + 1) / freedom if varies[a] else 0.0
    return pooled


@row_kernel
def _distance_from_identity(scaled: Floats) -> tuple[float, float]:
    """|S − I|² and the trace of S, for S = `scaled` times its transpose."""
    distance = trace = 0.0
    for a in range(len(scaled)):
        for b in range(a + 1):
            entry = 0.0
            for i in range(scaled.shape[1]):
                entry += scaled[a, i] * scaled[b, i]
            distance += 2 * entry * entry if b < a else (entry - 1) * (entry - 1)
        trace += entry
    return distance, trace


@inner
def pooled_share(columns: Floats, pooled: Floats) -> float:
    """The share of a class's distance from the pooled variances that chance explains.

    This is the weight that those variances get, in the manner of Ledoit and Wolf. They never
    count as more than d² rows, so that in few variables a class's Gaussians can differ in shape.
    """
    n = columns.shape[1]
    freedom = max(n - 1, 1)
    scaled = np.zeros(columns.shape)
    d = 0  # the variables that vary
    for a in range(len(columns)):
        if pooled[a]:
            total = 0.0
            for i in range(n):
                total += columns[a, i]
            scale = (pooled[a] * freedom) ** -0.5
            for i in range(n):
                scaled[d, i] = (columns[a, i] - total / n) * scale
            d += 1
    distance, trace = _distance_from_identity(scaled[:d])
    chance = (d + max(trace, d) ** 2) / freedom
    return min(chance / (distance + 1e-9), d * d / (d * d + n))
