"""DriftMixture's main loop."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

import driftmix.streams.driftmixture.index as index
import driftmix.streams.driftmixture.mixture as mixture
from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import inlined, kernel, row_kernel
from driftmix.streams.driftmixture.changes import BLOCK, error_rise
from driftmix.streams.driftmixture.components import expand
from driftmix.streams.driftmixture.history import EPISODE, forgotten, reweigh
from driftmix.streams.driftmixture.memory import forget_oldest
from driftmix.streams.driftmixture.neighbours import WINDOW, blend_votes, vote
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
from driftmix.streams.driftmixture.stack import (
    FAMILIAR,
    SHARE_FADING,
    UNFAMILIAR,
    calibrate,
    count_class,
    ramp,
    stack_step,
    strangeness,
)
from driftmix.streams.driftmixture.state import (
    EXPERTS,
    FIRST_FIT,
    FLEETING,
    LASTING,
    MIXTURE,
    NEIGHBOURS,
    TREES,
    State,
)
from driftmix.streams.driftmixture.surprises import RARE, note_label
from driftmix.streams.driftmixture.trees import forest_step
from driftmix.streams.kernels.hashing import mix
from driftmix.streams.kernels.rows import UNLABELLED

MIXTURE_DUE, RULE_CHANGED, CLASS_CHANGED = 1, 2, 4
# Each row pays for this many rows of tree growing, of index growing and of refitting.
TREE_BUDGET, INDEX_BUDGET, REPLAY_BUDGET = 12, 3, 6
UNSETTLED = 3  # the latest episodes, which may already hold a rare class's new rule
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
    tallies: Floats
    gradient: Floats
    by_episode: Floats
    nodes: Ints
    leaves: Ints
    places: Ints
    mixture: mixture.Work


def scratch_for(state: State) -> Scratch:
    sizes = len(state.evidence), len(state.lasting.prior), len(state.lasting.means)
    return _shared_scratch(*sizes, len(state.forest.left), state.options.capacity)


@lru_cache(maxsize=8)
def _shared_scratch(d: int, n_inputs: int, n_classes: int, n_trees: int, capacity: int) -> Scratch:
    """Models of one shape can share it: kernels run one at a time, and leave nothing in it."""
    n = len(EXPERTS) + 1
    shapes: list[Any] = [d, d, n_inputs, n_inputs, WINDOW, (n, n_classes), 2 * n_classes]
    shapes += [(2, 2 * n), (3, capacity // EPISODE)]
    whole = (np.zeros(size, np.int64) for size in [n_trees, index.TREES, capacity + index.SAMPLE])
    return Scratch._make([*map(np.zeros, shapes), *whole, mixture.empty_work(n_classes)])


@inlined
def _ask_long_memory(state: State, scratch: Scratch, x: Floats, strange: float, label: int) -> None:
    """Write the opinions of the mixture and of the neighbours, old and new."""
    now, history, opinions = state.progress[0], state.history, scratch.opinions
    n_classes, weights = now["classes"], scratch.by_episode[0, : len(history.weights)]
    # For an unfamiliar row, the latest labels say little about which episodes hold.
    evenness = ramp(strange, FAMILIAR, UNFAMILIAR) ** 3
    for episode in range(len(weights)):
        weights[episode] = history.weights[episode] + evenness * (1 - history.weights[episode])
    mixture.evaluate(state.mixture, x, weights, scratch.mixture, opinions[MIXTURE])
    if state.stack.present[NEIGHBOURS]:
        own, old = opinions[NEIGHBOURS, :n_classes], scratch.tallies[:n_classes]
        memory, spare = state.memory, scratch.tallies[n_classes : 2 * n_classes]
        vote(
            state.components,
            memory.scaled,
            memory.labels,
            now["stored"],
            scratch.z,
            scratch.distances,
            own,
        )
        index.vote(state.search, history, now["remembered"], scratch.leaves, weights, old, spare)
        blend_votes(state.old_share, old, own, ramp(strange, 1.0, UNFAMILIAR), label)


@inlined
def _teach_mixture(state: State, scratch: Scratch, label: int) -> bool:
    """Reweigh the episodes, and learn the row. Return whether its class has changed its rule."""
    now, weights, counts = state.progress[0], state.history.weights, state.stack.counts
    agreeing, nearby = scratch.by_episode[1, : len(weights)], scratch.by_episode[2, : len(weights)]
    mixture.masses(state.mixture, label, scratch.mixture, agreeing, nearby)
    chance, episode = scratch.opinions[MIXTURE, label], now["remembered"] // EPISODE
    changed, own, total = False, 0.0, 1e-12
    if counts[label] < RARE * min(now["learned"], 1 / (1 - SHARE_FADING)):
        for older in range(
            forgotten(state.history, now["remembered"]) // EPISODE, episode - UNSETTLED
        ):
            own += agreeing[older % len(weights)]
            total += nearby[older % len(weights)]
        level = state.options.alarm_level
        changed = episode > UNSETTLED and note_label(
            state.surprises, label, own / total, now["learned"], level
        )
    if state.options.episodes:
        reweigh(weights, agreeing, nearby, chance)
    mixture.learn(state.mixture, label, chance, episode % len(weights), scratch.mixture)
    return changed


@inlined
def _test_then_train(
    state: State, scratch: Scratch, x: Floats, age: float, label: int, trust: float, out: Floats
) -> tuple[int, bool]:
    """Write the class probabilities, and teach the experts.

    Return the answer of the lasting model and the trees, whose errors are the ones to watch, since
    the others would hide a change by adapting to it. Also return whether a rare class has changed.
    """
    inputs, work, opinions = scratch.inputs, scratch.work, scratch.opinions
    n_classes, noise, used = state.progress[0]["classes"], state.noise[0], state.stack.present
    # A new class is learned by a refit, not by the experts as they stand.
    known = label if label < n_classes else UNLABELLED
    expand(state.components, scratch.z, inputs)
    if used[LASTING]:
        level = doubt(noise, trust)
        probit_step(state.lasting, inputs, n_classes, known, level, 0.0, work, opinions[LASTING])
    if used[FLEETING]:
        level, own = doubt(FLEETING_NOISE * noise, trust), opinions[FLEETING]
        probit_step(state.fleeting, inputs, n_classes, known, level, FLEETING_DRIFT, work, own)
    forest_step(state.forest, scratch.filled, label, scratch.nodes, opinions[TREES, :n_classes])
    strange = strangeness(
        state.stack,
        age,
        min(state.progress[0]["remembered"], state.options.capacity),
        label != UNLABELLED,
    )
    _ask_long_memory(state, scratch, x, strange, known)
    changed = known != UNLABELLED and _teach_mixture(state, scratch, known)
    stack_step(state.stack, opinions, strange, known, scratch.gradient, out[:n_classes])
    calibrate(state.stack, known, out[:n_classes])
    count_class(state.stack, known, state.options.balanced, out[:n_classes])
    best, top = 0, -np.inf
    for c in range(n_classes):
        if opinions[TREES, c] + opinions[LASTING, c] > top:
            best, top = c, opinions[TREES, c] + opinions[LASTING, c]
    return best, changed


@inlined
def _remember(state: State, x: Floats, z: Floats, label: int, trust: float, wrong: bool) -> None:
    now, (raw, scaled, labels, trusts, errors) = state.progress[0], state.memory
    if now["stored"] == len(labels):
        dropped = len(labels) // 5
        forget_oldest(state.memory, dropped)
        now["stored"], now["concept"] = now["stored"] - dropped, max(now["concept"] - dropped, 0)
        now["inputs"] = max(now["inputs"] - dropped, 0)
        now["suspected_change"] = max(now["suspected_change"] - dropped, 0)
        now["former_concept"] = max(now["former_concept"] - dropped, 0)
    n = now["stored"]
    labels[n], trusts[n], errors[n] = label, trust, wrong + (errors[n - 1] if n else 0.0)
    for j in range(len(z)):
        raw[j, n], scaled[j, n] = x[j], z[j]
        state.evidence[j] = FADING * state.evidence[j] if state.evidence[j] > 1e-9 else 0.0
        state.old_evidence[j] *= FADING if now["until_verdict"] else 0.0
    now["stored"] += 1
    now["learned"] += 1
    now["since_alarm"] += 1
    now["until_fit"] -= 1
    now["classes"] = max(now["classes"], label + 1)


@row_kernel
def remember_for_long(state: State, scratch: Scratch, x: Floats, label: int) -> None:
    """Add the row, whose leaves have been found, to the history and to its index."""
    now, history, counts = state.progress[0], state.history, state.mixture.counts
    capacity = len(history.labels)
    place, n = now["remembered"] % capacity, now["remembered"] + 1
    history.labels[place], now["remembered"] = label, n
    for j in range(len(x)):
        history.rows[place, j] = x[j]
    if forgotten(history, n) > forgotten(history, n - 1):  # the oldest episode makes way
        episode = n % capacity // EPISODE
        history.weights[episode] = 1.0
        for c in range(len(counts)):
            for k in range(counts.shape[1]):
                counts[c, k, episode] = 0.0
    now["until_mixture"] -= 1
    now["index_credit"] += INDEX_BUDGET
    regrown = -1
    if now["index_credit"] >= min(n, capacity) + TREE_OVERHEAD:
        regrown, now["index_credit"] = now["index_grown"] % index.TREES, 0
        now["index_grown"] += 1
    key, tallies = mix(state.options.seed, -n), scratch.tallies[: 2 * now["classes"]]
    index.add_newest(
        state.search, history, n, scratch.leaves, regrown, key, scratch.places, tallies
    )


@inlined
def _react(state: State, wrong: bool, new_class: bool) -> bool:
    """Test for change, and refit what is due. Return whether the rule was found to have changed."""
    now, changed = state.progress[0], False
    if now["until_verdict"] > 0:
        now["until_verdict"] -= 1
        if now["until_verdict"] == 0:
            changed = verdict(state)
    if wrong and now["since_alarm"] > QUIET_ROWS:
        last = now["stored"] - 1
        rise, lag = error_rise(state.memory.errors, max(now["concept"], last - ERROR_HISTORY), last)
        if rise > state.options.alarm_level and not changed:
            raise_alarm(state, lag)
    if now["learned"] % BLOCK == 0:
        inputs_moved(state, SHIFT_LEVEL)
    now["replay_debt"] = max(now["replay_debt"] - REPLAY_BUDGET, 0)
    if (now["until_fit"] <= 0 and now["replay_debt"] < 2 * len(state.memory.labels)) or new_class:
        refit(state)
    now["tree_credit"] += TREE_BUDGET
    if now["tree_credit"] >= now["stored"] - now["concept"] + TREE_OVERHEAD:
        regrow(state)
    return changed


@row_kernel
def run(state: State, scratch: Scratch, X: Floats, y: Ints, proba: Floats) -> tuple[int, int]:
    """Test, then train, until there is something for the caller to do.

    Return the rows done and, as bits, what that is.
    """
    now = state.progress[0]
    for t in range(len(X)):
        x, label, rare = X[t], y[t], False
        trust, best = 1 - _scale_row(state.scaling, x, scratch.filled, scratch.z), label
        age = index.find_leaves(state.search, x, now["remembered"], scratch.leaves)
        if now["learned"] >= FIRST_FIT:
            best, rare = _test_then_train(state, scratch, x, age, label, trust, proba[t])
        if label == UNLABELLED:
            continue
        wrong, new_class = best != label, label >= now["classes"]
        _remember(state, x, scratch.z, label, trust, wrong)
        remember_for_long(state, scratch, x, label)
        if now["learned"] >= FIRST_FIT:
            due = RULE_CHANGED * _react(state, wrong, new_class) + CLASS_CHANGED * rare
            due += MIXTURE_DUE * (new_class or now["until_mixture"] <= 0)
            if due:
                return t + 1, due
    return len(X), 0
