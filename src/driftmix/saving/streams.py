"""What all stream models store. Classes are numbered in the order of their first appearance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftmix.driftmixture.estimator import DriftMixture
from driftmix.driftmixture.trees import MAX_NODES
from driftmix.saving.driftmixture import describe_driftmixture, restore_driftmixture
from driftmix.saving.papers import PAPERS_MODELS
from driftmix.saving.values import Stored, indices, numbers, require
from driftmix.streams.base import StreamClassifier
from driftmix.streams.baselines import MajorityClass, PreviousLabel
from driftmix.streams.events import MAX_EVENTS

# How to describe a state, and how to fill a fresh one given the description and the classes' count.
STREAM_MODELS: dict[type, tuple[Callable[..., Any], Callable[..., Any]]] = {
    DriftMixture: (describe_driftmixture, restore_driftmixture),
    MajorityClass: (lambda model: None, lambda model, stored, n_classes: None),
    PreviousLabel: (
        lambda model: model._state,
        lambda model, code, n: indices(code, low=-1, below=n),
    ),
    **PAPERS_MODELS,
}


def describe_stream(model: StreamClassifier) -> Stored:
    # `set_params` takes effect only at the next `fit`. The seed has been drawn already.
    in_force = {n: v for n, v in model._parameters_in_force.items() if n != "random_state"}
    if hasattr(model, "detector_"):
        in_force["detector"] = model.detector_
    return {
        "parameters_in_force": in_force,
        "classes_declared": model._declared,
        "class_order": model._columns,
        "class_counts": model._counts,
        "rows_seen": model.n_rows_seen_,
        "events": {name: model._latest_events()[name] for name in model._event_type.names or ()},
        "model": STREAM_MODELS[type(model)][0](model),
    }


def state_size(parameters: Stored, d: int, k: int) -> int:
    """About how many numbers these parameters reserve, for `d` variables and `k` classes."""
    sizes = {name: abs(value) for name, value in parameters.items() if isinstance(value, int)}
    pool_size, n_components = sizes.get("pool_size", 0), sizes.get("n_components", 0)
    each = {
        "window_size": 2 * (d + 1) + pool_size,
        "batch_size": d + 1,
        "memory_size": 2 * d + 3,
        "history_size": 50,
        "pool_size": 2 * k * d + 100,
        "n_neighbors": 1,
        "n_trees": MAX_NODES * (k + 3),
        "n_components": 2 * k * (n_components + 100),
        # These two cost time as well, so an absurd value counts as too large.
        "max_components": k * (d + 2) ** 2 * (pool_size + 1) + 1000,
        "em_rounds": 1000,
    }
    return sum(size * each.get(name, 0) for name, size in sizes.items())


def restore_stream(model: StreamClassifier, stored: Stored) -> None:
    in_force = stored["parameters_in_force"]
    if "detector" in in_force:
        model.detector_ = in_force["detector"]
    starter = type(model)(**in_force)
    if hasattr(starter, "random_state"):
        starter.random_state = 0  # leaves NumPy's global generator alone
    k, n_events = len(stored["class_order"]), len(stored["events"]["row"])
    labels = model.classes_[indices(stored["class_order"], k, below=len(model.classes_))].tolist()
    require(len(set(labels)) == k > 0 and n_events <= MAX_EVENTS, "distinct classes, few events")
    model._parameters_in_force, model._declared = in_force, bool(stored["classes_declared"])
    model._codes = {label: code for code, label in enumerate(labels)}
    model._counts = numbers(stored["class_counts"], k, low=0)
    model.n_rows_seen_ = indices(stored["rows_seen"])
    require(model._counts.sum() == model.n_rows_seen_, "class counts that add up to the rows")
    model._events = [np.empty(n_events, model._event_type)]
    for name in model._event_type.names or ():
        model._events[0][name] = stored["events"][name]
    model._state = starter._start(model.n_features_in_)
    model._state = STREAM_MODELS[type(model)][1](model, stored["model"], k)
