"""Which training rows to point out: those that lie apart, and those whose label seems wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.headlong.kernel_ridge import choose_landmarks
from driftmix.headlong.screening import Flags, good_rows
from driftmix.selection.ridge import RidgeModel, squared_distances
from driftmix.selection.typicality import FENCE, Typicality

NEIGHBOUR = 3  # the distance to this nearest row counts, so that a pair cannot hide
COMPANY = 6  # the nearest rows that must vouch for a very far one
MIN_RATIO, SPREADS = 3.0, 2.0  # of squared distances; in robust standard deviations of their log
MANY = 0.05  # of the rows
RARE = 0.4  # of the mean class's size: a slip names a smaller class less often
NOISE_RATES, SHARPNESSES = [0.02, 0.04, 0.07, 0.1, 0.15, 0.2], [1, 1.4, 2, 3, 5]


def _log_nearest(distances: Floats, rank: int = NEIGHBOUR) -> Floats:
    k = max(min(rank, distances.shape[1] - 1) - 1, 0)
    return np.log(np.partition(distances, k, axis=1)[:, k].clip(1e-12, 1e300))


@dataclass(frozen=True)
class Isolation:
    """A row far from its class's centre may only follow the class's shape. A bad one lies apart."""

    landmarks: Floats  # whitened rows
    limits: Floats  # of the log squared distance, for each class

    @classmethod
    def fit(
        cls, whitened: Floats, codes: Ints, rows: Ints, flagged: Bools, groups: Ints | None
    ) -> tuple["Isolation", Ints, Floats]:
        """The model, its landmarks among `rows`, and each row's squared distances to them."""
        parts = rows[~flagged[rows]], rows[flagged[rows]]  # or a small cluster could be passed over
        chosen = np.concatenate([part[choose_landmarks(codes[part])] for part in parts])
        distances = squared_distances(whitened, whitened[chosen])
        samples = np.arange(len(codes)) if groups is None else groups
        distances[samples[:, None] == samples[chosen]] = np.inf
        nearest = _log_nearest(distances)
        limits = []
        for g in range(codes.max() + 1):
            own = nearest[codes == g] if (codes == g).sum() >= 10 else nearest
            low, middle = np.quantile(own, [0.16, 0.5])
            limits.append(middle + max(np.log(MIN_RATIO), SPREADS * (middle - low)))
        return cls(whitened[chosen], np.array(limits)), chosen, distances

    def apart(self, whitened: Floats, codes: Ints) -> Bools:
        return _log_nearest(squared_distances(whitened, self.landmarks)) > self.limits[codes]


def stray_rows(
    Z: Floats, codes: Ints, groups: Ints | None, flags: Flags, bad: Floats, gross: Bools
) -> tuple[Floats, Floats]:
    """Each row's probability of not belonging to its class, and of belonging to none."""
    good = good_rows(bad, codes)
    flagged = bad > 0.5
    ridge = RidgeModel.fit(Z[good], codes[good])
    isolation, chosen, distances = Isolation.fit(
        ridge.whiten(Z), codes, np.arange(len(Z)), flagged, groups
    )
    nearest = _log_nearest(distances)
    nearest[gross] = _log_nearest(distances[gross], COMPANY)
    apart = nearest > isolation.limits[codes]
    # Flagged rows that huddle together are a class's shape only if they share their class.
    company = chosen[np.argsort(distances[flagged], axis=1)[:, :COMPANY]]
    strangers = flagged[company] & (codes[company] != codes[flagged, None])
    apart[flagged] |= strangers.any(axis=1) & flagged[company[:, :NEIGHBOUR]].all(axis=1)
    (to_classes,) = ridge.distances(Z, [ridge.shrinkage])
    homeless = flags.bad(flags.log_distances(to_classes.min(axis=1)), to_classes.argmin(axis=1))
    return bad * apart, bad * apart * (homeless > 0.5)


def without_tails(bad: Floats, X: Floats, codes: Ints, groups: Ints | None) -> Floats:
    """Many flagged rows are the classes' long tails if they have company and adjoin the others."""
    flagged = bad > 0.5
    if flagged.mean() < MANY:
        return bad
    remote = Typicality.of(X, codes, groups).of_training_rows(X) > FENCE
    if remote[flagged].mean() > 0.25:
        return bad
    others = Typicality.of(
        X[~flagged], codes[~flagged], None if groups is None else groups[~flagged]
    )
    adjoining = others.remoteness(X[flagged]) < FENCE
    return bad * remote if adjoining.mean() > 0.25 else bad


def wrong_label_proba(held_out: Floats, truth: Ints) -> Floats:
    """Each label's probability of being wrong, from its row's held-out log odds.

    Wrong labels flatten those odds. So a share of labels is taken to be drawn at random, and the
    odds of the others to be sharper; the likeliest pair of those two values is used.
    """
    n_classes = held_out.shape[1]
    fits = []
    sizes = np.bincount(truth)[truth] * n_classes / max(len(truth), 1)
    drawn = np.minimum(sizes / RARE, 1) / (n_classes - 1)
    for sharpness in SHARPNESSES:
        chance = softmax(sharpness * held_out, axis=1)[np.arange(len(truth)), truth]
        for rate in NOISE_RATES:
            wrong = rate * (1 - chance) * drawn
            total = (1 - rate) * chance + wrong
            fits.append((np.log(total).sum() - 5 * rate, wrong / total))  # low rates are likelier
    return max(fits, key=lambda fit: fit[0])[1]
