"""The work between rows: refitting from memory, regrowing trees, and reacting to change."""

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inlined, inner, kernel
from driftmix.streams.driftmixture.changes import BLOCK, input_shifts, label_conflict
from driftmix.streams.driftmixture.components import choose_variables, expand, fit_components
from driftmix.streams.driftmixture.probit import probit_step, reset
from driftmix.streams.driftmixture.scaling import (
    contamination,
    fit_contamination,
    fit_scales,
    scale_value,
)
from driftmix.streams.driftmixture.state import (
    CLASSES,
    CONCEPT,
    FLEETING,
    FORMER,
    INPUTS,
    LASTING,
    REAL,
    SINCE_ALARM,
    STORED,
    SUSPECTED,
    TREE_CREDIT,
    TREES_GROWN,
    UNTIL_FIT,
    UNTIL_VERDICT,
    VIRTUAL,
    State,
)
from driftmix.streams.driftmixture.trees import grow
from driftmix.streams.kernels.hashing import mix

# The prior variances of the linear and of the local weights.
LASTING_PRIOR, FLEETING_PRIOR = (30.0, 100.0), (1.0, 1.0)
FLEETING_DRIFT, FLEETING_NOISE, FLEETING_REPLAY = 0.01, 0.3, 100
TREE_OVERHEAD = 50  # a tree costs as much as this many rows more than it has
PRIOR_EVIDENCE, CARRIED_EVIDENCE = 3.0, 0.1  # the share that outlives a real change
FAR_NOISE = 0.25
NAMED_SHARE = 0.2  # of the strongest evidence, for a variable to be named in an event
REFERENCE = 640  # rows that a change is tested against
SHIFT_LEVEL, SUSPECTED_SHIFT_LEVEL, CONFLICT_LEVEL = 8.0, 4.5, 3.0
VERDICT_ROWS = 96  # the kind of a change is decided on this many new rows


@kernel
def _largest(values: Floats) -> float:
    top = -np.inf
    for value in values:
        top = max(top, value)
    return top


@kernel
def relevance(evidence: float, strongest: float) -> float:
    """From near 0 to 1. Without evidence, every variable counts in full."""
    return (evidence + PRIOR_EVIDENCE) / (strongest + PRIOR_EVIDENCE)


@kernel
def _weights(evidence: Floats, by_relevance: bool) -> Floats:
    weights, strongest = np.empty(len(evidence)), _largest(evidence)
    for j in range(len(weights)):
        weights[j] = relevance(evidence[j], strongest) ** 0.45 if by_relevance else 1.0
    return weights


@kernel
def doubt(noise: float, trust: float) -> float:
    """A row's label noise. A far row's label still says something: it may be a rare class."""
    return noise + (1 - trust) * (FAR_NOISE - noise)


@kernel
def recent_start(clock: Ints) -> int:
    """The first of the rows that stand for p(x): those since a change, but never too few."""
    n = clock[STORED]
    span = min(n - clock[CONCEPT], n - clock[INPUTS] + 256, 1024)
    return max(n - max(span, 64), 0)


@inlined
def _replay(state: State, first: int, z: Floats, inputs: Floats, work: Floats, out: Floats) -> None:
    """Teach the two probit models the remembered rows. The arrays are scratch."""
    _, scaled, labels, trust, _ = state.memory
    n, n_classes, used, noise = state.clock[STORED], len(out), state.stack.drift, state.noise[0]
    for i in range(first, n):
        for j in state.components.variables:
            z[j] = scaled[j, i]
        expand(state.components, z, inputs)
        if used[LASTING] and i >= state.clock[CONCEPT]:
            level = doubt(noise, trust[i])
            probit_step(state.lasting, inputs, n_classes, labels[i], level, 0.0, work, out)
        if used[FLEETING] and i >= n - FLEETING_REPLAY:
            level = doubt(FLEETING_NOISE * noise, trust[i])
            probit_step(
                state.fleeting, inputs, n_classes, labels[i], level, FLEETING_DRIFT, work, out
            )


@inner
def refit(state: State) -> None:
    """Fit p(x) to the rows since it last changed, then replay the current concept's labels."""
    clock, scaling, components = state.clock, state.scaling, state.components
    raw, scaled, labels, trust, errors = state.memory
    n = clock[STORED]
    first = recent_start(clock)

    fit_scales(scaling, raw, max(min(first, n - 128), 0), n)
    lengths = np.zeros(n)
    for j in range(len(raw)):
        for i in range(n):
            scaled[j, i] = scale_value(raw[j, i], scaling.centres[j], scaling.scales[j])
            lengths[i] += scaled[j, i] ** 2
    replayed = max(min(clock[CONCEPT], first, n - FLEETING_REPLAY), 0)
    if state.options.contamination:
        fit_contamination(scaling.odds, lengths, max(min(first, n - 128), 0), n)
        for i in range(replayed, n):
            trust[i] = 1 - contamination(scaling.odds, lengths[i])
    choose_variables(components, _weights(state.evidence, state.options.relevance))
    fit_components(components, scaled, trust, first, n)

    state.noise[0] = min(max(0.6 * (errors[n - 1] - errors[0] + 1) / (n + 5), 0.005), 0.08)
    reset(state.lasting, components.weights, *LASTING_PRIOR)
    reset(state.fleeting, components.weights, *FLEETING_PRIOR)
    inputs, work = np.zeros(len(state.lasting.prior)), np.zeros(len(state.lasting.prior))
    _replay(state, replayed, np.empty(len(raw)), inputs, work, np.empty(clock[CLASSES]))
    # Refits thin out as a concept ages, so their cost per row stays bounded.
    clock[UNTIL_FIT] = min(max(3 * (n - clock[CONCEPT]) // 2, 16), len(labels))


@inner
def regrow(state: State) -> None:
    """Replace the oldest trees by ones grown on the current concept, as far as the credit goes."""
    clock, forest = state.clock, state.forest
    first, last = clock[CONCEPT], clock[STORED]
    while clock[TREE_CREDIT] >= last - first + TREE_OVERHEAD:
        clock[TREE_CREDIT] -= last - first + TREE_OVERHEAD
        tree, key = (
            clock[TREES_GROWN] % len(forest.left),
            mix(state.options.seed, clock[TREES_GROWN]),
        )
        centres, weights = state.scaling.centres, _weights(state.evidence, state.options.relevance)
        grow(
            forest,
            tree,
            state.memory,
            first,
            last,
            clock[CLASSES],
            centres,
            weights,
            state.evidence,
            key,
        )
        clock[TREES_GROWN] += 1


@inlined
def raise_alarm(state: State, lag: int) -> None:
    """The errors rose `lag` rows ago: start a new concept there, and decide later what changed."""
    clock = state.clock
    clock[SINCE_ALARM] = 0
    if clock[UNTIL_VERDICT] == 0:
        clock[SUSPECTED], clock[UNTIL_VERDICT] = clock[STORED] - lag, max(VERDICT_ROWS - lag, 16)
        clock[FORMER] = clock[CONCEPT]
        for j in range(len(state.evidence)):
            state.moved[REAL, j] = state.evidence[j]
    if state.options.restarts:
        clock[CONCEPT], clock[UNTIL_FIT] = clock[STORED] - lag, 0
        clock[TREE_CREDIT] = len(state.forest.left) * (lag + TREE_OVERHEAD)


@inner
def inputs_moved(state: State, level: float) -> bool:
    """Test p(x) against the rows since it last changed. If it has moved, follow it."""
    clock, moved = state.clock, state.moved[VIRTUAL]
    first = max(clock[INPUTS], clock[STORED] - REFERENCE)
    if clock[STORED] - first < 3 * BLOCK:
        return False
    input_shifts(state.memory.scaled, state.components.variables, first, clock[STORED], moved)
    if _largest(moved) <= level:
        return False
    for j in range(len(moved)):
        moved[j] -= SUSPECTED_SHIFT_LEVEL / 2
    clock[INPUTS], clock[UNTIL_FIT] = clock[STORED], min(clock[UNTIL_FIT], 2 * BLOCK)
    return True


@kernel
def _turn_to_new_rule(evidence: Floats, old: Floats) -> None:
    """Discount the evidence from before the alarm. `old` then marks either rule's variables."""
    for j in range(len(old)):
        evidence[j] = max(evidence[j] - old[j], 0.0)
    strongest_old, strongest_new = _largest(old), _largest(evidence)
    for j in range(len(old)):
        share = max(
            old[j] / (strongest_old + PRIOR_EVIDENCE),
            evidence[j] / (strongest_new + PRIOR_EVIDENCE),
        )
        evidence[j] += CARRIED_EVIDENCE * old[j]
        old[j] = share - NAMED_SHARE


@inlined
def verdict(state: State) -> int:
    """The kinds of change behind an alarm, as bits.

    Errors also rise when rows arrive on new ground. So if p(x) has moved, the change counts as
    real only if the labels conflict on the old ground.
    """
    clock, memory, change = state.clock, state.memory, state.clock[SUSPECTED]
    reported = clock[INPUTS] > change - 2 * BLOCK
    kinds = int(not reported and inputs_moved(state, SUSPECTED_SHIFT_LEVEL)) << VIRTUAL
    if clock[INPUTS] > max(change - REFERENCE, 0):
        first, last = max(change - REFERENCE, 0), clock[STORED]
        z = label_conflict(state.components, memory.scaled, memory.labels, first, change, last)
        if z < CONFLICT_LEVEL:  # the old labels still hold, so the restart is undone
            clock[CONCEPT], clock[UNTIL_FIT] = clock[FORMER], 0
            return kinds
    _turn_to_new_rule(state.evidence, state.moved[REAL])
    return kinds | 1 << REAL
