"""Finding the columns that no covariance can be estimated for."""

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.selection.kernels.linalg import MIN_PIVOT


def repeated(rows: Floats) -> Bools:
    """Whether each row has come before. `np.unique` would turn Ctrl-C into a TypeError here."""
    first: dict[bytes, int] = {}
    return np.array([first.setdefault((row + 0.0).tobytes(), i) != i for i, row in enumerate(rows)])


def independent_columns(X: Floats) -> Bools:
    """False for constant and repeated columns and, given enough rows, for linear combinations."""
    keep = ~repeated(X.T) & (np.ptp(X, axis=0) > 0)
    if not 1 < keep.sum() < np.sum(~repeated(X)) - 1:
        return keep
    unexplained = np.atleast_2d(np.corrcoef(X[:, keep], rowvar=False))
    for position, column in enumerate(np.flatnonzero(keep)):
        shared = unexplained[position, position:].copy()
        keep[column] = shared[0] > MIN_PIVOT
        if keep[column]:
            unexplained[position:, position:] -= np.outer(shared, shared) / shared[0]
    return keep


def varies_within_classes(X: Floats, codes: Ints) -> Bools:
    """False for the columns that are constant within every class."""
    first_of_class = np.unique(codes, return_index=True)[1]
    return (X[first_of_class[codes]] != X).any(axis=0)
