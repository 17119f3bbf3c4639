"""Mending gaps and bad cells from the rest of their row."""

from dataclasses import dataclass

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.selection.headlong.ridge import principal_axes

MARGIN = 4.0  # standard deviations beyond the bulk of every class, for a cell to be suspect
SURPRISE = 4.5  # a suspect cell is bad if it is this many times as far from its mend as is usual
RIDGES = 10.0 ** np.arange(1, -9, -1)
ROUNDS, SAMPLE = 10, 64  # of mending the training rows; the rows and columns that choose the ridge


def _order_statistics(X: Floats, share: float) -> tuple[Floats, Floats, Floats]:
    """Each column's median, and its ends once that share, or one value, has been cut off each."""
    ordered, n = np.sort(X, axis=0), np.isfinite(X).sum(axis=0)  # gaps sort last
    cut = np.where(n > 3, np.ceil(share * n), 0).astype(int)
    low, middle, high = np.take_along_axis(ordered, np.array([cut, n // 2, n - 1 - cut]), axis=0)
    return low, middle, high


def _left_out_errors(Z: Floats, spectrum: Floats, axes: Floats) -> Floats:
    """For each ridge, the mean error in predicting a cell from a fit without its row."""
    (n, p), errors = Z.shape, []
    scores, loadings = Z[:: n // SAMPLE + 1] @ axes.T, axes[:, :: p // SAMPLE + 1]
    for ridge in RIDGES:
        # The row lies in the span of the axes. `pulls` is the precision matrix times the row.
        pulls = scores / (spectrum + ridge) @ loadings
        rest = np.maximum(n - 1 - scores**2 @ (1 / (spectrum + ridge)), 1e-300)[:, None]
        diagonal = (1 - spectrum / (spectrum + ridge) @ loadings**2) / ridge
        errors.append(np.abs(n * pulls / (rest * diagonal + pulls**2 + 1e-300)).mean())
    return np.array(errors)


@dataclass(frozen=True)
class Mender:
    """Scaled rows are taken as normal with covariance S + λI, whatever their class.

    A cell is mended with its mean given the row's other cells.
    """

    bounds: Floats  # 2 × variable: beyond these, a cell is suspect
    centres: Floats
    scales: Floats
    axes: Floats  # the eigenvectors of S, one a row
    spectrum: Floats
    ridge: float

    @classmethod
    def fit(cls, X: Floats, codes: Ints) -> tuple["Mender", Floats, Bools]:
        """The model, the mended rows, and their bad cells."""
        low, centres, high = np.nan_to_num(_order_statistics(X, 0.05))
        below, above = (centres - low) / 1.645, (high - centres) / 1.645
        scales = (below + above) / 2
        bulks = [_order_statistics(X[codes == g], 0.1) for g in range(codes.max() + 1)]
        ends = np.vstack([low, high, *(end for bulk in bulks for end in bulk)])
        steady = np.where(scales > 0, 0, np.inf)  # in a column of mostly one value, none is suspect

        def bounds(margin: float) -> Floats:
            lows = np.nanmin(ends, axis=0) - margin * np.maximum(below, scales) - steady
            highs = np.nanmax(ends, axis=0) + margin * np.maximum(above, scales) + steady
            return np.array([lows, highs])

        lows, highs = bounds(MARGIN)
        filled = np.where((lows <= X) & (highs >= X), X, centres)
        units = np.where(scales > 0, scales, filled.std(axis=0))
        units, bad, best = np.where(units > 0, units, 1), np.zeros(X.shape, bool), np.inf
        for _ in range(ROUNDS):  # better mends allow a smaller ridge, and that gives better mends
            varies = np.ptp(filled, axis=0) > 0  # rounding must not make a constant column vary
            means = np.where(varies, filled.mean(axis=0), filled[0])
            Z = (filled - means) / units
            spectrum, axes = principal_axes(Z / np.sqrt(len(Z)))
            axes *= varies
            errors = _left_out_errors(Z, spectrum, axes)
            # The better the other cells predict a cell, the less its own value has to stand out.
            margin = MARGIN * min(0.2 + 3 * errors.min(), 1)
            ridge = float(RIDGES[errors.argmin()])
            model = cls(bounds(margin), means, units, axes, spectrum, ridge)
            if errors.min() > 0.8 * best:
                break
            (mended, bad), best = model.mend(X, own=filled), errors.min()
            if np.array_equal(mended, filled):
                break
            filled = mended
        return model, filled, bad

    def mend(self, X: Floats, own: Floats | None = None) -> tuple[Floats, Bools]:
        """The rows with their gaps and bad cells mended, and the bad cells.

        For the training rows, `own` holds them as they were fitted. Each is then left out of S.
        """
        gaps, mended = np.isnan(X), X.copy()
        suspect = (self.bounds[0] > X) | (self.bounds[1] < X)
        if not (gaps | suspect).any():
            return mended, suspect
        # The precision matrix is ∝ I − Bᵀ diag(factors) B. One more axis leaves out a training row.
        basis = np.vstack([self.axes, np.zeros(X.shape[1])])
        factors = np.append(self.spectrum / (self.spectrum + self.ridge), 0)
        diagonal = 1 - np.einsum("a,aj,aj->j", factors, basis, basis)
        for i in np.flatnonzero((gaps | suspect).any(axis=1)):
            if own is not None:  # by the Sherman–Morrison formula
                row = (own[i] - self.centres) / self.scales
                basis[-1] = (self.axes @ row / (self.spectrum + self.ridge)) @ self.axes
                factors[-1] = -self.ridge / max(len(own) - 1 - basis[-1] @ row, 1e-300)
            z = np.nan_to_num((X[i] - self.centres) / self.scales)
            guess = _conditional(z, gaps[i] | suspect[i], basis, factors)
            if suspect[i].any():
                # If the row's other cells are as hard to predict, the row is bad and not the cell.
                residuals = guess - factors * (basis @ guess) @ basis
                residuals /= diagonal - factors[-1] * basis[-1] ** 2
                others = np.abs(residuals[~(gaps[i] | suspect[i])])
                usual = max(np.median(others) / 0.6745, 1.0) if len(others) else np.inf
                bad = suspect[i] & (np.abs(z - guess) > SURPRISE * usual)
                if (bad != suspect[i]).any():
                    guess = _conditional(z, gaps[i] | bad, basis, factors)
                suspect[i] = bad
            unknown = gaps[i] | suspect[i]
            mended[i, unknown] = (self.centres + self.scales * guess)[unknown]
        return mended, suspect


def mend_with(mender: Mender | None, X: Floats) -> tuple[Floats, Bools]:
    """A model that version 1 stored has no mender, and leaves the rows as they are."""
    return mender.mend(X) if mender else (X.copy(), np.zeros(X.shape, bool))


def _conditional(z: Floats, unknown: Bools, basis: Floats, factors: Floats) -> Floats:
    """`z` with its unknown cells at their mean, given the others."""
    z, part = np.where(unknown, 0, z), basis[:, unknown]
    if 0 < unknown.sum() <= len(basis):
        system = np.eye(unknown.sum()) - part.T * factors @ part
        z[unknown] = np.linalg.solve(system, part.T @ (factors * (basis @ z)))
    elif part.size:  # the same solution, from the smaller system
        system = np.eye(len(basis)) - factors[:, None] * (part @ part.T)
        z[unknown] = part.T @ np.linalg.solve(system, factors * (basis @ z))
    return z
