"""Dynse's main loop, with A Priori selection or with the fixed pool position."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import kernel, row_kernel
from driftmix.streams.kernels.hashing import draw, mix
from driftmix.streams.kernels.naive_bayes import Pool, fit_member, member_probabilities
from driftmix.streams.kernels.neighbours import squared_distances, take_nearest
from driftmix.streams.kernels.rows import UNLABELLED
from driftmix.streams.kernels.units import Units

COMPETENCE_MARGIN = 0.1
MIN_DISTANCE = 1e-10

# Positions in `DynseState.counters`.
LEARNED = 0
MEMBERS = 1  # ever trained; member k sits in slot k modulo the pool's size
BATCHED = 2


class PoolRules(NamedTuple):
    batch_size: int
    pool_size: int
    n_neighbors: int
    fixed_position: bool
    seed: int


class Window(NamedTuple):
    """The latest rows, in a ring."""

    columns: Floats
    labels: Ints
    support: Floats  # row × member: the member's probability of the row's label


class DynseState(NamedTuple):
    rules: PoolRules
    units: Units
    pool: Pool
    window: Window
    batch: Floats
    batch_labels: Ints
    counters: Ints


def start(rules: PoolRules, units: Units, pool: Pool, window_size: int) -> DynseState:
    n_members, _, n_features = pool.means.shape
    window = Window(
        columns=np.zeros((n_features, window_size)),
        labels=np.zeros(window_size, np.int64),
        support=np.zeros((window_size, n_members)),
    )
    capacity = rules.batch_size + 1
    batch = np.zeros((capacity, n_features))
    batch_labels = np.zeros(capacity, np.int64)
    return DynseState(rules, units, pool, window, batch, batch_labels, np.zeros(3, np.int64))


@row_kernel
def _competences(support: Floats, distances: Floats, k: int, out: Floats) -> None:
    """A Priori: C_h = Σ_i P_h(y_i | x_i) / δ_i ÷ Σ_i 1 / δ_i, over the k nearest rows i."""
    for h in range(len(out)):
        out[h] = 0.0
    total = 0.0
    for _ in range(k):
        i, distance = take_nearest(distances)
        weight = 1 / max(math.sqrt(distance), MIN_DISTANCE)  # 0 if no row is left
        total += weight
        for h in range(len(out)):
            out[h] += weight * support[i, h]
    if total:  # or else every distance overflowed, and the members tie
        for h in range(len(out)):
            out[h] /= total


@row_kernel
def _draw_competent(competences: Floats, key: int, candidates: Ints) -> int:
    """One of the members within `COMPETENCE_MARGIN` of the best."""
    best = 0.0
    for competence in competences:
        best = max(best, competence)
    count = 0
    for h in range(len(competences)):
        candidates[count] = h
        count += competences[h] >= best - COMPETENCE_MARGIN
    return candidates[draw(key, count)]


@row_kernel
def _grade_member(pool: Pool, h: int, window: Window, n: int, x: Floats, votes: Floats) -> None:
    """Store a new member's support for every row of the window. Overwrites the last two."""
    for i in range(n):
        for a in range(len(x)):
            x[a] = window.columns[a, i]
        member_probabilities(pool, h, h + 1, x, votes)
        window.support[i, h] = votes[h, window.labels[i]]


@row_kernel
def _row_key(seed: int, learned: int, x: Floats, units_learned: bool) -> int:
    """The key of a row's draw. In learned units, the row's last digits must not enter it."""
    key = mix(seed, learned)
    if not units_learned:
        for value in x:
            key = mix(key, np.float64(value + 0.0).view(np.int64))  # −0 hashes as 0
    return key


@kernel
def run(state: DynseState, X: Floats, y: Ints, proba: Floats) -> None:
    """Test, then train."""
    rules, units, pool, window, batch, batch_labels, counters = state
    window_size = len(window.labels)
    pool_size = rules.pool_size
    votes = np.zeros(pool.constants.shape)
    scratch = np.zeros(X.shape[1])
    distances = np.zeros(window_size)
    competences = np.zeros(pool_size)
    candidates = np.zeros(pool_size, np.int64)
    for t in range(len(X)):
        x, label = X[t], y[t]
        learned = counters[LEARNED]
        size = min(counters[MEMBERS], pool_size)

        if size > 0:
            if rules.fixed_position:
                age = min(draw(mix(rules.seed, 0), pool_size), size - 1)
                chosen = (counters[MEMBERS] - size + age) % pool_size
                member_probabilities(pool, chosen, chosen + 1, x, votes)
            else:
                squared_distances(window.columns, x, distances[:learned])
                _competences(
                    window.support, distances[:learned], rules.n_neighbors, competences[:size]
                )
                key = _row_key(rules.seed, learned, x, units.learned)
                chosen = _draw_competent(competences[:size], key, candidates)
                member_probabilities(pool, 0, size, x, votes)
            for c in range(proba.shape[1]):
                proba[t, c] = votes[chosen, c]
        if label == UNLABELLED:
            continue

        slot = learned % window_size
        window.labels[slot] = batch_labels[counters[BATCHED]] = label
        for a in range(len(x)):
            window.columns[a, slot] = batch[counters[BATCHED], a] = x[a]
        counters[LEARNED] += 1
        counters[BATCHED] += 1
        n = counters[BATCHED]
        if rules.fixed_position:  # the authors' program: one-row members first, then m + 1 rows
            full = learned < rules.batch_size or n > rules.batch_size
        else:
            full = n == rules.batch_size
            for h in range(size):
                window.support[slot, h] = votes[h, label]
        if full:
            h = counters[MEMBERS] % pool_size  # the oldest member makes way
            fit_member(pool, h, batch[:n], batch_labels[:n], units.learned)
            if not rules.fixed_position:
                _grade_member(pool, h, window, min(learned + 1, window_size), scratch, votes)
            counters[MEMBERS] += 1
            counters[BATCHED] = 0
