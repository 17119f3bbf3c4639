"""The matrix work of ECM. Data are variable × row.

A scatter matrix or Cholesky factor of shape (p, 1) stands for a diagonal one.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inner, row_kernel

ROWS_AT_ONCE = 256  # so that they stay in the processor's cache
MIN_PIVOT = 1e-10  # the share of a variable's variance that the earlier ones must leave


class Rows(NamedTuple):
    """Of the variables in `subset`, the rows from `first` up to `last`, then the final `tail`."""

    columns: Floats
    subset: Ints
    first: int
    last: int
    tail: int


@row_kernel
def dot(first: Floats, second: Floats) -> float:
    result = 0.0
    for i in range(len(first)):
        result += first[i] * second[i]
    return result


@row_kernel
def scale(matrix: Floats, by: float, out: Floats) -> None:
    for a in range(matrix.shape[0]):
        for b in range(matrix.shape[1]):
            out[a, b] = by * matrix[a, b]


@row_kernel
def _subtract(values: Floats, amount: float, out: Floats) -> None:
    for i in range(len(values)):
        out[i] = values[i] - amount


@inner
def offsets_from(point: Floats, rows: Rows, start: int, stop: int) -> Floats:
    """x_i − point, for those of the rows whose number is from `start` up to `stop`."""
    head = rows.last - rows.first
    split = min(max(head, start), stop)  # where they pass into the tail
    skip = rows.columns.shape[1] - rows.tail - head
    offsets = np.empty((len(point), stop - start))
    for a in range(len(point)):
        column = rows.columns[rows.subset[a]]
        _subtract(column[rows.first + start : rows.first + split], point[a], offsets[a])
        _subtract(column[skip + split : skip + stop], point[a], offsets[a, split - start :])
    return offsets


@row_kernel
def add_products(vectors: Floats, weights: Floats, out: Floats) -> None:
    """Add Σ_i w_i x_i x_iᵀ to the lower triangle of `out`."""
    diagonal = out.shape[1] == 1
    for a in range(len(vectors)):
        for b in range(a if diagonal else 0, a + 1):
            total = 0.0
            for i in range(len(weights)):
                total += weights[i] * vectors[a, i] * vectors[b, i]
            out[a, 0 if diagonal else b] += total


@inner
def moments(rows: Rows, weights: Floats, total: float, mean: Floats, scatter: Floats) -> None:
    """Write μ = Σ_i w_i x_i / total and W = Σ_i w_i (x_i − μ)(x_i − μ)ᵀ, where total = Σ_i w_i."""
    # Offsets from a row that weighs much lose few digits, and keep a constant column constant.
    n = len(weights)
    heavy = 0
    while weights[heavy] < total / (2 * n):
        heavy += 1
    origin = rows.first + heavy if rows.first + heavy < rows.last else heavy - n
    for a in range(len(mean)):
        mean[a] = rows.columns[rows.subset[a], origin]

    shift = np.zeros(len(mean))  # from that row to the mean
    scatter.ravel().fill(0.0)
    for start in range(0, n, ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, n)
        offsets = offsets_from(mean, rows, start, stop)
        add_products(offsets, weights[start:stop], scatter)
        for a in range(len(mean)):
            shift[a] += dot(offsets[a], weights[start:stop]) / total

    for a in range(len(mean)):
        mean[a] += shift[a]
        if scatter.shape[1] == 1:
            scatter[a, 0] -= total * shift[a] ** 2
        else:
            for b in range(a + 1):
                scatter[a, b] -= total * shift[a] * shift[b]
                scatter[b, a] = scatter[a, b]


@row_kernel
def cholesky(matrix: Floats, factor: Floats) -> bool:
    """Write the lower L with LLᵀ = `matrix`, or return False if that is singular."""
    if matrix.shape[1] == 1:
        for a in range(len(matrix)):
            if not 0 < matrix[a, 0] < np.inf:
                return False
            factor[a, 0] = math.sqrt(matrix[a, 0])
        return True
    for a in range(len(matrix)):
        known = factor[a, :a]
        pivot = matrix[a, a] - dot(known, known)
        if not pivot > MIN_PIVOT * matrix[a, a] > 0:
            return False
        factor[a, a] = math.sqrt(pivot)
        for b in range(a + 1, len(matrix)):
            factor[b, a] = (matrix[b, a] - dot(known, factor[b])) / factor[a, a]
    return True


@row_kernel
def whiten(vectors: Floats, factor: Floats) -> None:
    """Turn each x_i into L⁻¹ x_i, by forward substitution."""
    diagonal = factor.shape[1] == 1
    for a in range(len(factor)):
        for b in range(0 if diagonal else a):
            by = factor[a, b]
            for i in range(vectors.shape[1]):
                vectors[a, i] -= by * vectors[b, i]
        by = 1 / factor[a, 0 if diagonal else a]
        for i in range(vectors.shape[1]):
            vectors[a, i] *= by


@row_kernel
def squared_lengths(vectors: Floats, out: Floats) -> None:
    out.fill(0.0)
    for a in range(len(vectors)):
        for i in range(len(out)):
            out[i] += vectors[a, i] ** 2


@inner
def distances(rows: Rows, mean: Floats, factor: Floats, out: Floats) -> None:
    """Write d(x_i) = (x_i − μ)ᵀ Σ⁻¹ (x_i − μ) = |L⁻¹ (x_i − μ)|²."""
    for start in range(0, len(out), ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, len(out))
        offsets = offsets_from(mean, rows, start, stop)
        whiten(offsets, factor)
        squared_lengths(offsets, out[start:stop])


@row_kernel
def log_determinant(factor: Floats) -> float:
    """log|Σ| = 2 Σ_a log L_aa."""
    result = 0.0
    for a in range(len(factor)):
        result += 2 * math.log(factor[a, 0 if factor.shape[1] == 1 else a])
    return result
