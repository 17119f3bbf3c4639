"""The matrix kernels against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from driftmix.selection.kernels.linalg import (
    Rows,
    cholesky,
    distances,
    moments,
    offsets_from,
)


def fitted(rows, weights, diagonal=False):
    p = len(rows.subset)
    mean = np.empty(p)
    scatter = np.empty((p, 1 if diagonal else p))
    moments(rows, weights, weights.sum(), mean, scatter)
    return mean, scatter


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize(("head", "tail"), [(257, 0), (200, 57), (0, 257)])
@pytest.mark.parametrize("p", [1, 2, 5, 67])
def test_moments_factors_and_distances(p, head, tail, diagonal):
    rng = np.random.default_rng(p)
    columns = rng.normal(size=(p + 2, 270))
    weights = rng.random(257)
    rows = Rows(columns, rng.permutation(p + 2)[:p], 3, 3 + head, tail)
    mean, scatter = fitted(rows, weights, diagonal)
    block = columns[rows.subset][:, np.r_[3 : 3 + head, 270 - tail : 270]]
    centred = block - np.average(block, axis=1, weights=weights)[:, None]
    expected = weights * centred @ centred.T * (np.eye(p) if diagonal else 1)
    assert_allclose(offsets_from(mean, rows, 0, 257), centred, atol=1e-14)
    assert_allclose(scatter * (np.eye(p) if diagonal else 1), expected, atol=1e-12)

    factor = np.zeros_like(scatter)
    assert cholesky(scatter, factor)
    found = np.empty(257)
    distances(rows, mean, factor, found)
    assert_allclose(found, (centred * np.linalg.solve(expected, centred)).sum(axis=0), atol=1e-14)
    if not diagonal:
        assert_allclose(factor, np.linalg.cholesky(expected), atol=1e-12)


@pytest.mark.parametrize("tail", [0, 49])
def test_far_rows_without_weight_cost_no_digits(tail):
    columns = np.random.default_rng(0).normal(size=(2, 50))
    columns[1] = 0.1
    columns[:, [0, -1]] = 1e100
    rows = Rows(columns, np.arange(2), 0, 50 - tail, tail)
    scatter = fitted(rows, np.r_[0, np.full(48, 0.3), 0])[1]
    assert_allclose(scatter, [[0.3 * 48 * columns[0, 1:-1].var(), 0], [0, 0]], rtol=1e-13)


@pytest.mark.parametrize("repeated", [1, 34])
def test_a_singular_matrix_has_no_factor(repeated):
    columns = np.random.default_rng(0).normal(size=(35, 100))
    columns[repeated] = 3 * columns[0]
    assert not cholesky(columns @ columns.T, np.zeros((35, 35)))
