"""OGMMF-VRD's main loop."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import inner, kernel, row_kernel
from driftmix.core.lanes import short_loops
from driftmix.streams.kernels.hashing import mix
from driftmix.streams.kernels.mixture import (
    LOG_UNDERFLOW,
    Mixture,
    closest_of_class,
    copy_gaussian,
    create,
    new_scores,
    predict,
    score,
    update,
)
from driftmix.streams.kernels.neighbours import kdn_filter, passes, squared_distances
from driftmix.streams.kernels.rows import CREATED, DRIFT, RETRAINED, UNLABELLED, check_signal
from driftmix.streams.kernels.training import Training, train
from driftmix.streams.kernels.units import Units

# Positions in `State.counters`.
LEARNED = 0
TRAININGS = 1  # model k sits in the pool's slot k modulo its size
COLLECTED = 2  # rows since the drift, or MONITORING
MONITORING = -1
# Positions in a model's `limits`.
LOG_REACH, NEW_VARIANCE = 0, 1


class Pool(NamedTuple):
    """Past models as trained: a `Mixture`'s arrays with one more axis, and their limits."""

    sizes: Ints
    labels: Ints
    masses: Floats
    means: Floats
    factors: Floats
    log_peaks: Floats
    diagonal: Bools
    limits: Floats


class State(NamedTuple):
    training: Training
    radius_divisor: float
    seed: int
    units: Units
    mixture: Mixture
    limits: Floats
    pool: Pool
    columns: Floats  # the latest m + 1 rows, in a ring
    labels: Ints
    counters: Ints
    detector: Floats
    fresh_detector: Floats


@inner
def _member(pool: Pool, k: int) -> Mixture:
    sizes, labels, masses, means, factors, log_peaks, diagonal, _ = pool
    return Mixture(sizes[k], labels[k], masses[k], means[k], factors[k], log_peaks[k], diagonal[k])


@inner
def _latest(state: State, n: int, skip: int) -> tuple[Floats, Ints]:
    """The `n` rows before the last `skip`, in order."""
    rows, labels = np.zeros((n, len(state.columns))), np.zeros(n, np.int64)
    for i in range(n):
        slot = (state.counters[LEARNED] - skip - n + i) % len(state.labels)
        labels[i] = state.labels[slot]
        for a in range(rows.shape[1]):
            rows[i, a] = state.columns[a, slot]
    return rows, labels


@inner
def _add_to_pool(state: State, rows: Floats, labels: Ints, n_classes: int) -> int:
    """Train a model, with its reach θ and its radius ρ. Return its slot."""
    short_loops()
    training, k = state.training, state.counters[TRAININGS] % len(state.pool.sizes)
    model, key = _member(state.pool, k), mix(state.seed, state.counters[TRAININGS])
    n_neighbors, most = training.n_neighbors, training.max_disagreement
    keep = kdn_filter(rows, labels, n_classes, n_neighbors, most, True)
    train(model, rows, labels, keep, n_classes, training, key)
    state.counters[TRAININGS] += 1
    scores, reach, low, high = new_scores(model), np.inf, np.inf, -np.inf
    for i in range(len(rows)):
        if keep[i]:
            score(model, rows[i], scores, -np.inf)
            density = -np.inf
            for value in scores.log_joint[: model.size[0]]:
                density = np.logaddexp(density, value)
            reach = min(reach, density)
            for value in rows[i]:
                low, high = min(low, value), max(high, value)
    state.pool.limits[k, LOG_REACH] = reach
    state.pool.limits[k, NEW_VARIANCE] = ((high - low) / state.radius_divisor) ** 2 + training.ridge
    return k


@inner
def _errors(model: Mixture, rows: Floats, labels: Ints) -> Ints:
    short_loops()
    scores, errors = new_scores(model), np.zeros(len(rows), np.int64)
    for i in range(len(rows)):
        errors[i] = score(model, rows[i], scores, -np.inf) != labels[i]
    return errors


@row_kernel
def _adopt(state: State, k: int) -> None:
    model = _member(state.pool, k)
    state.mixture.size[0] = model.size[0]
    for j in range(model.size[0]):
        copy_gaussian(model, j, state.mixture, j)
    for position in (LOG_REACH, NEW_VARIANCE):
        state.limits[position] = state.pool.limits[k, position]


@inner
def _adopt_best(state: State, rows: Floats, labels: Ints) -> None:
    """Take the pool's most accurate model on these rows; ties go to the oldest.

    Without shrinkage, a model with a Gaussian on no more rows than variables comes last. Its
    covariance is singular but for the ridge, so it knows its own rows by heart; in the authors'
    program it breaks down.
    """
    trained, size = state.counters[TRAININGS], len(state.pool.sizes)
    best, fewest = 0, math.inf
    for number in range(max(trained - size, 0), trained):
        model = _member(state.pool, number % size)
        singular = False
        for j in range(model.size[0]):
            singular |= not state.training.shrink and model.masses[j] < rows.shape[1] + 0.5
        errors = _errors(model, rows, labels).sum() + singular * (len(rows) + 1)
        if errors < fewest:
            best, fewest = number % size, errors
    _adopt(state, best)


@kernel
def run(
    state: State,
    watch: Callable[[Floats, bool], int],
    X: Floats,
    y: Ints,
    proba: Floats,
    events: Ints,
) -> int:
    """Test, then train. Return the number of rows done: fewer than all if the mixture is full."""
    short_loops()
    training, _, _, units, mixture, limits, _, columns, labels, counters, detector, fresh = state
    n_classes, capacity, m = proba.shape[1], len(mixture.labels), len(labels) - 1
    scores, distances = new_scores(mixture), np.zeros(columns.shape[1])
    log_joint = scores.log_joint
    for t in range(len(X)):
        x, label = X[t], y[t]
        wrong = predict(mixture, x, scores, -np.inf, proba[t]) != label
        if label == UNLABELLED:
            continue
        if mixture.size[0] == capacity:
            return t
        slot, first_window = counters[LEARNED] % (m + 1), counters[TRAININGS] == 0
        labels[slot] = label
        for a in range(len(x)):
            columns[a, slot] = x[a]
        counters[LEARNED] += 1

        if not first_window:  # virtual drift: learn every row that the filter passes
            squared_distances(columns, m + 1, x, distances)
            distances[slot] = distances[(slot + 1) % (m + 1)] = np.inf  # itself, and the oldest
            if passes(distances, labels, label, training.n_neighbors, training.max_disagreement):
                j = closest_of_class(mixture, log_joint, label, LOG_UNDERFLOW)
                closeness = log_joint[j] if j >= 0 else -np.inf
                if j >= 0:
                    update(mixture, units, j, x, scores)
                if closeness < limits[LOG_REACH]:
                    score(mixture, x, scores, -np.inf)
                    create(mixture, units, x, label, limits[NEW_VARIANCE], log_joint)
                    limits[LOG_REACH] = closeness
                    events[t] |= CREATED

        if counters[COLLECTED] == MONITORING:  # real drift
            if check_signal(watch(detector, wrong)) == DRIFT:
                counters[COLLECTED] = 0
                events[t] |= DRIFT
            continue
        counters[COLLECTED] += 1
        early = counters[COLLECTED] == m // 4 and not first_window
        # Only the first window trains as it fills; later ones train on the next row.
        if not early and counters[COLLECTED] < m + (not first_window):
            continue
        rows, truth = _latest(state, m // 4 if early else m, int(not (early or first_window)))
        k = _add_to_pool(state, rows, truth, n_classes)
        if early:
            _adopt_best(state, rows, truth)
            continue
        _adopt(state, k)
        for position in range(len(detector)):
            detector[position] = fresh[position]
        for error in _errors(mixture, rows, truth):
            watch(detector, error == 1)
        counters[COLLECTED] = MONITORING
        if not first_window:
            events[t] |= RETRAINED
    return len(X)
