"""The quantities of a DriftMixture."""

from copy import deepcopy

import numpy as np

from driftmix.core.validation import LARGEST_VALUE
from driftmix.driftmixture.components import place_rows
from driftmix.driftmixture.estimator import DriftMixture
from driftmix.driftmixture.refitting import TREE_OVERHEAD
from driftmix.driftmixture.rehearsal import NEVER
from driftmix.driftmixture.reporting import Reporter
from driftmix.driftmixture.scaling import scale_value
from driftmix.driftmixture.state import GRADED, POSITIONS, State, with_classes
from driftmix.driftmixture.trees import LEAF, Forest
from driftmix.saving.long_memory import (
    describe_long_memory,
    describe_reporter,
    restore_long_memory,
    restore_reporter,
    start_long_memory,
)
from driftmix.saving.values import (
    Stored,
    describe_codes,
    fill,
    fill_fields,
    indices,
    numbers,
    pick,
    require,
    restore_codes,
)

_STARTS = POSITIONS[1:]
_SCHEDULE = ["until_fit", "until_verdict", "since_alarm", "tree_credit", "trees_grown"]


def _describe_parts(state: State) -> Stored:
    """Views of the scaling, the components and the probit models, without their padding."""
    components = state.components
    n = 1 + len(components.variables) + components.size
    centres = {"centres": components.centres[:, : components.size]}
    return {
        "scaling": state.scaling._asdict(),
        "components": pick(components, "variables weights variance") | centres,
        **{
            name: {"means": means[:, :n], "covariances": covariances[:, :n, :n], "prior": prior[:n]}
            for name, (means, covariances, prior) in pick(state, "lasting fleeting").items()
        },
    }


def _describe_tree(forest: Forest, tree: int) -> Stored:
    """Nodes are in breadth-first order, so the splits say where each one's children are."""
    splits = forest.variables[tree] != LEAF
    size = 1 + np.argmax(2 * splits.cumsum() == np.arange(len(splits)))
    return {
        "variables": forest.variables[tree, :size],
        "thresholds": np.where(splits, forest.thresholds[tree], 0)[:size],
        "counts": forest.counts[tree, :size],
    }


def _restore_tree(forest: Forest, tree: int, stored: Stored, n_features: int) -> None:
    size = len(stored["variables"])
    fill(forest.variables[tree, :size], stored["variables"], low=LEAF, high=n_features - 1)
    fill(forest.thresholds[tree, :size], stored["thresholds"])
    fill(forest.counts[tree, :size], stored["counts"], low=0)
    (splits,) = np.nonzero(forest.variables[tree] != LEAF)
    forest.left[tree, splits] = left = 2 * np.arange(len(splits)) + 1
    require(size == 2 * len(splits) + 1 and (left > splits).all(), "a whole tree")


def _describe_state(state: State) -> Stored:
    now = state.progress[0]
    memory, n = state.memory, now["stored"]
    return {
        "seed": state.options.seed,
        "rows": memory.raw[:, :n].T,
        "labels": memory.labels[:n],
        "trust": memory.trust[:n],
        "cumulative_errors": memory.errors[:n],
        "mistakes": state.mistakes,
        "shares_since": now["shares_since"],
        "starts": {name: now[name] for name in _STARTS},
        "schedule": {name: now[name] for name in _SCHEDULE},
        **_describe_parts(state),
        "trees": [_describe_tree(state.forest, tree) for tree in range(len(state.forest.left))],
        "label_noise": state.noise[0],
        "evidence": state.evidence,
        "evidence_before_alarm": state.old_evidence * (now["until_verdict"] > 0),
        "stack": state.stack._asdict(),
        "pool": state.pool._asdict(),
        "long_memory": describe_long_memory(state),
    }


def describe_driftmixture(model: DriftMixture) -> Stored:
    stored = _describe_state(model._state)
    stored["long_memory"] |= describe_reporter(model._reporter)
    rehearsal: Stored = {"due": model._rehearsal.due, "understudy": None}
    if (understudy := model._rehearsal.understudy) is not None:
        counts = {name: understudy.progress[0][name] for name in ["learned", "classes"]}
        rehearsal["understudy"] = _describe_state(understudy) | counts
    return stored | {"rehearsal": rehearsal} | describe_codes(model)


def _restore_short_memory(state: State, stored: Stored, learned: int, n_classes: int) -> State:
    n, d = len(stored["labels"]), len(state.evidence)
    for part, views in _describe_parts(state).items():
        for name, view in views.items():
            fill(view, stored[part][name], **{"low": -np.inf} if name == "odds" else {})
    fill(state.components.variables, stored["components"]["variables"], low=0, high=d - 1)
    for tree, own in zip(range(len(state.forest.left)), stored["trees"], strict=True):
        _restore_tree(state.forest, tree, own, d)

    raw, scaled, _, labels, trust, errors = state.memory
    require(min(learned, len(labels) // 2) <= n <= learned, "the latest rows")
    fill(raw[:, :n].T, stored["rows"], low=-LARGEST_VALUE, high=LARGEST_VALUE, gaps=True)
    fill(labels[:n], stored["labels"], low=0, high=n_classes - 1)
    fill(trust[:n], stored["trust"], low=0, high=1)
    fill(errors[:n], stored["cumulative_errors"], low=0, high=learned)
    numbers(np.diff(errors[:n]), n - 1, low=0, high=1)
    scale, (centres, scales, _) = np.vectorize(scale_value, [float]), state.scaling
    with np.errstate(invalid="ignore"):  # missing values
        for j in range(d):
            scaled[j, :n] = scale(raw[j, :n], centres[j], scales[j])
    place_rows(state.components, state.memory, 0, n)

    now = state.progress[0]
    now["stored"], now["learned"], now["classes"] = n, learned, n_classes
    for name in _STARTS:
        now[name] = indices(stored["starts"][name], below=n + 1)
    for name in _SCHEDULE:  # a refit may be overdue
        now[name] = indices(stored["schedule"][name], low=-len(labels) * (name == "until_fit"))
    most = (len(labels) + TREE_OVERHEAD) * 2
    require(now["tree_credit"] <= most, "no more credit than a tree costs")
    # Before version 3 a file holds only the errors of the experts that raise the alarms.
    rows = np.arange(learned - n, learned)[-GRADED:]
    state.mistakes[rows % GRADED] = np.diff(errors[:n], prepend=errors[0])[-GRADED:]
    fill(state.mistakes, stored.get("mistakes", state.mistakes), low=0, high=1)
    now["shares_since"] = indices(stored.get("shares_since", 0), below=learned + 1)
    state.noise[0] = numbers(stored["label_noise"], low=0, high=1)
    fill(state.evidence, stored["evidence"], low=0)
    fill(state.old_evidence, stored["evidence_before_alarm"])
    return state._replace(options=state.options._replace(seed=indices(stored["seed"])))


def _restore_state(fresh: State, stored: Stored, learned: int, n_classes: int) -> State:
    state = _restore_short_memory(fresh, stored, learned, n_classes)
    fill_fields(state.stack, stored["stack"])
    if "pool" in stored:
        fill_fields(state.pool, stored["pool"], "corrections", low=-100, high=100)
        fill_fields(state.pool, stored["pool"], "information hedge novelty", low=0)
    return restore_long_memory(state, stored["long_memory"])


def _restore_rehearsal(model: DriftMixture, fresh: State, stored: Stored, n_classes: int) -> None:
    rehearsal, remembered = model._rehearsal, model._state.progress[0]["remembered"]
    rehearsal.due = indices(stored["due"], low=remembered + 1, below=NEVER + 1)
    if (own := stored["understudy"]) is not None:
        room = indices(len(own["lasting"]["means"]), below=n_classes + 1)
        learned = indices(own["learned"], below=model.n_rows_seen_ + 1)
        classes = indices(own["classes"], low=1, below=room + 1)
        rehearsal.understudy = _restore_state(with_classes(fresh, room), own, learned, classes)
    model._schedule()


def restore_driftmixture(model: DriftMixture, stored: Stored, n_classes: int) -> State:
    fresh, learned = model._state, model.n_rows_seen_
    state = with_classes(deepcopy(fresh), n_classes)
    model._reporter = Reporter(model.n_features_in_)
    if stored["long_memory"] is None:
        state = _restore_short_memory(state, stored, learned, n_classes)
        model._state = start_long_memory(state, model._reporter, stored["stack"])
    else:
        model._state = _restore_state(state, stored, learned, n_classes)
        restore_reporter(model._reporter, model._state, stored["long_memory"])
    restore_codes(model, stored)
    model._start_rehearsals(model._parameters_in_force["delay"])
    if "rehearsal" in stored:
        _restore_rehearsal(model, fresh, stored["rehearsal"], n_classes)
    return model._state
