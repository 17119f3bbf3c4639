"""Which training rows to point out: those that lie apart, and those whose label seems wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.selection.headlong.kernel_ridge import choose_landmarks, squared_distances
from driftmix.selection.headlong.ridge import RidgeModel

NEIGHBOUR = 3  # the distance to this nearest row counts, so that a pair cannot hide
MIN_RATIO, SPREADS = 3.0, 2.0  # of squared distances; in robust standard deviations of their log
NOISE_RATES, SHARPNESSES = [0.02, 0.04, 0.07, 0.1, 0.15, 0.2], [1, 1.4, 2, 3, 5]


@dataclass(frozen=True)
class Isolation:
    """A row far from its class's centre may only follow the class's shape. A bad one lies apart."""

    landmarks: Floats
    limits: Floats  # of the log squared distance, for each class

    @classmethod
    def fit(
        cls, ridge: RidgeModel, Z: Floats, codes: Ints, good: Bools
    ) -> tuple["Isolation", Bools]:
        """The model, and whether each training row lies apart."""
        Z = ridge.whiten(Z, ridge.shrinkage)
        rows = np.flatnonzero(good)[choose_landmarks(codes[good])]
        distances = squared_distances(Z, Z[rows])
        distances[rows, np.arange(len(rows))] = np.inf
        nearest, limits = _log_nearest(distances), []
        for g in range(codes.max() + 1):
            own = nearest[codes == g] if (codes == g).sum() >= 10 else nearest
            low, middle = np.quantile(own, [0.16, 0.5])
            limits.append(middle + max(np.log(MIN_RATIO), SPREADS * (middle - low)))
        return cls(Z[rows], np.array(limits)), nearest > np.array(limits)[codes]

    def apart(self, ridge: RidgeModel, Z: Floats, codes: Ints) -> Bools:
        Z = ridge.whiten(Z, ridge.shrinkage)
        return _log_nearest(squared_distances(Z, self.landmarks)) > self.limits[codes]


def _log_nearest(distances: Floats) -> Floats:
    k = max(min(NEIGHBOUR, distances.shape[1] - 1) - 1, 0)
    return np.log(np.partition(distances, k, axis=1)[:, k].clip(1e-12, 1e300))


def wrong_label_proba(held_out: Floats, truth: Ints) -> Floats:
    """Each label's probability of being wrong, from its row's held-out log odds.

    Wrong labels flatten those odds. So a share of labels is taken to be drawn at random, and the
    odds of the others to be sharper; the likeliest pair of those two values is used.
    """
    others, fits = held_out.shape[1] - 1, []
    for sharpness in SHARPNESSES:
        chance = softmax(sharpness * held_out, axis=1)[np.arange(len(truth)), truth]
        for rate in NOISE_RATES:
            wrong = rate * (1 - chance) / others
            total = (1 - rate) * chance + wrong
            fits.append((np.log(total).sum() - 5 * rate, wrong / total))  # low rates are likelier
    return max(fits, key=lambda fit: fit[0])[1]
