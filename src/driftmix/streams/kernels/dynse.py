"""Dynse's main loop, with A Priori selection or with the fixed pool position."""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import kernel, row_kernel
from driftmix.core.lanes import WIDTH, load, padded, short_loops, store
from driftmix.streams.kernels.hashing import draw, mix
from driftmix.streams.kernels.naive_bayes import Pool, fit_member, member_probabilities
from driftmix.streams.kernels.neighbours import squared_distances, take_nearest
from driftmix.streams.kernels.rows import UNLABELLED
from driftmix.streams.kernels.units import Units

COMPETENCE_MARGIN = 0.1
MIN_DISTANCE = 1e-10

# Positions in `State.counters`.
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


class State(NamedTuple):
    rules: PoolRules
    units: Units
    pool: Pool
    window: Window
    batch: Floats
    batch_labels: Ints
    counters: Ints


def start(rules: PoolRules, units: Units, pool: Pool, window_size: int) -> State:
    _, n_features, n_members = pool.means.shape
    window = Window(
        columns=np.zeros((n_features, padded(window_size))),
        labels=np.zeros(window_size, np.int64),
        support=np.zeros((window_size, n_members)),
    )
    capacity = rules.batch_size + 1
    batch, batch_labels = np.zeros((capacity, n_features)), np.zeros(capacity, np.int64)
    return State(rules, units, pool, window, batch, batch_labels, np.zeros(3, np.int64))


@row_kernel
def _competences(window: Window, n: int, x: Floats, k: int, distances: Floats, out: Floats) -> None:
    """Each member's support for the neighbours' labels, weighted by inverse distance."""
    squared_distances(window.columns, n, x, distances)
    total = 0.0
    for h in range(0, len(out), WIDTH):
        store(out, h, 0.0)
    for _ in range(k):
        i, distance = take_nearest(distances, n)
        weight = 1 / max(math.sqrt(distance), MIN_DISTANCE)  # 0 if no row is left
        total += weight
        for h in range(0, len(out), WIDTH):
            store(out, h, load(out, h) + weight * load(window.support, (i, h)))
    for h in range(0, len(out), WIDTH):
        store(out, h, load(out, h) / total)


@row_kernel
def _draw_competent(competences: Floats, size: int, key: int, candidates: Ints) -> int:
    """One of the members within `COMPETENCE_MARGIN` of the best."""
    best, count = 0.0, 0
    for h in range(size):
        best = max(best, competences[h])
    for h in range(size):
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
        window.support[i, h] = votes[window.labels[i], h]


@kernel
def run(state: State, X: Floats, y: Ints, proba: Floats) -> None:
    """Test, then train."""
    short_loops()
    rules, units, pool, window, batch, batch_labels, counters = state
    window_size, pool_size = len(window.labels), rules.pool_size
    votes, scratch = np.zeros(pool.constants.shape), np.zeros(X.shape[1])
    distances, competences = np.zeros(padded(window_size)), np.zeros(padded(pool_size))
    candidates = np.zeros(pool_size, np.int64)
    for t in range(len(X)):
        x, label, learned = X[t], y[t], counters[LEARNED]
        size = min(counters[MEMBERS], pool_size)

        if size > 0:
            if rules.fixed_position:
                age = min(draw(mix(rules.seed, 0), pool_size), size - 1)
                chosen = (counters[MEMBERS] - size + age) % pool_size
                member_probabilities(pool, chosen, chosen + 1, x, votes)
            else:
                key = mix(rules.seed, learned)
                for value in x[: 0 if units.learned else len(x)]:  # last digits depend on units
                    key = mix(key, np.float64(value + 0.0).view(np.int64))  # −0 hashes as 0
                n = min(learned, window_size)
                _competences(window, n, x, rules.n_neighbors, distances, competences)
                chosen = _draw_competent(competences, size, key, candidates)
                member_probabilities(pool, 0, size, x, votes)
            for c in range(proba.shape[1]):
                proba[t, c] = votes[c, chosen]
        if label == UNLABELLED:
            continue

        slot, n = learned % window_size, counters[BATCHED]
        window.labels[slot] = batch_labels[n] = label
        for a in range(len(x)):
            window.columns[a, slot] = batch[n, a] = x[a]
        counters[LEARNED] += 1
        counters[BATCHED] = n = n + 1
        if rules.fixed_position:  # the authors' program: one-row members first, then m + 1 rows
            full = learned < rules.batch_size or n > rules.batch_size
        else:
            full = n == rules.batch_size
            for h in range(size):
                window.support[slot, h] = votes[label, h]
        if full:
            h = counters[MEMBERS] % pool_size
            fit_member(pool, h, batch[:n], batch_labels[:n], units.learned)
            if not rules.fixed_position:
                _grade_member(pool, h, window, min(learned + 1, window_size), scratch, votes)
            counters[MEMBERS] += 1
            counters[BATCHED] = 0
