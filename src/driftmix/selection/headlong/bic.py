"""The shared-flag BIC: does a variable tell the classes apart, beyond those already selected?"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtri

from driftmix.arrays import Floats, Ints

FALSE_ENTRIES = 0.25  # the most noise variables that are expected to qualify in one pass
SPREAD_SHARE = 0.25  # a difference in spread tells classes apart far less than one in level


class SharedFlagBIC:
    """Regresses the candidate on the selected variables, with and without the class.

    Both regressions use the same good rows, so heavy tails cannot pass for information. The gain
    is twice the log-likelihood ratio, less log n for each extra parameter and log p for the choice.
    A variable can also enter by Levene's statistic, if only the classes' spreads differ in it.
    If the rows come in `groups`, both statistics are divided by the design effect, so that
    replicates of a sample do not count as independent evidence.
    """

    def __init__(self, Z: Floats, codes: Ints, groups: Ints | None = None) -> None:
        self._members = np.eye(codes.max() + 1)[codes]
        self._Z = Z - Z.mean(axis=0)
        self._floors = 1e-8 * np.einsum("ij,ij->j", self._Z, self._Z) + 1e-300
        (n, p), n_classes = Z.shape, codes.max() + 1
        self._cost = max(
            (n_classes - 1) * np.log(n) + np.log(p), chdtri(n_classes - 1, FALSE_ENTRIES / p)
        )
        self._groups = None if groups is None else csr_array((np.ones(n), (groups, np.arange(n))))
        sizes = self._members.sum(axis=0)
        self._averager = self._members.T / sizes[:, None]
        # A class that is wider in every variable says nothing about any one of them.
        widths = np.median(
            self._averager @ np.abs(Z - self._members @ (self._averager @ Z)), axis=1
        )
        self._volumes = self._members @ np.maximum(widths, 1e-9) if p >= 10 else np.ones(n)

    def _gains(self, selected: Sequence[int], columns: slice) -> Floats:
        Z, (n, n_classes) = self._Z[:, columns], self._members.shape
        freedom = n - len(selected) - 1 - n_classes / 2  # Bartlett's correction for few rows
        if n - len(selected) - n_classes < 3:
            return np.full(Z.shape[1], -np.inf)
        # The columns of one orthonormal basis span first the smaller model, then the larger.
        given = np.column_stack([self._Z[:, list(selected)], np.ones(n), self._members[:, 1:]])
        basis = np.linalg.qr(given)[0]
        fitted = basis.T @ Z
        residuals = Z - basis @ fitted
        within = np.einsum("ij,ij->j", residuals, residuals)
        between = (fitted[len(selected) + 1 :] ** 2).sum(axis=0)
        if self._groups is not None:
            contrasts = basis[:, len(selected) + 1 :].T
            robust = sum((((self._groups * c) @ residuals) ** 2).sum(axis=0) for c in contrasts)
            independent = np.maximum(within, self._floors[columns]) * len(contrasts) / n
            freedom = freedom / np.maximum(robust / independent, 1)
        gains = freedom * np.log1p(between / np.maximum(within, self._floors[columns]))

        sizes = np.abs(residuals, out=residuals) / self._volumes[:, None]
        squares, means = np.einsum("ij,ij->j", sizes, sizes), self._averager @ sizes
        counts = self._members.sum(axis=0)
        total, unexplained = squares - (counts @ means) ** 2 / n, squares - counts @ means**2
        levene = freedom * np.log(
            np.maximum(total, 1e-300) / np.maximum(unexplained, 1e-3 * total + 1e-300)
        )
        gains = np.maximum(gains, SPREAD_SHARE * levene) - self._cost
        return np.where(within + between > self._floors[columns], gains, -np.inf)

    def gain(self, selected: Sequence[int], candidate: int) -> float:
        return float(self._gains(selected, slice(candidate, candidate + 1))[0])

    def gains(self, selected: Sequence[int]) -> Floats:
        return self._gains(selected, slice(None))
