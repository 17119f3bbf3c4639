"""A vote of the closest recent rows, for concepts that move too fast or bend too much to model."""

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import row_kernel
from driftmix.streams.driftmixture.components import Components

WINDOW = 256
AGEING = 100  # a row this old counts as twice as far, in squared distance
VOTES, PRIOR_VOTE = 2.0, 0.2  # shared among the neighbours, and among the classes
MIN_SHARE = 0.02  # a neighbour with less abstains
SHARE_RATE = 0.02
_STRETCH = 1 + np.arange(WINDOW, 0, -1) / AGEING


@row_kernel
def vote(
    components: Components,
    scaled: Floats,
    labels: Ints,
    stored: int,
    z: Floats,
    distances: Floats,
    out: Floats,
) -> None:
    """Write class probabilities to `out`. A neighbour's vote falls steeply with its distance."""
    n = min(stored, WINDOW)
    floor = 0.01 * components.variance[0]  # so that age also orders identical rows
    for i in range(n):
        distances[i] = floor
    for a, j in enumerate(components.variables):
        column, value, weight = scaled[j, stored - n : stored], z[j], components.weights[a] ** 2
        for i in range(n):
            distances[i] += weight * (column[i] - value) ** 2
    stretch, mass = _STRETCH[WINDOW - n :], 0.0
    for i in range(n):
        distances[i] = 1 / (distances[i] * stretch[i]) ** 4
        mass += distances[i]
    total = PRIOR_VOTE
    for c in range(len(out)):
        out[c] = PRIOR_VOTE / len(out)
    recent = labels[stored - n : stored]
    for i in range(n):
        if distances[i] > MIN_SHARE * mass:
            out[recent[i]] += VOTES * distances[i] / mass
            total += VOTES * distances[i] / mass
    for c in range(len(out)):
        out[c] /= total


@row_kernel
def blend_votes(old_share: Floats, old: Floats, recent: Floats, stale: float, label: int) -> None:
    """Mix the long memory's vote into `recent`, in a share that online EM learns from `label`.

    The `stale` part of the recent vote goes to the long memory too.
    """
    share = old_share[0]
    if label >= 0:
        credit = share * old[label] / (share * old[label] + (1 - share) * recent[label])
        old_share[0] = min(max(share + SHARE_RATE * (credit - share), 0.2), 0.9)
    for c in range(len(recent)):
        recent[c] += (share + stale * (1 - share)) * (old[c] - recent[c])
