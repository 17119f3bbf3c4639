"""A pool of Gaussian naive Bayes classifiers, with the member as the last axis, in lanes."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inner, row_kernel
from driftmix.core.lanes import WIDTH, exp, greater, if_less, load, padded, spread, store
from driftmix.streams.kernels.shrinkage import pooled_variances

SMOOTHING = 1e-9  # of the batch's largest variance, as in scikit-learn
LOG_TINY = -708.0  # a smaller probability counts as 0


class Pool(NamedTuple):
    means: Floats  # class × variable × member
    half_precisions: Floats
    constants: Floats  # class × member: log prior and log normaliser; −∞ for an absent class


def empty_pool(n_classes: int, n_features: int, size: int) -> Pool:
    shape = (n_classes, n_features, padded(size))
    return Pool(np.zeros(shape), np.zeros(shape), np.full((n_classes, padded(size)), -np.inf))


@row_kernel
def _moments(rows: Floats, labels: Ints, a: int, label: int) -> tuple[int, float, float]:
    """Count, mean and variance of column `a` in one class, or in all if `label` is negative."""
    count, total, squares = 0, 0.0, 0.0
    for i in range(len(rows)):
        if label < 0 or labels[i] == label:
            count += 1
            total += rows[i, a] - rows[0, a]
    mean = rows[0, a] + total / max(count, 1)
    for i in range(len(rows)):
        if label < 0 or labels[i] == label:
            squares += (rows[i, a] - mean) ** 2
    return count, mean, squares / max(count, 1)


@inner
def fit_member(pool: Pool, member: int, rows: Floats, labels: Ints, shrink: bool) -> None:
    """With `shrink`, the pooled variances count as one row for each variable that varies."""
    pooled, pooled_rows, largest = pooled_variances(rows, labels, len(pool.constants)), 0, 0.0
    for a in range(rows.shape[1]):
        pooled_rows += pooled[a] > 0
        largest = max(largest, _moments(rows, labels, a, -1)[2])
    smoothing = SMOOTHING * largest if largest > 1e-200 else SMOOTHING
    for label in range(len(pool.constants)):
        constant = 0.0
        for a in range(rows.shape[1]):
            count, mean, variance = _moments(rows, labels, a, label)
            if shrink:
                squares = count * variance + pooled_rows * pooled[a]
                variance = squares / (count + pooled_rows) if pooled[a] else 1.0
            pool.means[label, a, member] = mean
            pool.half_precisions[label, a, member] = 0.5 / (variance + smoothing)
            constant -= 0.5 * math.log(variance + smoothing)
        pool.constants[label, member] = constant + math.log(count) if count else -np.inf


@row_kernel
def member_probabilities(pool: Pool, first: int, last: int, x: Floats, out: Floats) -> None:
    """Write P(class | x) to `out[class, member]`, at least from `first` up to `last`."""
    means, half_precisions, constants = pool
    for h in range(first - first % WIDTH, last, WIDTH):
        top, total = spread(-np.inf), spread(0.0)
        for label in range(len(constants)):
            log_joint = load(constants, (label, h))
            for a in range(len(x)):
                gap = x[a] - load(means, (label, a, h))
                log_joint -= load(half_precisions, (label, a, h)) * (gap * gap)
            store(out, (label, h), log_joint)
            top = greater(log_joint, top)
        for label in range(len(constants)):
            # If every distance overflowed, the member's classes tie.
            tie = if_less(-np.inf, load(constants, (label, h)), 1.0, 0.0)
            relative = if_less(-np.inf, top, exp(load(out, (label, h)) - top, LOG_TINY), tie)
            store(out, (label, h), relative)
            total += relative
        for label in range(len(constants)):
            store(out, (label, h), load(out, (label, h)) / total)
