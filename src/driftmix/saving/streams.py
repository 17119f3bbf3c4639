"""What all stream models store. Classes are numbered in the order of their first appearance."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftmix.saving.driftmixture import describe_driftmixture, restore_driftmixture
from driftmix.saving.papers import PAPERS_MODELS
from driftmix.saving.values import indices
from driftmix.streams.base import StreamClassifier
from driftmix.streams.baselines import MajorityClass, PreviousLabel
from driftmix.streams.driftmixture.estimator import DriftMixture

# How to describe a state, and how to fill a fresh one given the description and the classes' count.
STREAM_MODELS: dict[type, tuple[Callable[..., Any], Callable[..., Any]]] = {
    DriftMixture: (describe_driftmixture, restore_driftmixture),
    MajorityClass: (lambda model: None, lambda model, stored, n_classes: None),
    PreviousLabel: (lambda model: model._state, lambda model, code, n: indices(code, -1, n)),
    **PAPERS_MODELS,
}


def describe_stream(model: StreamClassifier) -> dict[str, Any]:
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


def restore_stream(model: StreamClassifier, stored: dict[str, Any]) -> None:
    in_force = stored["parameters_in_force"]
    if "detector" in in_force:
        model.detector_ = in_force["detector"]
    starter = type(model)(**in_force)
    if hasattr(starter, "random_state"):
        starter.random_state = 0  # leaves NumPy's global generator alone
    labels = model.classes_[stored["class_order"]].tolist()
    model._parameters_in_force, model._declared = in_force, stored["classes_declared"]
    model._codes = {label: code for code, label in enumerate(labels)}
    model._counts, model.n_rows_seen_ = stored["class_counts"], stored["rows_seen"]
    model._events = [np.empty(len(stored["events"]["row"]), model._event_type)]
    for name, values in stored["events"].items():
        model._events[0][name] = values
    model._state = starter._start(model.n_features_in_)
    model._state = STREAM_MODELS[type(model)][1](model, stored["model"], len(model._codes))
