"""Mending gaps and bad cells from the rest of their row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.selection.headlong.bulk import VALUE_MARGIN, bulk, order_statistics, outside, widened
from driftmix.selection.headlong.precision import Precision, left_out_errors
from driftmix.selection.headlong.ridge import principal_axes

ERROR_MARGIN = 8.0  # standard deviations beyond every class's errors, from which a cell is suspect
SURPRISE = 3.0  # a suspect cell is bad if its error stays this far beyond that bulk
SKEWED = 5.0  # a variable that reaches this much further up than down is mended in logarithms
RIDGES = 10.0 ** np.arange(1, -9, -1)
ROUNDS, PASSES = 10, 5  # of fitting and mending; of looking for more bad cells in one row
SAMPLE = 64  # the rows and columns that choose the ridge
DRAWS = 8  # of a row's gaps, over which a prediction is averaged


class Mended(NamedTuple):
    rows: Floats
    bad: Bools
    doubts: Floats  # the standard deviation of each gap's value, in the mender's units


def _unskewed(X: Floats, knees: Floats, function: np.ufunc = np.arcsinh) -> Floats:
    """Logarithms above the knee and a straight line below it. `np.sinh` gives the way back."""
    values, bent = X.copy(), knees > 0
    values[:, bent] = knees[bent] * function(X[:, bent] / knees[bent])
    return values


@dataclass(frozen=True)
class Mender:
    """Scaled rows are taken as normal with covariance S + λI, whatever their class.

    A gap gets its mean given the row's other cells. A bad cell may be a true extreme, so it is only
    pulled in to the largest error that is usual in some class.
    """

    knees: Floats  # of the skewed variables, and otherwise 0
    centres: Floats
    scales: Floats
    bounds: Floats  # 2 × variable: a scaled value beyond these is suspect
    reach: Floats  # 2 × variable: the ends of the classes' errors
    errors: Floats  # their robust standard deviation
    axes: Floats  # the eigenvectors of S, one a row
    spectrum: Floats
    ridge: float

    @classmethod
    def fit(cls, X: Floats, codes: Ints) -> tuple["Mender", Mended]:
        """The model, and the training rows as it mends them."""
        (n, p), (low, middle, high) = X.shape, order_statistics(X, 0.05)
        skewed = (low >= 0) & (middle > low) & (high - middle > SKEWED * (middle - low))
        values = _unskewed(X, knees := np.where(skewed, np.maximum(low, middle / 20), 0))
        middle, ends, spreads = bulk(values, codes)
        spreads[spreads == 0] = np.inf  # in a column of mostly one value, none is suspect
        filled = np.where(outside(values, widened(ends, VALUE_MARGIN * spreads)), np.nan, values)
        filled = np.where(np.isnan(filled), middle, filled)
        scales = np.where(np.isfinite(spreads[0]), spreads.mean(axis=0), filled.std(axis=0))
        scales, best = np.where(scales > 0, scales, 1), np.inf
        for _ in range(ROUNDS):  # better mends allow a smaller ridge, and that gives better mends
            varies = np.ptp(filled, axis=0) > 0  # rounding must not make a constant column vary
            Z = (filled - (centres := np.where(varies, filled.mean(axis=0), filled[0]))) / scales
            spectrum, axes = principal_axes(Z / np.sqrt(n))
            axes *= varies
            some, step = Z[:: n // SAMPLE + 1], p // SAMPLE + 1
            misses = [
                np.abs(left_out_errors(some, n, spectrum, axes, r, step)).mean() for r in RIDGES
            ]
            ridge = float(RIDGES[np.argmin(misses)])
            left_out = left_out_errors(Z, n, spectrum, axes, ridge)
            _, reach, errors = bulk(left_out, codes)
            errors = np.where(np.isfinite(spreads[0]), errors.mean(axis=0).clip(1e-9), np.inf)
            # The better the other cells predict a cell, the less its own value has to stand out.
            margins = VALUE_MARGIN * min(0.2 + 3 * min(misses), 1) * spreads
            bounds = (widened(ends, margins) - centres) / scales
            model = cls(knees, centres, scales, bounds, reach, errors, axes, spectrum, ridge)
            if min(misses) > 0.8 * best:
                break
            changed = filled != values
            mended, best = model._mend(X, Z, changed | model._unusual(left_out)), min(misses)
            if not (changed | mended.bad).any():
                break
            filled = _unskewed(mended.rows, knees)
        return model, mended

    def _unusual(self, errors: Floats) -> Bools:
        return outside(errors, widened(self.reach, ERROR_MARGIN * self.errors))

    def _scaled(self, X: Floats) -> Floats:
        return (_unskewed(X, self.knees) - self.centres) / self.scales

    def _unscaled(self, Z: Floats) -> Floats:
        return _unskewed(self.centres + self.scales * Z, self.knees, np.sinh)

    def mend(self, X: Floats) -> Mended:
        Z, factors = np.nan_to_num(self._scaled(X)), self.spectrum / (self.spectrum + self.ridge)
        errors = (Z - Z @ self.axes.T * factors @ self.axes) / (1 - factors @ self.axes**2)
        return self._mend(X, None, self._unusual(errors))

    def _mend(self, X: Floats, fitted: Floats | None, notable: Bools) -> Mended:
        """Training rows come with the rows as they were `fitted`, so that each is left out of S."""
        Z, gaps, doubts = self._scaled(X), np.isnan(X), np.zeros(X.shape)
        bad = outside(Z, self.bounds)
        # The precision matrix is ∝ I − Bᵀ diag(factors) B. One more axis leaves out a training row.
        basis = np.vstack([self.axes, np.zeros(X.shape[1])])
        factors = np.append(self.spectrum / (self.spectrum + self.ridge), 0)
        diagonal = 1 - np.einsum("a,aj,aj->j", factors, basis, basis)
        for i in np.flatnonzero((gaps | bad | notable).any(axis=1)):
            if fitted is not None:  # by the Sherman–Morrison formula
                basis[-1] = (self.axes @ fitted[i] / (self.spectrum + self.ridge)) @ self.axes
                factors[-1] = -self.ridge / max(len(X) - 1 - basis[-1] @ fitted[i], 1e-300)
            precision = Precision(basis, factors, diagonal - factors[-1] * basis[-1] ** 2)
            Z[i], bad[i], doubts[i] = self._mend_row(Z[i], bad[i], precision)
        return Mended(np.where(gaps | bad, self._unscaled(Z), X), bad, doubts)

    def _mend_row(
        self, z: Floats, suspect: Bools, precision: Precision
    ) -> tuple[Floats, Bools, Floats]:
        gaps, judged = np.isnan(z), np.isfinite(self.errors)
        limits = widened(self.reach, SURPRISE * self.errors)
        if suspect.any():  # far values that bear each other out are no bad cells
            suspect = suspect & outside(precision.errors(precision.conditional(z, gaps)[0]), limits)
        for remaining in reversed(range(PASSES)):
            guess, widening = precision.conditional(z, unknown := gaps | suspect)
            errors = np.where(unknown, 0, precision.errors(guess))
            sizes = np.abs(errors) / self.errors
            # If the row's other cells are as hard to predict, the row is bad and not the cell.
            others = sizes[judged & ~unknown]
            usual = max(np.median(others) / 0.6745, 1.0) if len(others) else np.inf
            # A spike spoils the other cells' predictions, so the largest errors go first.
            more = self._unusual(errors / usual) & (sizes > sizes.max() / 2)
            if not (remaining and more.any()):
                break
            suspect = suspect | more
        bad = suspect & outside((z - guess) / (widening * usual), limits)
        if (bad != suspect).any():
            guess, widening = precision.conditional(z, gaps | bad)
        nearest = guess + (z - guess).clip(*(widening * self.reach))
        doubts = np.where(gaps, widening * np.sqrt(self.ridge / precision.diagonal), 0)
        return (
            np.where(bad, nearest, guess),
            bad,
            np.minimum(doubts, widening * np.ptp(self.reach, axis=0)),
        )

    def draws(self, mended: Mended) -> list[Floats]:
        """The rows with their gaps at evenly spread quantiles, in a fixed order for each column."""
        quantiles = np.tile(ndtri((np.arange(DRAWS // 2) + 0.5) / DRAWS), (len(self.scales), 1))
        rng = np.random.default_rng(0)
        half = (rng.permuted(quantiles, axis=1) * rng.choice([-1, 1], quantiles.shape)).T
        Z = self._scaled(mended.rows)
        return [self._unscaled(Z + offsets * mended.doubts) for offsets in [*half, *-half]]


def mend_with(mender: Mender | None, X: Floats) -> Mended:
    """A model that version 1 stored has no mender, and leaves the rows as they are."""
    return (
        mender.mend(X) if mender else Mended(X.copy(), np.zeros(X.shape, bool), np.zeros(X.shape))
    )


def over_gaps(mender: Mender | None, X: Floats, proba: Callable[[Floats], Floats]) -> Floats:
    """`proba` of the mended rows, averaged over the values that their gaps could have."""
    mended = mend_with(mender, X)
    result, doubtful = proba(mended.rows), mended.doubts.any(axis=1)
    if mender and doubtful.any():
        draws = mender.draws(Mended._make(part[doubtful] for part in mended))
        result[doubtful] = np.mean([proba(rows) for rows in draws], axis=0)
    return result
