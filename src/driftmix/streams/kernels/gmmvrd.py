"""GMM-VRD's main loop (the paper's Figure 1)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inner, kernel, row_kernel
from driftmix.streams.kernels.hashing import mix
from driftmix.streams.kernels.mixture import (
    LOG_UNDERFLOW,
    Mixture,
    closest_of_class,
    create,
    empty_mixture,
    new_scores,
    remove_light,
    score,
    update,
    write_probabilities,
)
from driftmix.streams.kernels.neighbours import kdn_filter
from driftmix.streams.kernels.rows import (
    CREATED,
    DRIFT,
    REMOVED,
    RETRAINED,
    UNLABELLED,
    WARNING,
    check_signal,
)
from driftmix.streams.kernels.training import Training, train
from driftmix.streams.kernels.units import Units

# Positions in `GmmvrdState.counters`.
TRAININGS = 0
STORED = 1  # rows in the window
WARNED = 2  # how many of those came from warnings; they are at the front, and the latest m count
WANTED = 3  # the size at which the window is full, or 0 while monitoring


class AdaptationRules(NamedTuple):
    window_size: int
    adapt: bool
    new_variance: float
    min_weight: float
    stale_buffer: bool
    seed: int


class GmmvrdState(NamedTuple):
    rules: AdaptationRules
    training: Training
    units: Units
    mixture: Mixture
    rows: Floats
    labels: Ints
    counters: Ints
    detector: Floats
    fresh_detector: Floats


def start(
    rules: AdaptationRules, training: Training, units: Units, detector: Floats
) -> GmmvrdState:
    """A model that has seen nothing, and so collects its first window."""
    capacity = 2 * rules.window_size  # as many warning rows as new ones, at most
    counters = np.zeros(4, np.int64)
    counters[WANTED] = rules.window_size
    return GmmvrdState(
        rules,
        training,
        units,
        empty_mixture(0, len(units.sizes)),
        rows=np.zeros((capacity, len(units.sizes))),
        labels=np.zeros(capacity, np.int64),
        counters=counters,
        detector=detector.copy(),
        fresh_detector=detector,
    )


@row_kernel
def _store(rows: Floats, labels: Ints, slot: int, x: Floats, label: int) -> None:
    labels[slot] = label
    for a in range(len(x)):
        rows[slot, a] = x[a]


@row_kernel
def _monitor(
    rules: AdaptationRules,
    rows: Floats,
    labels: Ints,
    counters: Ints,
    signal: int,
    x: Floats,
    y: int,
) -> None:
    """Keep or drop the warning rows, and start collecting on a drift."""
    m = rules.window_size
    if counters[WARNED] > m and (signal == DRIFT or counters[WARNED] == len(labels)):
        for slot in range(m):  # a warning this long keeps its latest rows
            latest = counters[WARNED] - m + slot
            _store(rows, labels, slot, rows[latest], labels[latest])
        counters[WARNED] = m
    if signal == DRIFT:
        counters[STORED] = counters[WARNED]
        counters[WANTED] = m if rules.stale_buffer else counters[WARNED] + m
    elif signal == WARNING:
        _store(rows, labels, counters[WARNED], x, y)
        counters[WARNED] += 1
        if rules.stale_buffer and counters[WARNED] > m / 2:
            counters[WARNED] = 0
    elif not rules.stale_buffer:
        counters[WARNED] = 0


@inner
def _retrain(state: GmmvrdState, watch: Callable[[Floats, bool], int], n_classes: int) -> None:
    """Figure 2 on the full window. Then prime a fresh detector with the training errors."""
    training, counters = state.training, state.counters
    rows, labels = state.rows[: counters[STORED]], state.labels[: counters[STORED]]
    k = training.n_neighbors
    keep = kdn_filter(rows, labels, n_classes, k, training.max_disagreement, False)
    key = mix(state.rules.seed, counters[TRAININGS])
    train(state.mixture, rows, labels, keep, n_classes, training, key)
    for position in range(len(state.detector)):
        state.detector[position] = state.fresh_detector[position]
    scores = new_scores(state.mixture)
    for i in range(len(rows)):
        watch(state.detector, score(state.mixture, rows[i], scores, -np.inf) != labels[i])
    counters[TRAININGS] += 1
    counters[WANTED] = 0
    if not state.rules.stale_buffer:
        counters[WARNED] = 0


@kernel
def run(
    state: GmmvrdState,
    watch: Callable[[Floats, bool], int],
    X: Floats,
    y: Ints,
    proba: Floats,
    events: Ints,
) -> int:
    """Test, then train. Return the number of rows done: fewer than all if the mixture is full."""
    rules, _, units, mixture, rows, labels, counters, detector, _ = state
    scores = new_scores(mixture)
    log_joint = scores.log_joint
    for t in range(len(X)):
        x, label = X[t], y[t]
        predicted = score(mixture, x, scores, -np.inf)  # online classification
        write_probabilities(mixture, log_joint, predicted, proba[t])
        if label == UNLABELLED:
            continue
        if mixture.size[0] == len(mixture.labels):
            return t
        wrong = predicted != label
        first_window = counters[TRAININGS] == 0

        if wrong and rules.adapt and not first_window:  # virtual drift
            j = closest_of_class(mixture, log_joint, label, LOG_UNDERFLOW)
            if j >= 0:
                update(mixture, units, j, x, scores)
            else:
                create(mixture, units, x, label, rules.new_variance, log_joint)
                events[t] |= CREATED
            if remove_light(mixture, rules.min_weight):
                events[t] |= REMOVED

        if counters[WANTED] == 0:  # real drift
            signal = check_signal(watch(detector, wrong))
            _monitor(rules, rows, labels, counters, signal, x, label)
            events[t] |= signal
            continue
        if counters[STORED] < counters[WANTED]:
            _store(rows, labels, counters[STORED], x, label)
            counters[STORED] += 1
            # Only the first window trains as it fills; later ones train on the next row.
            if not first_window or counters[STORED] < counters[WANTED]:
                continue
        _retrain(state, watch, proba.shape[1])
        if not first_window:
            events[t] |= RETRAINED
    return len(X)
