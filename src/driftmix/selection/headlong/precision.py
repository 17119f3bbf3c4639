"""Predicting cells from the rest of their row, under the covariance S + λI."""

from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats


def left_out_errors(
    Z: Floats, n: int, spectrum: Floats, axes: Floats, ridge: float, step: int = 1
) -> Floats:
    """For some of `n` training rows, each `step`-th cell's error under a fit without its row."""
    # The row lies in the span of the axes. `pulls` is the precision matrix times the row.
    scores, loadings = Z @ axes.T, axes[:, ::step]
    pulls = scores / (spectrum + ridge) @ loadings
    rest = np.maximum(n - 1 - scores**2 @ (1 / (spectrum + ridge)), 1e-300)[:, None]
    diagonal = (1 - spectrum / (spectrum + ridge) @ loadings**2) / ridge
    return n * pulls / (rest * diagonal + pulls**2 + 1e-300)


class Precision(NamedTuple):
    """I − Bᵀ diag(factors) B, which is the precision matrix times λ."""

    basis: Floats
    factors: Floats
    diagonal: Floats

    def errors(self, z: Floats) -> Floats:
        """Each cell less its mean given all others."""
        return (z - self.factors * (self.basis @ z) @ self.basis) / self.diagonal

    def conditional(self, z: Floats, unknown: Bools) -> tuple[Floats, Floats]:
        """`z` with its unknown cells at their mean, and how much each one's error widens."""
        z, part, widening = np.where(unknown, 0, z), self.basis[:, unknown], np.ones(len(z))
        weighted = self.factors[:, None] * part
        if unknown.sum() <= len(part):
            inverse = np.linalg.inv(np.eye(unknown.sum()) - part.T @ weighted)
            z[unknown], variances = inverse @ (self.basis @ z @ weighted), inverse.diagonal()
        else:  # the same from the smaller system, by the Woodbury identity
            solved = np.linalg.solve(np.eye(len(part)) - weighted @ part.T, weighted)
            z[unknown], variances = self.basis @ z @ solved, 1 + (part * solved).sum(axis=0)
        widening[unknown] = np.sqrt(np.maximum(variances * self.diagonal[unknown], 1))
        return z, widening
