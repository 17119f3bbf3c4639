"""DriftMixture's main loop."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inlined, kernel, row_kernel
from driftmix.streams.driftmixture.changes import BLOCK, error_rise
from driftmix.streams.driftmixture.components import expand
from driftmix.streams.driftmixture.memory import forget_oldest
from driftmix.streams.driftmixture.neighbours import WINDOW, vote
from driftmix.streams.driftmixture.probit import probit_step
from driftmix.streams.driftmixture.refitting import (
    FLEETING_DRIFT,
    FLEETING_NOISE,
    SHIFT_LEVEL,
    TREE_OVERHEAD,
    doubt,
    inputs_moved,
    raise_alarm,
    refit,
    regrow,
    verdict,
)
from driftmix.streams.driftmixture.scaling import Scaling, contamination, scale_value
from driftmix.streams.driftmixture.stack import stack_step
from driftmix.streams.driftmixture.state import (
    CLASSES,
    CONCEPT,
    EXPERTS,
    FIRST_FIT,
    FLEETING,
    FORMER,
    LASTING,
    LEARNED,
    NEIGHBOURS,
    REAL,
    SINCE_ALARM,
    STORED,
    TREE_CREDIT,
    TREES,
    UNTIL_FIT,
    UNTIL_VERDICT,
    VIRTUAL,
    State,
)
from driftmix.streams.driftmixture.trees import forest_step
from driftmix.streams.kernels.rows import UNLABELLED

TREE_BUDGET = 12  # each row pays for this many rows of tree growing
FADING = 0.999  # of the evidence of relevance, per row
QUIET_ROWS, ERROR_HISTORY = 20, 1000


@row_kernel
def _scale_row(scaling: Scaling, x: Floats, filled: Floats, z: Floats) -> float:
    """Write the row with its gaps filled, and scaled. Return its probability of being bad."""
    length = 0.0
    for j in range(len(x)):
        filled[j] = scaling.centres[j] if math.isnan(x[j]) else x[j]
        z[j] = scale_value(x[j], scaling.centres[j], scaling.scales[j])
        length += z[j] ** 2
    return contamination(scaling.odds, length)


@kernel
def contamination_of_rows(scaling: Scaling, X: Floats) -> Floats:
    filled, z, out = np.empty(X.shape[1]), np.empty(X.shape[1]), np.empty(len(X))
    for t in range(len(X)):
        out[t] = _scale_row(scaling, X[t], filled, z)
    return out


class Scratch(NamedTuple):
    filled: Floats
    z: Floats
    inputs: Floats
    work: Floats
    distances: Floats
    opinions: Floats
    gradient: Floats
    nodes: Ints


@lru_cache
def scratch_for(d: int, n_components: int, n_inputs: int, n_classes: int, n_trees: int) -> Scratch:
    """Models of one shape can share it: kernels run one at a time, and leave nothing in it."""
    vectors = map(np.zeros, [d, d, n_inputs, n_inputs, WINDOW])
    opinions, gradient = np.ones((len(EXPERTS), n_classes)), np.empty((2, len(EXPERTS)))
    return Scratch._make([*vectors, opinions, gradient, np.empty(n_trees, np.int64)])


@inlined
def _test_then_train(state: State, scratch: Scratch, label: int, trust: float, out: Floats) -> int:
    """Write the class probabilities, teach the experts, and return the slow ones' answer.

    Their errors are the ones to watch: the others would hide a change by adapting to it.
    """
    filled, z, inputs, work, distances, opinions, gradient, nodes = scratch
    n_classes, noise, used = state.clock[CLASSES], state.noise[0], state.stack.drift
    # A new class is learned by a refit, not by the experts as they stand.
    known = label if label < n_classes else UNLABELLED
    expand(state.components, z, inputs)
    if used[LASTING]:
        level = doubt(noise, trust)
        probit_step(state.lasting, inputs, n_classes, known, level, 0.0, work, opinions[LASTING])
    if used[FLEETING]:
        level, own = doubt(FLEETING_NOISE * noise, trust), opinions[FLEETING]
        probit_step(state.fleeting, inputs, n_classes, known, level, FLEETING_DRIFT, work, own)
    if used[NEIGHBOURS]:
        memory, own = state.memory, opinions[NEIGHBOURS, :n_classes]
        vote(state.components, memory.scaled, memory.labels, state.clock[STORED], z, distances, own)
    forest_step(state.forest, filled, label, nodes, opinions[TREES, :n_classes])
    stack_step(state.stack, opinions, known, gradient, out[:n_classes])
    best, top = 0, -np.inf
    for c in range(n_classes):
        if opinions[TREES, c] + opinions[LASTING, c] > top:
            best, top = c, opinions[TREES, c] + opinions[LASTING, c]
    return best


@inlined
def _remember(state: State, x: Floats, z: Floats, label: int, trust: float, wrong: bool) -> None:
    clock, (raw, scaled, labels, trusts, errors) = state.clock, state.memory
    if clock[STORED] == len(labels):
        forget_oldest(state.memory, len(labels) // 5)
        for position in range(FORMER + 1):
            clock[position] = max(clock[position] - len(labels) // 5, 0)
    n = clock[STORED]
    labels[n], trusts[n], errors[n] = label, trust, wrong + (errors[n - 1] if n else 0.0)
    for j in range(len(z)):
        raw[j, n], scaled[j, n] = x[j], z[j]
        state.evidence[j] = FADING * state.evidence[j] if state.evidence[j] > 1e-9 else 0.0
        state.moved[REAL, j] *= FADING if clock[UNTIL_VERDICT] else 0.0
    clock[STORED] += 1
    clock[LEARNED] += 1
    clock[SINCE_ALARM] += 1
    clock[UNTIL_FIT] -= 1
    clock[CLASSES] = max(clock[CLASSES], label + 1)


@inlined
def _react(state: State, wrong: bool, new_class: bool) -> int:
    """Test for change, and refit what is due. Return the kinds of any event, as bits."""
    clock, kinds = state.clock, 0
    if clock[UNTIL_VERDICT] > 0:
        clock[UNTIL_VERDICT] -= 1
        if clock[UNTIL_VERDICT] == 0:
            kinds = verdict(state)
    if wrong and clock[SINCE_ALARM] > QUIET_ROWS:
        last = clock[STORED] - 1
        rise, lag = error_rise(state.memory.errors, max(clock[CONCEPT], last - ERROR_HISTORY), last)
        if rise > state.options.alarm_level and kinds == 0:
            raise_alarm(state, lag)
    if clock[LEARNED] % BLOCK == 0 and inputs_moved(state, SHIFT_LEVEL):
        kinds |= 1 << VIRTUAL
    if clock[UNTIL_FIT] <= 0 or new_class:
        refit(state)
    clock[TREE_CREDIT] += TREE_BUDGET
    if clock[TREE_CREDIT] >= clock[STORED] - clock[CONCEPT] + TREE_OVERHEAD:
        regrow(state)
    return kinds


@row_kernel
def run(state: State, scratch: Scratch, X: Floats, y: Ints, proba: Floats) -> tuple[int, int]:
    """Test, then train, up to the first event. Return the rows done, and its kinds as bits."""
    clock = state.clock
    for t in range(len(X)):
        x, label = X[t], y[t]
        trust, best = 1 - _scale_row(state.scaling, x, scratch.filled, scratch.z), label
        if clock[LEARNED] >= FIRST_FIT:
            best = _test_then_train(state, scratch, label, trust, proba[t])
        if label == UNLABELLED:
            continue
        wrong, new_class = best != label, label >= clock[CLASSES]
        _remember(state, x, scratch.z, label, trust, wrong)
        kinds = _react(state, wrong, new_class) if clock[LEARNED] >= FIRST_FIT else 0
        if kinds:
            return t + 1, kinds
    return len(X), 0
