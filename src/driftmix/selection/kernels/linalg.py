"""The matrix work of ECM: plain loops for few variables, and BLAS for many.

A scatter matrix or Cholesky factor of shape (p, 1) stands for a diagonal one.
"""

import math
from typing import Any

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address

from driftmix.core.arrays import Floats
from driftmix.core.compiling import kernel, vector_kernel

BLAS_FROM = 20  # variables
MIN_PIVOT = 1e-10  # the share of a variable's variance that the earlier ones must leave


def _blas(name: str, n_arguments: int) -> Any:
    """One of SciPy's BLAS routines. Linking it by name keeps its callers cacheable."""
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    llvmlite.binding.add_symbol(f"driftmix_{name}", address)
    return types.ExternalFunction(f"driftmix_{name}", types.void(*[types.voidptr] * n_arguments))


_dsyrk, _dtrsm = _blas("dsyrk", 10), _blas("dtrsm", 11)
# Fortran takes every argument by reference, and sees a C-ordered matrix as its transpose.
_UPPER, _RIGHT, _TRANSPOSED, _PLAIN = (np.array([ord(c)], np.uint8) for c in "URTN")
_ONE, _ZERO = np.ones(1), np.zeros(1)


@vector_kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@vector_kernel
def cross_products(columns: Floats, out: Floats) -> None:
    """`columns @ columns.T`, or only its diagonal."""
    p = len(columns)
    if out.shape[1] == 1:
        for a in range(p):
            out[a, 0] = dot(columns[a], columns[a])
        return
    if p >= BLAS_FROM:
        size, n = np.full(1, p, np.int32), np.full(1, columns.shape[1], np.int32)
        _dsyrk(
            _UPPER.ctypes, _TRANSPOSED.ctypes, size.ctypes, n.ctypes, _ONE.ctypes,
            columns.ctypes, n.ctypes, _ZERO.ctypes, out.ctypes, size.ctypes,
        )  # fmt: skip
    for a in range(0, p if p < BLAS_FROM else 0, 2):  # blocks of 2 × 2 read half as much
        for b in range(0, a + 1, 2):
            c, d = min(a + 1, p - 1), min(b + 1, p - 1)
            ab = ad = cb = cd = 0.0
            for i in range(columns.shape[1]):
                ab += columns[a, i] * columns[b, i]
                ad += columns[a, i] * columns[d, i]
                cb += columns[c, i] * columns[b, i]
                cd += columns[c, i] * columns[d, i]
            out[a, b], out[a, d], out[c, b], out[c, d] = ab, ad, cb, cd
    for a in range(p):
        for b in range(a):
            out[b, a] = out[a, b]


@vector_kernel
def whiten(factor: Floats, columns: Floats) -> None:
    """Replace `columns` by L⁻¹ `columns`."""
    p, n = columns.shape
    diagonal = factor.shape[1] == 1
    if p >= BLAS_FROM and not diagonal:
        size, rows = np.full(1, p, np.int32), np.full(1, n, np.int32)
        _dtrsm(
            _RIGHT.ctypes, _UPPER.ctypes, _PLAIN.ctypes, _PLAIN.ctypes, rows.ctypes, size.ctypes,
            _ONE.ctypes, factor.ctypes, size.ctypes, columns.ctypes, rows.ctypes,
        )  # fmt: skip
        return
    for a in range(p):
        own, scale = columns[a], 1 / factor[a, 0 if diagonal else a]
        if diagonal or a == 0:
            for i in range(n):
                own[i] *= scale
            continue
        for b in range(0, a, 3):  # three columns in each pass; those past the end weigh nothing
            c, d = min(b + 1, a - 1), min(b + 2, a - 1)
            x, y, z = columns[b], columns[c], columns[d]
            u, v, w = factor[a, b], factor[a, c] * (c > b), factor[a, d] * (d > c)
            by = scale if d == a - 1 else 1.0
            for i in range(n):
                own[i] = by * (own[i] - u * x[i] - v * y[i] - w * z[i])


@vector_kernel
def cholesky(matrix: Floats, factor: Floats) -> bool:
    """Write the lower factor. Return False if `matrix` is singular to working precision."""
    diagonal = matrix.shape[1] == 1
    for a in range(len(matrix)):
        last = 0 if diagonal else a
        for b in range(last + 1):
            rest = matrix[a, b]
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            if b < last:
                factor[a, b] = rest / factor[b, b]
            elif rest > MIN_PIVOT * matrix[a, b] > 0:
                factor[a, b] = math.sqrt(rest)
            else:
                return False
    return True


@kernel
def log_determinant(factor: Floats) -> float:
    """log|Σ| from Σ's factor."""
    total = 0.0
    for a in range(len(factor)):
        total += 2 * math.log(factor[a, 0 if factor.shape[1] == 1 else a])
    return total
