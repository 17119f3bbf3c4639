"""The blocked matrix kernels against NumPy, at sizes that leave every kind of part block."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from driftmix.selection.kernels.linalg import BLAS_FROM, cross_products, whiten


@pytest.mark.parametrize("p", [*range(1, 9), BLAS_FROM - 1, BLAS_FROM])
def test_cross_products_and_whitening(p):
    columns, scatter = np.random.default_rng(p).normal(size=(p, 53)), np.empty((p, p))
    cross_products(columns, scatter)
    assert_allclose(scatter, columns @ columns.T, atol=1e-12)
    factor = np.linalg.cholesky(scatter)
    expected = np.linalg.solve(factor, columns)
    whiten(factor, columns)
    assert_allclose(columns, expected, atol=1e-12)
