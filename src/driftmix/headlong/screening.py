"""Finding the contaminated rows from all variables at once: the flag that the variables share."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.selection.ridge import RidgeModel
from driftmix.selection.scaling import Scaling
from driftmix.selection.splits import Split

MIN_ETA = 5.0  # milder tails belong to the good rows
MIN_VOLUME_RATIO = 3.0  # classes whose squared distances differ less share one level


def _class_volumes(log_distances: Floats, codes: Ints) -> Floats:
    """How much further out each class's good rows lie, so that a wide class is not called bad."""
    sizes = np.bincount(codes)
    levels = np.array([np.quantile(log_distances[codes == g], 0.3) for g in range(len(sizes))])
    known = sizes >= 10
    if not known.any() or np.ptp(levels[known]) < np.log(MIN_VOLUME_RATIO):
        return np.zeros(len(sizes))
    return np.where(known, levels - np.median(levels[known]), 0)


@dataclass(frozen=True)
class Flags:
    """A row's log squared distance is normal, and higher by log η_g if the row is bad."""

    floor: float  # of the distances, so that rows at a class's centre stretch nothing
    centre: float
    volumes: Floats  # each class's offset from the centre
    spread: float
    alpha: Floats
    log_eta: Floats

    @classmethod
    def fit(cls, distances: Floats, codes: Ints) -> "Flags":
        """EM from the lower half of the rows. Each class borrows a little from the others."""
        floor = 0.05 * float(np.median(distances)) + 1e-12
        log_distances = np.log(np.maximum(distances, floor))
        volumes = _class_volumes(log_distances, codes)
        levelled = log_distances - volumes[codes]
        low, centre = np.quantile(levelled, [0.16, 0.5])
        sizes = np.bincount(codes)
        flags = cls(
            floor,
            centre,
            volumes,
            max(centre - low, 0.05),
            np.full(len(sizes), 0.9),
            np.full(len(sizes), np.log(2 * MIN_ETA)),
        )
        for _ in range(10):
            bad = flags.bad(log_distances, codes)
            excess = levelled - flags.centre
            counts = np.bincount(codes, bad)
            totals = np.bincount(codes, bad * excess)
            log_eta = (totals + totals.sum() / (counts.sum() + 1e-9)) / (counts + 1)
            alpha = 1 - (counts + 10 * bad.mean()) / (sizes + 10)
            centre = np.average(levelled, weights=1 - bad + 1e-9)
            spread = np.sqrt(np.average((levelled - centre) ** 2, weights=1 - bad + 1e-9))
            flags = cls(
                floor,
                centre,
                volumes,
                max(spread, 0.05),
                alpha.clip(0.5, 0.999),
                log_eta.clip(np.log(MIN_ETA), 25),
            )
        return flags

    def log_distances(self, distances: Floats) -> Floats:
        return np.log(np.maximum(distances, self.floor))

    def excess(self, log_distances: Floats) -> Floats:
        """Over a good row's level, row × class."""
        return log_distances[:, None] - self.centre - self.volumes

    def log_odds(self, log_distances: Floats) -> Floats:
        """Of being bad, row × class."""
        excess = self.excess(log_distances)
        evidence = self.log_eta * (excess - self.log_eta / 2) / self.spread**2
        return evidence + np.log((1 - self.alpha) / self.alpha)

    def bad(self, log_distances: Floats, codes: Ints) -> Floats:
        return expit(self.log_odds(log_distances)[np.arange(len(codes)), codes])


def good_rows(bad: Floats, codes: Ints) -> Bools:
    """The rows that are probably good, and always the better half of each class."""
    medians = np.array([np.median(bad[codes == g]) for g in range(codes.max() + 1)])
    return (bad < 0.5) | (bad <= medians[codes])


def screen(X: Floats, codes: Ints) -> tuple[Scaling, Flags, Floats]:
    """The scaling, the flags' model, and each row's log squared distance from its class.

    A first guess ignores the correlations. The scaling and the covariance of the rows that pass
    then give the real distances, each from a fit without its own row.
    """
    medians = np.array([np.median(X[codes == g], axis=0) for g in range(codes.max() + 1)])
    offsets = np.abs(X - medians[codes])
    scales = offsets.mean(axis=0)
    distances = ((offsets / np.where(scales > 0, scales, np.inf)) ** 2).sum(axis=1)
    flags = Flags.fit(distances, codes)
    fitted_to = None
    for _ in range(3):
        good = good_rows(flags.bad(flags.log_distances(distances), codes), codes)
        if fitted_to is not None and np.array_equal(good, fitted_to):
            break
        scaling = Scaling.fit(X[good], codes[good])
        fitted_to = good
        Z = scaling.apply(X)
        ridge = RidgeModel.fit(Z[good], codes[good])
        distances = ridge.distances(Z, [ridge.shrinkage])[0][np.arange(len(Z)), codes]
        distances[good] = ridge.left_out(distances[good], codes[good])
        flags = Flags.fit(distances, codes)
    return scaling, flags, flags.log_distances(distances)


def held_out_flags(Z: Floats, codes: Ints, folds: list[Split]) -> Flags:
    """The flags' model for each split's test rows, measured by a fit to its training rows."""
    distances = np.full(len(Z), np.nan)
    for train, test in folds:
        ridge = RidgeModel.fit(Z[train], codes[train])
        distances[test] = ridge.distances(Z[test], [ridge.shrinkage])[0].min(axis=1)
    return Flags.fit(np.where(np.isnan(distances), np.nanmedian(distances), distances), codes)
