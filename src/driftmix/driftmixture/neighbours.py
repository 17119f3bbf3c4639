"""A vote of the closest recent rows, for concepts that move too fast or bend too much to model."""

import numpy as np

from driftmix.core.arrays import Floats, Singles
from driftmix.core.compiling import row_kernel
from driftmix.core.lanes import WIDTH, ZERO, least, load, spread, store, total
from driftmix.driftmixture.memory import Memory
from driftmix.driftmixture.nearest import distances, smallest

WINDOW = 256
AGEING = 100  # a row this old counts as twice as far, in squared distance
VOTES, PRIOR_VOTE = 2.0, 0.2  # shared among the neighbours, and among the classes
MIN_SHARE = 0.02  # a neighbour with less abstains
SHARE_RATE = 0.02
_STRETCH = (1 + np.arange(WINDOW, -WIDTH, -1) / AGEING).astype(np.float32)


@row_kernel
def vote(
    memory: Memory, stored: int, point: Singles, variance: float, work: Singles, out: Floats
) -> None:
    """Write class probabilities to `out`. A neighbour's vote falls steeply with its distance."""
    n, floor = min(stored, WINDOW), 0.01 * variance  # so that age also orders identical rows
    distances(memory.placed, stored - n, n, point, work)
    for i in range(0, n, WIDTH):
        store(work, i, (load(work, i) + floor) * load(_STRETCH, WINDOW - n + i))
    closest, masses = work[smallest(work, n)], spread(ZERO)
    for i in range(0, n, WIDTH):
        nearness = closest / load(work, i)
        nearness = nearness * nearness + 1e-15  # no weight is subnormal, which would be slow
        store(work, i, nearness * nearness)
        masses += nearness * nearness
    mass, votes = total(masses), PRIOR_VOTE
    for c in range(len(out)):
        out[c] = PRIOR_VOTE / len(out)
    for first in range(0, n, WIDTH):
        for i in range(first, first + WIDTH * (least(MIN_SHARE * mass - load(work, first)) < 0)):
            own = VOTES * work[i] / mass * (work[i] > MIN_SHARE * mass)
            out[memory.labels[stored - n + min(i, n - 1)]] += own
            votes += own
    for c in range(len(out)):
        out[c] /= votes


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
