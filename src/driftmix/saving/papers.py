"""The quantities of the papers' stream methods. Rows and past models are stored oldest first."""

from collections.abc import Callable
from typing import Any

import numpy as np

import driftmix.streams.kernels.dynse as dynse
import driftmix.streams.kernels.gmmvrd as gmmvrd
import driftmix.streams.kernels.ogmmfvrd as ogmmfvrd
from driftmix.arrays import Floats, Ints
from driftmix.saving.values import indices
from driftmix.streams.detectors import ADWIN, DDM, ECDD, EDDM, Detector, Timer
from driftmix.streams.dynse import Dynse
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix.streams.kernels.mixture import Mixture, empty_mixture, log_peak
from driftmix.streams.kernels.naive_bayes import empty_pool
from driftmix.streams.ogmmfvrd import OGMMFVRD, empty_past

Stored = dict[str, Any]

# Where each detector's state has what it has learned. The rest of that state is its parameters.
_STATISTICS: dict[type, dict[str, int | slice]] = {
    ECDD: {"rows": 3, "errors": 4, "average": 5, "decay": 6},
    DDM: {"rows": 2, "errors": 3, "best_rate": 4, "best_sd": 5},
    EDDM: {"rows": 3, "errors": 4, "last_error": 5, "squared_gaps": 6, "record": 7, "signal": 8},
    ADWIN: {"rows": 2, "buckets": 3, "sizes": slice(4, None, 2), "sums": slice(5, None, 2)},
    Timer: {"rows_left": 0},
}


def _describe_detector(detector: Detector, state: Floats) -> Stored:
    places = _STATISTICS.get(type(detector), {})  # any other is refused as a parameter, by name
    stored = {name: state[place] for name, place in places.items()}
    if type(detector) is ADWIN:
        stored |= {name: stored[name][: int(stored["buckets"])] for name in ["sizes", "sums"]}
    return stored


def _restore_detector(detector: Detector, state: Floats, stored: Stored) -> None:
    for name, place in _STATISTICS[type(detector)].items():
        if isinstance(place, slice):
            state[place][: int(indices(stored["buckets"], 0, len(state[place])))] = stored[name]
        else:
            state[place] = stored[name]


def _describe_mixture(mixture: Mixture) -> Stored:
    used = slice(mixture.size[0])
    return {
        "classes": mixture.labels[used],
        "masses": mixture.masses[used],
        "means": mixture.means[used],
        "cholesky_factors": mixture.factors[used],
    }


def _fill_mixture(mixture: Mixture, stored: Stored, n_classes: int) -> Mixture:
    n = mixture.size[0] = len(stored["classes"])
    mixture.labels[:n] = indices(stored["classes"], 0, n_classes)
    mixture.masses[:n], mixture.means[:n] = stored["masses"], stored["means"]
    mixture.factors[:n] = stored["cholesky_factors"]
    mixture.log_peaks[:n] = [log_peak(mixture.factors, j) for j in range(n)]
    return mixture


def _with_mixture(model: Any, stored: Stored, n_classes: int) -> Any:
    mixture = empty_mixture(len(stored["gaussians"]["classes"]), model.n_features_in_)
    return model._state._replace(mixture=_fill_mixture(mixture, stored["gaussians"], n_classes))


def _slots(total: int, size: int) -> Ints:
    """Where a ring of `size` holds the latest of `total` things, oldest first."""
    return np.arange(max(indices(total, 0, 2**62) - size, 0), total) % size


def _describe_igmmcd(model: IGMMCD) -> Stored:
    return {"gaussians": _describe_mixture(model._state.mixture)}


def _describe_gmmvrd(model: GMMVRD) -> Stored:
    state, counters = model._state, model._state.counters
    kept = counters[gmmvrd.STORED if counters[gmmvrd.WANTED] else gmmvrd.WARNED]
    return {
        "seed": state.settings.seed,
        "gaussians": _describe_mixture(state.mixture),
        "detector": _describe_detector(model.detector_, state.detector),
        "trainings": counters[gmmvrd.TRAININGS],
        "rows": state.rows[:kept],
        "labels": state.labels[:kept],
        "warning_rows": counters[gmmvrd.WARNED],
        "rows_wanted": counters[gmmvrd.WANTED],
    }


def _restore_gmmvrd(model: GMMVRD, stored: Stored, n_classes: int) -> gmmvrd.State:
    state, n = _with_mixture(model, stored, n_classes), len(stored["labels"])
    _restore_detector(model.detector_, state.detector, stored["detector"])
    state.rows[:n], state.labels[:n] = stored["rows"], indices(stored["labels"], 0, n_classes)
    counters, m = state.counters, state.settings.window_size
    counters[gmmvrd.TRAININGS], counters[gmmvrd.STORED] = stored["trainings"], n
    counters[gmmvrd.WARNED] = indices(stored["warning_rows"], 0, m + 1)
    counters[gmmvrd.WANTED] = indices(stored["rows_wanted"], 0, 2 * m + 1)
    return state._replace(settings=state.settings._replace(seed=stored["seed"]))


def _describe_limits(limits: Floats) -> Stored:
    return {"log_reach": limits[ogmmfvrd.LOG_REACH], "new_variance": limits[ogmmfvrd.NEW_VARIANCE]}


def _restore_limits(limits: Floats, stored: Stored) -> None:
    limits[ogmmfvrd.LOG_REACH] = stored["log_reach"]
    limits[ogmmfvrd.NEW_VARIANCE] = stored["new_variance"]


def _past_mixture(pool: ogmmfvrd.Pool, slot: int) -> Mixture:
    return Mixture._make(array[slot] for array in pool[:-1])


def _describe_ogmmfvrd(model: OGMMFVRD) -> Stored:
    state, counters, pool = model._state, model._state.counters, model._state.pool
    rows = _slots(counters[ogmmfvrd.LEARNED], len(state.labels))
    return {
        "seed": state.seed,
        "gaussians": _describe_mixture(state.mixture) | _describe_limits(state.limits),
        "past": [
            _describe_mixture(_past_mixture(pool, slot)) | _describe_limits(pool.limits[slot])
            for slot in _slots(counters[ogmmfvrd.TRAININGS], len(pool.sizes))
        ],
        "detector": _describe_detector(model.detector_, state.detector),
        "trainings": counters[ogmmfvrd.TRAININGS],
        "rows_since_drift": counters[ogmmfvrd.COLLECTED],
        "rows": state.columns.T[rows],
        "labels": state.labels[rows],
    }


def _restore_ogmmfvrd(model: OGMMFVRD, stored: Stored, n_classes: int) -> ogmmfvrd.State:
    state = _with_mixture(model, stored, n_classes)
    _restore_limits(state.limits, stored["gaussians"])
    _restore_detector(model.detector_, state.detector, stored["detector"])
    size, capacity = len(state.pool.sizes), n_classes * state.training.max_components
    pool = empty_past(size, capacity, model.n_features_in_)
    for slot, past in zip(_slots(stored["trainings"], size), stored["past"], strict=True):
        _fill_mixture(_past_mixture(pool, slot), past, n_classes)
        _restore_limits(pool.limits[slot], past)
    rows = _slots(model.n_rows_seen_, len(state.labels))
    state.columns.T[rows], state.labels[rows] = (
        stored["rows"],
        indices(stored["labels"], 0, n_classes),
    )
    state.counters[ogmmfvrd.LEARNED] = model.n_rows_seen_
    state.counters[ogmmfvrd.TRAININGS] = stored["trainings"]
    state.counters[ogmmfvrd.COLLECTED] = stored["rows_since_drift"]
    return state._replace(seed=stored["seed"], pool=pool)


def _describe_dynse(model: Dynse) -> Stored:
    settings, pool, window, batch, batch_labels, counters = model._state
    rows = _slots(counters[dynse.LEARNED], len(window.labels))
    members = _slots(counters[dynse.MEMBERS], window.support.shape[1])
    return {
        "seed": settings.seed,
        "trainings": counters[dynse.MEMBERS],
        "means": pool.means[..., members],
        "half_precisions": pool.half_precisions[..., members],
        "log_constants": pool.constants[..., members],
        "rows": window.columns.T[rows],
        "labels": window.labels[rows],
        "support": window.support[np.ix_(rows, members)],
        "batch_rows": batch[: counters[dynse.BATCHED]],
        "batch_labels": batch_labels[: counters[dynse.BATCHED]],
    }


def _restore_dynse(model: Dynse, stored: Stored, n_classes: int) -> dynse.State:
    settings, _, window, batch, batch_labels, counters = model._state
    pool = empty_pool(n_classes, model.n_features_in_, size := window.support.shape[1])
    rows, members = (
        _slots(model.n_rows_seen_, len(window.labels)),
        _slots(stored["trainings"], size),
    )
    pool.means[..., members] = stored["means"]
    pool.half_precisions[..., members] = stored["half_precisions"]
    pool.constants[..., members] = stored["log_constants"]
    window.columns.T[rows], window.support[np.ix_(rows, members)] = (
        stored["rows"],
        stored["support"],
    )
    window.labels[rows] = indices(stored["labels"], 0, n_classes)
    n = indices(len(stored["batch_labels"]), 0, settings.batch_size + settings.fixed_position)
    batch[:n], batch_labels[:n] = (
        stored["batch_rows"],
        indices(stored["batch_labels"], 0, n_classes),
    )
    counters[dynse.LEARNED], counters[dynse.MEMBERS] = model.n_rows_seen_, stored["trainings"]
    counters[dynse.BATCHED] = n
    return model._state._replace(settings=settings._replace(seed=stored["seed"]), pool=pool)


PAPERS_MODELS: dict[type, tuple[Callable[..., Any], Callable[..., Any]]] = {
    GMMVRD: (_describe_gmmvrd, _restore_gmmvrd),
    OGMMFVRD: (_describe_ogmmfvrd, _restore_ogmmfvrd),
    IGMMCD: (_describe_igmmcd, _with_mixture),
    Dynse: (_describe_dynse, _restore_dynse),
}
