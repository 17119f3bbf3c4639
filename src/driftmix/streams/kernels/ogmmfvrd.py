"""OGMMF-VRD's main loop. It scores, trains and updates by GMM-VRD's equations."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.core.compiling import inner, kernel, row_kernel
from driftmix.streams.kernels.hashing import mix
from driftmix.streams.kernels.mixture import (
    LOG_UNDERFLOW,
    Mixture,
    Scores,
    closest_of_class,
    copy_gaussian,
    create,
    density_ratio,
    new_scores,
    score,
    update,
    write_probabilities,
)
from driftmix.streams.kernels.neighbours import kdn_filter, passes, squared_distances
from driftmix.streams.kernels.rows import CREATED, DRIFT, RETRAINED, UNLABELLED, check_signal
from driftmix.streams.kernels.training import Training, train
from driftmix.streams.kernels.units import Units

# Positions in `OgmmfvrdState.counters`.
LEARNED = 0
TRAININGS = 1  # model k sits in the pool's slot k modulo its size
COLLECTED = 2  # rows since the drift, or MONITORING
MONITORING = -1
# Positions in a model's `limits`.
LOG_REACH, NEW_VARIANCE = 0, 1


class PastModels(NamedTuple):
    """Past models as trained: a `Mixture`'s arrays with one more axis, and their limits."""

    sizes: Ints
    labels: Ints
    masses: Floats
    means: Floats
    factors: Floats
    log_peaks: Floats
    diagonal: Bools
    limits: Floats


class OgmmfvrdState(NamedTuple):
    training: Training
    radius_divisor: float
    seed: int
    units: Units
    mixture: Mixture
    limits: Floats
    pool: PastModels
    columns: Floats  # the latest m + 1 rows, in a ring
    labels: Ints
    counters: Ints
    detector: Floats
    fresh_detector: Floats


@inner
def _member(pool: PastModels, k: int) -> Mixture:
    sizes, labels, masses, means, factors, log_peaks, diagonal, _ = pool
    return Mixture(sizes[k], labels[k], masses[k], means[k], factors[k], log_peaks[k], diagonal[k])


@inner
def _latest(state: OgmmfvrdState, n: int, skip: int) -> tuple[Floats, Ints]:
    """The `n` rows before the last `skip`, in order."""
    rows = np.zeros((n, len(state.columns)))
    labels = np.zeros(n, np.int64)
    for i in range(n):
        slot = (state.counters[LEARNED] - skip - n + i) % len(state.labels)
        labels[i] = state.labels[slot]
        for a in range(rows.shape[1]):
            rows[i, a] = state.columns[a, slot]
    return rows, labels


@row_kernel
def _log_density(log_joint: Floats) -> float:
    """Eq. 1: log Σ_j π_j N_j(x)."""
    top = -np.inf
    for value in log_joint:
        top = max(top, value)
    total = 0.0
    for value in log_joint:
        total += density_ratio(value, top)
    return top + math.log(total) if total else top


@inner
def _add_to_pool(state: OgmmfvrdState, rows: Floats, labels: Ints, n_classes: int) -> int:
    """Train a model, with its reach θ and its radius ρ. Return its slot."""
    training = state.training
    slot = state.counters[TRAININGS] % len(state.pool.sizes)
    model = _member(state.pool, slot)
    k = training.n_neighbors
    keep = kdn_filter(rows, labels, n_classes, k, training.max_disagreement, True)
    key = mix(state.seed, state.counters[TRAININGS])
    train(model, rows, labels, keep, n_classes, training, key)
    state.counters[TRAININGS] += 1
    scores = new_scores(model)
    log_reach = np.inf  # θ is the lowest density of a kept row
    low = np.inf
    high = -np.inf
    for i in range(len(rows)):
        if keep[i]:
            score(model, rows[i], scores, -np.inf)
            log_reach = min(log_reach, _log_density(scores.log_joint[: model.size[0]]))
            for value in rows[i]:
                low, high = min(low, value), max(high, value)
    radius = (high - low) / state.radius_divisor
    state.pool.limits[slot, LOG_REACH] = log_reach
    state.pool.limits[slot, NEW_VARIANCE] = radius**2 + training.ridge
    return slot


@inner
def _errors(model: Mixture, rows: Floats, labels: Ints) -> Bools:
    scores = new_scores(model)
    errors = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        errors[i] = score(model, rows[i], scores, -np.inf) != labels[i]
    return errors


@inner
def _adopt(state: OgmmfvrdState, k: int) -> None:
    model = _member(state.pool, k)
    state.mixture.size[0] = model.size[0]
    for j in range(model.size[0]):
        copy_gaussian(model, j, state.mixture, j)
    for position in (LOG_REACH, NEW_VARIANCE):
        state.limits[position] = state.pool.limits[k, position]


@inner
def _best_slot(state: OgmmfvrdState, rows: Floats, labels: Ints) -> int:
    """The pool's most accurate model on these rows; ties go to the oldest.

    Without shrinkage, a model with a Gaussian on no more rows than variables comes last. Its
    covariance is singular but for the ridge, so it knows its own rows by heart; in the authors'
    program it breaks down.
    """
    trained = state.counters[TRAININGS]
    size = len(state.pool.sizes)
    best = 0
    fewest = math.inf
    for number in range(max(trained - size, 0), trained):
        model = _member(state.pool, number % size)
        singular = False
        for j in range(model.size[0]):
            singular |= not state.training.shrink and model.masses[j] < rows.shape[1] + 0.5
        errors = _errors(model, rows, labels).sum() + singular * (len(rows) + 1)
        if errors < fewest:
            best = number % size
            fewest = errors
    return best


@row_kernel
def _adapt(
    mixture: Mixture, units: Units, limits: Floats, x: Floats, label: int, scores: Scores
) -> bool:
    """Update the class's closest Gaussian. Beyond the reach θ, also create one, and say so."""
    j = closest_of_class(mixture, scores.log_joint, label, LOG_UNDERFLOW)
    closeness = -np.inf
    if j >= 0:
        closeness = scores.log_joint[j]
        update(mixture, units, j, x, scores)
    if closeness >= limits[LOG_REACH]:
        return False
    score(mixture, x, scores, -np.inf)
    create(mixture, units, x, label, limits[NEW_VARIANCE], scores.log_joint)
    limits[LOG_REACH] = closeness
    return True


@kernel
def run(
    state: OgmmfvrdState,
    watch: Callable[[Floats, bool], int],
    X: Floats,
    y: Ints,
    proba: Floats,
    events: Ints,
) -> int:
    """Test, then train. Return the number of rows done: fewer than all if the mixture is full."""
    training, _, _, units, mixture, limits, _, columns, labels, counters, detector, _ = state
    m = len(labels) - 1
    scores = new_scores(mixture)
    distances = np.zeros(m + 1)
    for t in range(len(X)):
        x, label = X[t], y[t]
        predicted = score(mixture, x, scores, -np.inf)
        write_probabilities(mixture, scores.log_joint, predicted, proba[t])
        if label == UNLABELLED:
            continue
        if mixture.size[0] == len(mixture.labels):
            return t
        first_window = counters[TRAININGS] == 0
        slot = counters[LEARNED] % (m + 1)
        labels[slot] = label
        for a in range(len(x)):
            columns[a, slot] = x[a]
        counters[LEARNED] += 1

        if not first_window:  # virtual drift: learn every row that the filter passes
            squared_distances(columns, x, distances)
            distances[slot] = distances[(slot + 1) % (m + 1)] = np.inf  # itself, and the oldest
            clean = passes(
                distances, labels, label, training.n_neighbors, training.max_disagreement
            )
            if clean and _adapt(mixture, units, limits, x, label, scores):
                events[t] |= CREATED

        if counters[COLLECTED] == MONITORING:  # real drift
            if check_signal(watch(detector, predicted != label)) == DRIFT:
                counters[COLLECTED] = 0
                events[t] |= DRIFT
            continue
        counters[COLLECTED] += 1
        if counters[COLLECTED] == m // 4 and not first_window:  # bridge the wait from the pool
            rows, truth = _latest(state, m // 4, 0)
            _add_to_pool(state, rows, truth, proba.shape[1])
            _adopt(state, _best_slot(state, rows, truth))
        wait = 0 if first_window else 1  # a later window trains on the row after it has filled
        if counters[COLLECTED] >= m + wait:
            rows, truth = _latest(state, m, wait)
            _adopt(state, _add_to_pool(state, rows, truth, proba.shape[1]))
            for position in range(len(detector)):
                detector[position] = state.fresh_detector[position]
            for error in _errors(mixture, rows, truth):  # prime it with the training errors
                watch(detector, error)
            counters[COLLECTED] = MONITORING
            if not first_window:
                events[t] |= RETRAINED
    return len(X)
