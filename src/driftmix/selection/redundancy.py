"""Finding the columns that say nothing beyond the earlier ones."""

import numpy as np

from driftmix.arrays import Bools, Floats
from driftmix.selection.kernels.linalg import MIN_PIVOT


def independent_columns(X: Floats) -> Bools:
    """False for constant and repeated columns and, given enough rows, for linear combinations."""
    keep = np.zeros(X.shape[1], bool)
    keep[np.unique(X, axis=1, return_index=True)[1]] = True
    keep &= np.ptp(X, axis=0) > 0
    if not 1 < keep.sum() < len(np.unique(X, axis=0)) - 1:
        return keep
    unexplained = np.atleast_2d(np.corrcoef(X[:, keep], rowvar=False))
    for position, column in enumerate(np.flatnonzero(keep)):
        shared = unexplained[position, position:].copy()
        keep[column] = shared[0] > MIN_PIVOT
        if keep[column]:
            unexplained[position:, position:] -= np.outer(shared, shared) / shared[0]
    return keep
