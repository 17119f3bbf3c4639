"""The quantities of a DriftMixture."""

from typing import Any

import numpy as np

import driftmix.streams.driftmixture.state as layout
from driftmix.saving.values import indices, pick
from driftmix.streams.driftmixture.estimator import DriftMixture
from driftmix.streams.driftmixture.probit import Probit
from driftmix.streams.driftmixture.scaling import scale_value
from driftmix.streams.driftmixture.state import REAL, State, with_classes
from driftmix.streams.driftmixture.trees import LEAF, Forest

Stored = dict[str, Any]

_STARTS = {  # positions among the remembered rows
    "concept": layout.CONCEPT,
    "inputs": layout.INPUTS,
    "suspected_change": layout.SUSPECTED,
    "former_concept": layout.FORMER,
}
_SCHEDULE = {
    "until_fit": layout.UNTIL_FIT,
    "until_verdict": layout.UNTIL_VERDICT,
    "since_alarm": layout.SINCE_ALARM,
    "tree_credit": layout.TREE_CREDIT,
    "trees_grown": layout.TREES_GROWN,
}
_PARTS = {
    "scaling": "centres scales odds",
    "components": "variables weights centres variance",
    "stack": "weights covariance hedge",
}


def _inputs(state: State) -> int:
    """How many of a probit model's inputs are not padding."""
    return 1 + sum(state.components.centres.shape)


def _describe_probit(model: Probit, n: int) -> Stored:
    means, covariances = model.means[:, :n], model.covariances[:, :n, :n]
    return {"means": means, "covariances": covariances, "prior": model.prior[:n]}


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
    variables = indices(stored["variables"], LEAF, n_features)
    size, splits = len(variables), variables != LEAF
    forest.variables[tree, :size], forest.thresholds[tree, :size] = variables, stored["thresholds"]
    forest.left[tree, :size], forest.counts[tree, :size] = 2 * splits.cumsum() - 1, stored["counts"]
    indices(forest.left[tree, :size], -1, size - 1)


def describe_driftmixture(model: DriftMixture) -> Stored:
    state: State = model._state
    memory, n = state.memory, state.clock[layout.STORED]
    return {
        "seed": state.settings.seed,
        "rows": memory.raw[:, :n].T,
        "labels": memory.labels[:n],
        "trust": memory.trust[:n],
        "cumulative_errors": memory.errors[:n],
        "starts": {name: state.clock[place] for name, place in _STARTS.items()},
        "schedule": {name: state.clock[place] for name, place in _SCHEDULE.items()},
        **{part: pick(getattr(state, part), names) for part, names in _PARTS.items()},
        "lasting": _describe_probit(state.lasting, _inputs(state)),
        "fleeting": _describe_probit(state.fleeting, _inputs(state)),
        "trees": [_describe_tree(state.forest, tree) for tree in range(len(state.forest.left))],
        "label_noise": state.noise[0],
        "evidence": state.evidence,
        "evidence_before_alarm": state.moved[REAL] * (state.clock[layout.UNTIL_VERDICT] > 0),
    }


def restore_driftmixture(model: DriftMixture, stored: Stored, n_classes: int) -> State:
    state, n, d = with_classes(model._state, n_classes), len(stored["labels"]), model.n_features_in_
    for part, names in _PARTS.items():
        for name, array in pick(getattr(state, part), names).items():
            array[:] = stored[part][name]
    indices(state.components.variables, 0, d)
    for part in ["lasting", "fleeting"]:
        for name, view in _describe_probit(getattr(state, part), _inputs(state)).items():
            view[:] = stored[part][name]
    for tree, own in enumerate(stored["trees"]):
        _restore_tree(state.forest, tree, own, d)

    raw, scaled, labels, trust, errors = state.memory
    raw[:, :n], labels[:n] = stored["rows"].T, indices(stored["labels"], 0, n_classes)
    trust[:n], errors[:n] = stored["trust"], stored["cumulative_errors"]
    with np.errstate(invalid="ignore"):  # missing values
        scale = np.vectorize(scale_value, [float])
        scaled[:, :n] = scale(raw[:, :n].T, state.scaling.centres, state.scaling.scales).T

    clock = state.clock
    clock[[layout.STORED, layout.LEARNED, layout.CLASSES]] = n, model.n_rows_seen_, n_classes
    for name, place in _STARTS.items():
        clock[place] = indices(stored["starts"][name], 0, n + 1)
    for name, place in _SCHEDULE.items():
        clock[place] = stored["schedule"][name]
    state.noise[0], state.evidence[:] = stored["label_noise"], stored["evidence"]
    state.moved[REAL] = stored["evidence_before_alarm"]
    return state._replace(settings=state.settings._replace(seed=stored["seed"]))
