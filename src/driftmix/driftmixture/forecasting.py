"""Asking the experts about a row whose latest label is old, and weighing them for the pool."""

import numpy as np

import driftmix.driftmixture.index as index
from driftmix.core.arrays import Floats
from driftmix.core.compiling import row_kernel
from driftmix.driftmixture.pool import (
    DISTRUST,
    EVEN_RUNS,
    FIRST_WEIGHTS,
    FRESH_ROWS,
    OPEN_MIND,
    count_shares,
    normalise,
    overlap,
    persistence,
    pool_step,
)
from driftmix.driftmixture.refitting import FLEETING_REPLAY
from driftmix.driftmixture.scratch import Scratch
from driftmix.driftmixture.state import (
    FLEETING,
    LASTING,
    MIXTURE,
    NEIGHBOURS,
    TREES,
    State,
)


@row_kernel
def _ask_long_memory(state: State, scratch: Scratch, in_runs: float, members: Floats) -> None:
    """The mixture with the classes in their usual shares, and a vote that favours no recent row."""
    work = scratch.pool
    weights = scratch.episode_weights
    for episode in range(len(weights)):
        weights[episode] += in_runs * (1 - weights[episode])
    n = state.progress[0]["remembered"]
    index.vote(state.search, state.history, n, weights, 0.0, scratch.search, members[NEIGHBOURS])
    for c in range(members.shape[1]):
        members[NEIGHBOURS, c] **= 2  # a mean of many leaves is too flat
        members[MIXTURE, c] = scratch.votes[MIXTURE, c] * work.usual[c] / work.favoured[c]


@row_kernel
def _weigh_members(state: State, scratch: Scratch, in_runs: float, delay: float) -> None:
    now = state.progress[0]
    weights = scratch.pool.weights
    usual = scratch.pool.usual[: now["classes"]]
    latest = scratch.pool.latest[: now["classes"]]
    labels = state.memory.labels[: now["stored"]]
    for e in range(len(FIRST_WEIGHTS)):
        merit = max(state.stack.weights[e], 0.0) + OPEN_MIND
        weights[e] = state.stack.present[e] * FIRST_WEIGHTS[e] * merit
    weights[-1] = FRESH_ROWS / delay
    concept = overlap(labels[now["concept"] :], usual, latest) ** (DISTRUST * in_runs)
    weights[LASTING] *= concept
    weights[TREES] *= concept
    weights[FLEETING] *= overlap(labels[-FLEETING_REPLAY:], usual, latest) ** (DISTRUST * in_runs)


@row_kernel
def forecast_late(state: State, scratch: Scratch, delay: float, truth: int, out: Floats) -> None:
    """Replace the stack's forecast in `out` by the pool's. The pool learns `truth`, if it is given.

    The shares that balanced class weights should divide by are left in the pool's `usual`.
    """
    now = state.progress[0]
    work = scratch.pool
    n_classes = len(out)
    members = work.members[:, :n_classes]
    usual = work.usual[:n_classes]
    count_shares(state.mixture, scratch.episode_weights, usual, work.favoured[:n_classes])
    kappa = persistence(state.memory.labels[: now["stored"]], usual)
    for c in range(n_classes):
        members[-1, c] = out[c]
    _ask_long_memory(state, scratch, kappa**2, members)
    _weigh_members(state, scratch, kappa**2, delay)
    scratch.asked[0] = np.nan  # the look-up has been overwritten

    # A few runs say little about the classes' shares, which then move towards even ones.
    n_runs = max(min(now["remembered"], state.options.capacity) * (1 - kappa) / (1 + kappa), 1.0)
    for c in range(n_classes):
        factor = 1 + EVEN_RUNS * kappa**2 / (n_runs * usual[c])
        usual[c] *= factor
        for e in range(len(FIRST_WEIGHTS)):
            members[e, c] = (members[e, c] + 1e-12) * factor
    normalise(usual)
    for e in range(len(FIRST_WEIGHTS)):
        normalise(members[e])
    pool_step(state.pool, work, truth if truth < n_classes else -1, out)

    if delay < np.inf:  # the row may be in the first run of a class whose labels are still to come
        unseen = min(state.pool.novelty[0] * min(delay + 1, 1 / (1 - kappa + 1e-3)), 0.9)
        for c in range(n_classes):
            out[c] += unseen * (1 / n_classes - out[c])
