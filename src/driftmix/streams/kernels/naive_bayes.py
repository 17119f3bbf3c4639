"""A pool of Gaussian naive Bayes classifiers."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inner, row_kernel
from driftmix.streams.kernels.rows import to_probabilities
from driftmix.streams.kernels.shrinkage import pooled_variances

SMOOTHING = 1e-9  # of the batch's largest variance, as in scikit-learn


class Pool(NamedTuple):
    means: Floats  # member × class × variable
    half_precisions: Floats
    constants: Floats  # member × class: log prior and log normaliser; −∞ for an absent class


def empty_pool(n_classes: int, n_features: int, size: int) -> Pool:
    shape = (size, n_classes, n_features)
    return Pool(np.zeros(shape), np.zeros(shape), np.full((size, n_classes), -np.inf))


@row_kernel
def _moments(rows: Floats, labels: Ints, a: int, label: int) -> tuple[int, float, float]:
    """Count, mean and variance of column `a` in one class, or in all if `label` is negative."""
    count = 0
    total = squares = 0.0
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
    n_classes = pool.constants.shape[1]
    pooled = pooled_variances(rows, labels, n_classes)
    pooled_rows = 0
    largest = 0.0
    for a in range(rows.shape[1]):
        pooled_rows += pooled[a] > 0
        largest = max(largest, _moments(rows, labels, a, -1)[2])
    smoothing = SMOOTHING * largest if largest > 1e-200 else SMOOTHING
    for label in range(n_classes):
        constant = 0.0
        for a in range(rows.shape[1]):
            count, mean, variance = _moments(rows, labels, a, label)
            if shrink:
                squares = count * variance + pooled_rows * pooled[a]
                variance = squares / (count + pooled_rows) if pooled[a] else 1.0
            pool.means[member, label, a] = mean
            pool.half_precisions[member, label, a] = 0.5 / (variance + smoothing)
            constant -= 0.5 * math.log(variance + smoothing)
        pool.constants[member, label] = constant + math.log(count) if count else -np.inf


@row_kernel
def member_probabilities(pool: Pool, first: int, last: int, x: Floats, out: Floats) -> None:
    """Write P(class | x) to `out[member, class]`, for the members from `first` up to `last`."""
    n_classes = out.shape[1]
    for h in range(first, last):
        top = -np.inf
        for label in range(n_classes):  # log P(class) + Σ_a log N(x_a), up to a constant
            distance = 0.0
            for a in range(len(x)):
                gap = x[a] - pool.means[h, label, a]
                distance += pool.half_precisions[h, label, a] * (gap * gap)
            out[h, label] = pool.constants[h, label] - distance
            if out[h, label] > top:
                top = out[h, label]
        for label in range(n_classes):  # Bayes' rule
            log_joint = out[h, label]
            if top == -np.inf:  # every distance overflowed, so the member's classes tie
                out[h, label] = pool.constants[h, label] > -np.inf
            elif log_joint == top:
                out[h, label] = 1.0
            else:
                out[h, label] = math.exp(log_joint - top) if log_joint > -np.inf else 0.0
        to_probabilities(out[h])
