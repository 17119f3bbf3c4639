"""Putting variables on a common scale, with logarithms for the skewed ones."""

from dataclasses import dataclass

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints

LOG_MARGIN = 0.03  # the log-likelihood per row by which logarithms must win


def class_means(X: Floats, codes: Ints, weights: Floats) -> Floats:
    members = (codes == np.arange(codes.max() + 1)[:, None]) * weights
    return members @ X / members.sum(axis=1, keepdims=True)


def _within_variance(X: Floats, codes: Ints) -> Floats:
    shifted = X - X[0]
    return ((shifted - class_means(shifted, codes, np.ones(len(X)))[codes]) ** 2).mean(axis=0)


@dataclass(frozen=True)
class Scaling:
    logged: Bools
    shifts: Floats  # added before the logarithm, for variables with zeros
    floors: Floats  # below it the logarithm goes on as a straight line, so any value is allowed
    centres: Floats
    scales: Floats

    @classmethod
    def fit(cls, X: Floats, codes: Ints) -> "Scaling":
        """Take logarithms of a non-negative variable if its classes are clearly more normal so."""
        lowest = X.min(axis=0)
        values = X.copy()
        shifts = np.zeros(X.shape[1])
        positive = np.flatnonzero((lowest >= 0) & (X.max(axis=0) > lowest))
        sparse = positive[lowest[positive] == 0]
        ordered = np.sort(X[:, sparse], axis=0)  # the shift is the first decile of the rest
        zeros = (ordered == 0).sum(axis=0)
        shifts[sparse] = ordered[zeros + (len(X) - zeros) // 10, np.arange(len(sparse))]
        logs = np.log(X[:, positive] + shifts[positive])
        variances = _within_variance(X, codes)
        log_variances = _within_variance(logs, codes)
        # The ratio of the two normal likelihoods, with the logarithm's Jacobian.
        wins = log_variances * np.exp(2 * (logs.mean(axis=0) + LOG_MARGIN)) < variances[positive]
        values[:, positive[wins]], variances[positive[wins]] = logs[:, wins], log_variances[wins]
        scales = np.sqrt(np.maximum(variances, 1e-6 * (values - values[0]).var(axis=0)))
        logged = np.isin(np.arange(X.shape[1]), positive[wins])
        centres = np.median(values, axis=0)
        scales = np.where(scales > 0, scales, np.inf)
        return cls(logged, shifts, lowest + shifts, centres, scales)

    def of(self, columns: Ints) -> "Scaling":
        return Scaling(*(part[columns] for part in vars(self).values()))

    def apply(self, X: Floats) -> Floats:
        values = X.copy()
        floors = self.floors[self.logged]
        shifted = X[:, self.logged] + self.shifts[self.logged]
        above = np.maximum(shifted, floors)
        values[:, self.logged] = np.log(above) + (shifted - above) / floors
        return ((values - self.centres) / self.scales).clip(-1e12, 1e12)
