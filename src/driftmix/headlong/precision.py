"""Predicting cells from the rest of their row, under the covariance S + λI."""

from typing import Any, NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints, blocks


def left_out_errors(
    Z: Floats, n: int, spectrum: Floats, axes: Floats, ridge: float, step: int = 1
) -> Floats:
    """For some of `n` training rows, each `step`-th cell's error under a fit without its row."""
    # The row lies in the span of the axes. `pulls` is the precision matrix times the row.
    scores = Z @ axes.T
    loadings = axes[:, ::step]
    pulls = scores / (spectrum + ridge) @ loadings
    rest = np.maximum(n - 1 - scores**2 @ (1 / (spectrum + ridge)), 1e-300)[:, None]
    diagonal = (1 - spectrum / (spectrum + ridge) @ loadings**2) / ridge
    return n * pulls / (rest * diagonal + pulls**2 + 1e-300)


class Precision(NamedTuple):
    """For each row I − Bᵀ diag(factors) B, which is its precision matrix times λ.

    B holds the shared `axes`, and last the row's `own` axis.
    """

    axes: Floats
    own: Floats  # row × variable
    factors: Floats  # row × axis
    diagonal: Floats  # row × variable

    def of(self, rows: Ints | Bools) -> "Precision":
        return Precision(self.axes, self.own[rows], self.factors[rows], self.diagonal[rows])

    def _scores(self, Z: Floats) -> Floats:
        return np.column_stack([Z @ self.axes.T, np.einsum("ij,ij->i", Z, self.own)])

    def errors(self, Z: Floats) -> Floats:
        """Each cell less its mean given all others."""
        pulls = self.factors * self._scores(Z)
        return (Z - pulls[:, :-1] @ self.axes - pulls[:, -1:] * self.own) / self.diagonal

    def conditional(self, Z: Floats, unknown: Bools) -> tuple[Floats, Floats]:
        """`Z` with its unknown cells at their mean, and how much each one's error widens."""
        Z = np.where(unknown, 0, Z)
        widening = np.ones(Z.shape)
        counts = unknown.sum(axis=1)
        scores = self._scores(Z)
        for k in np.unique(counts[counts > 0]):  # rows with equally many are solved together
            alike = np.flatnonzero(counts == k)
            for rows in (alike[own] for own in blocks(len(alike), 2**18 // (k * scores.shape[1]))):
                cells = rows[:, None], np.nonzero(unknown[rows])[1].reshape(-1, k)
                part = np.dstack([self.axes.T[cells[1]], self.own[cells]])
                slopes, variances = _regression(part, part * self.factors[rows, None])
                Z[cells] = np.einsum("ija,ia->ij", slopes, scores[rows])
                widening[cells] = np.sqrt(np.maximum(variances * self.diagonal[cells], 1))
        return Z, widening


def _regression(part: Floats, weighted: Floats) -> tuple[Floats, Floats]:
    """Unknown cells' slopes on the scores, and their variances. `part` is row × cell × axis."""
    _, n_cells, n_axes = part.shape
    if n_cells <= n_axes:
        inverse = np.linalg.inv(np.eye(n_cells) - part @ weighted.mT)
        return inverse @ weighted, np.einsum("ijj->ij", inverse)
    # The same from the smaller system, by the Woodbury identity.
    slopes: Any = np.linalg.solve(np.eye(n_axes) - weighted.mT @ part, weighted.mT).mT
    return slopes, 1 + (part * slopes).sum(axis=2)
