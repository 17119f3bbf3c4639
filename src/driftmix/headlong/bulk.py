"""The range of each variable that the classes usually cover."""

import numpy as np
from scipy.special import bdtrc

from driftmix.core.arrays import Bools, Floats, Ints

VALUE_MARGIN = 4.0  # standard deviations beyond every class's bulk, from which a value is far
SUBCLASS = 4  # the fewest far values that can be a part of a class


def order_statistics(X: Floats, share: float) -> tuple[Floats, Floats, Floats]:
    """Each column's median, and its ends once that share, or one value, has been cut off each."""
    ordered = np.sort(X, axis=0)
    n = np.isfinite(X).sum(axis=0)
    cut = np.where(n > 3, np.ceil(share * n), 0).astype(int)
    low, middle, high = np.take_along_axis(ordered, np.array([cut, n // 2, n - 1 - cut]), axis=0)
    return low, middle, high


def bulk(X: Floats, codes: Ints) -> tuple[Floats, Floats, Floats]:
    """Each column's median, the ends that cover all classes' bulks, and its spread each way."""
    low, middle, high = np.nan_to_num(order_statistics(X, 0.05))
    bulks = [order_statistics(X[codes == g], 0.1) for g in range(codes.max() + 1)]
    ends = np.vstack([low, high, *(end for bulk in bulks for end in bulk)])
    spreads = np.maximum([middle - low, high - middle], (high - low) / 2) / 1.645
    ends = np.array([np.nanmin(ends, axis=0), np.nanmax(ends, axis=0)])
    # Spikes fall on any class. Far values that keep to one class are a part of it.
    members = np.eye(codes.max() + 1)[codes].T
    limits = widened(ends, VALUE_MARGIN * spreads)
    for side, far in enumerate([limits[0] > X, limits[1] < X]):
        several = np.flatnonzero(far.sum(axis=0) >= SUBCLASS)
        counts = members @ far[:, several]
        shares = members.mean(axis=1, keepdims=True)
        chance = bdtrc(counts - 1, counts.sum(axis=0).astype(int), shares).min(axis=0)
        for j in several[chance * len(several) < 0.02]:
            ends[side, j] = np.quantile(X[far[:, j], j], [0.25, 0.75][side])
    return middle, ends, spreads


def widened(ends: Floats, margins: Floats) -> Floats:
    return ends + np.array([[-1], [1]]) * margins


def outside(values: Floats, ends: Floats) -> Bools:
    return (values < ends[0]) | (values > ends[1])
