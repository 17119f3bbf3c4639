"""ECM's distances in a class of n rows, in the n − p − 1 directions that its p variables leave.

ECM is slowest where n is little more than p, and there these directions are few. Let the rows of N
be an orthonormal basis of them, W the diagonal matrix of the weights, and M = N W⁻¹ Nᵀ. Then row i
has the leverage 1 − Nᵢᵀ M⁻¹ Nᵢ / wᵢ, and the weights multiply |Σ| by |M| |W| n / tr W.
"""

import math

import numpy as np

from driftmix.core.arrays import Floats
from driftmix.core.compiling import inner
from driftmix.selection.kernels.linalg import (
    add_products,
    cholesky,
    log_determinant,
    squared_lengths,
    whiten,
)


@inner
def find_complement(offsets: Floats, factor: Floats, basis: Floats) -> None:
    """Write N, given the rows less their unweighted mean and the factor of their covariance."""
    n = offsets.shape[1]
    whiten(offsets, factor)
    # With 1 added, this is n times the projection onto the directions that are known.
    known = np.dot(offsets.T, offsets, np.empty((n, n)))
    for direction in basis:
        least = 0
        for i in range(n):
            least = i if known[i, i] < known[least, least] else least
        length = math.sqrt(n * (n - 1 - known[least, least]))
        for i in range(n):
            direction[i] = (n * (i == least) - 1 - known[least, i]) / length
        for i in range(n):
            by = n * direction[i]
            for j in range(n):
                known[i, j] += by * direction[j]


@inner
def complement_distances(basis: Floats, weights: Floats, out: Floats) -> float:
    """Write the distances under these weights, and return what the weights add to log|Σ|."""
    m, n = basis.shape
    trace = log_weights = 0.0
    for i in range(n):
        out[i] = 1 / weights[i]
        trace += weights[i]
        log_weights += math.log(weights[i])
    products = np.zeros((m, m))
    add_products(basis, out, products)  # M
    factor = np.empty((m, m))
    if not cholesky(products, factor):
        return np.nan
    whitened = basis.copy()
    whiten(whitened, factor)
    squared_lengths(whitened, out)  # Nᵢᵀ M⁻¹ Nᵢ
    for i in range(n):
        leverage = 1 - out[i] / weights[i]
        out[i] = n * (leverage / weights[i] - 1 / trace)
    return log_determinant(factor) + log_weights + math.log(n / trace)
