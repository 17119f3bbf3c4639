"""DriftMixture's main loop."""

import math

import numpy as np

from driftmix.arrays import Floats, Ints
from driftmix.compiling import kernel, row_kernel
from driftmix.streams.driftmixture.changes import BLOCK, error_rise
from driftmix.streams.driftmixture.components import expand
from driftmix.streams.driftmixture.memory import forget_oldest
from driftmix.streams.driftmixture.neighbours import WINDOW, vote
from driftmix.streams.driftmixture.probit import probit_step
from driftmix.streams.driftmixture.scaling import Scaling, contamination, scale_value
from driftmix.streams.driftmixture.stack import stack_step
from driftmix.streams.driftmixture.state import (
    CLASSES,
    CONCEPT,
    FIRST_FIT,
    FLEETING,
    FORMER,
    LASTING,
    LEARNED,
    NEIGHBOURS,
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
from driftmix.streams.driftmixture.upkeep import (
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


@kernel
def run(state: State, X: Floats, y: Ints, proba: Floats) -> tuple[int, int]:
    """Test, then train, up to the first event. Return the rows done, and its kinds as bits."""
    settings, clock, memory, scaling, components, lasting, fleeting, forest, stack = state[:9]
    raw, scaled, labels, trusts, errors = memory
    filled, z, used = np.empty(X.shape[1]), np.empty(X.shape[1]), stack.drift
    inputs, work = np.empty(len(lasting.prior)), np.empty(len(lasting.prior))
    distances = np.empty(WINDOW)
    opinions, gradient = np.ones((len(used), proba.shape[1])), np.empty((2, len(used)))
    for t in range(len(X)):
        label, n_classes, n, noise = y[t], clock[CLASSES], clock[STORED], state.noise[0]
        trust, best = 1 - _scale_row(scaling, X[t], filled, z), label
        if clock[LEARNED] >= FIRST_FIT:
            # A new class is learned by the refit below, not by the experts as they stand.
            known = label if label < n_classes else UNLABELLED
            expand(components, z, inputs)
            if used[LASTING]:
                level = doubt(noise, trust)
                probit_step(lasting, inputs, n_classes, known, level, 0.0, work, opinions[LASTING])
            if used[FLEETING]:
                level, out = doubt(FLEETING_NOISE * noise, trust), opinions[FLEETING]
                probit_step(fleeting, inputs, n_classes, known, level, FLEETING_DRIFT, work, out)
            if used[NEIGHBOURS]:
                out = opinions[NEIGHBOURS, :n_classes]
                vote(components, scaled, labels, n, z, distances, out)
            forest_step(forest, filled, label, opinions[TREES, :n_classes])
            stack_step(stack, opinions, known, trust, gradient, proba[t, :n_classes])
            # The two slow experts are watched: the others would hide a change by adapting to it.
            best, top = 0, -np.inf
            for c in range(n_classes):
                if opinions[TREES, c] + opinions[LASTING, c] > top:
                    best, top = c, opinions[TREES, c] + opinions[LASTING, c]
        if label == UNLABELLED:
            continue

        if n == len(labels):
            forget_oldest(memory, n // 5)
            for position in range(FORMER + 1):
                clock[position] = max(clock[position] - n // 5, 0)
            n = clock[STORED]
        wrong = best != label and trust > 0.5
        labels[n], trusts[n], errors[n] = label, trust, wrong + (errors[n - 1] if n else 0.0)
        for j in range(len(z)):
            raw[j, n], scaled[j, n] = X[t, j], z[j]
            state.evidence[j] = FADING * state.evidence[j] if state.evidence[j] > 1e-9 else 0.0
        clock[STORED] += 1
        clock[LEARNED] += 1
        clock[SINCE_ALARM] += 1
        clock[UNTIL_FIT] -= 1
        clock[CLASSES] = max(n_classes, label + 1)
        if clock[LEARNED] < FIRST_FIT:
            continue

        kinds = 0
        if clock[UNTIL_VERDICT] > 0:
            clock[UNTIL_VERDICT] -= 1
            if clock[UNTIL_VERDICT] == 0:
                kinds = verdict(state)
        if wrong and clock[SINCE_ALARM] > QUIET_ROWS:
            rise, lag = error_rise(errors, max(clock[CONCEPT], n - ERROR_HISTORY), n)
            if rise > settings.alarm_level and kinds == 0:
                raise_alarm(state, lag)
        if clock[LEARNED] % BLOCK == 0 and inputs_moved(state, SHIFT_LEVEL):
            kinds |= 1 << VIRTUAL
        if clock[UNTIL_FIT] <= 0 or label >= n_classes:
            refit(state)
        clock[TREE_CREDIT] += TREE_BUDGET
        if clock[TREE_CREDIT] >= clock[STORED] - clock[CONCEPT] + TREE_OVERHEAD:
            regrow(state)
        if kinds:
            return t + 1, kinds
    return len(X), 0
