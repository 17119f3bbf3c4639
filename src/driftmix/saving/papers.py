"""The quantities of the papers' stream methods. Rows and past models are stored oldest first."""

from collections.abc import Callable
from typing import Any

import numpy as np

import driftmix.streams.kernels.dynse as dynse
import driftmix.streams.kernels.gmmvrd as gmmvrd
import driftmix.streams.kernels.ogmmfvrd as ogmmfvrd
from driftmix.core.arrays import Floats, Ints
from driftmix.core.storing import SMALLEST, Stored, fill, indices, numbers, require
from driftmix.saving.values import pick
from driftmix.streams.detectors import ADWIN, Detector
from driftmix.streams.dynse import Dynse
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix.streams.kernels.mixture import Mixture, empty_mixture, in_use, log_peak
from driftmix.streams.kernels.naive_bayes import empty_pool
from driftmix.streams.kernels.rows import DRIFT
from driftmix.streams.kernels.units import TOLERANCE, Units
from driftmix.streams.ogmmfvrd import OGMMFVRD, empty_past


def _describe_detector(detector: Detector, state: Floats) -> Stored:
    stored = {name: state[place] for name, place in detector._statistics.items()}
    if type(detector) is ADWIN:
        stored |= {name: stored[name][: int(stored["buckets"])] for name in ["sizes", "sums"]}
    return stored


def _restore_detector(detector: Detector, state: Floats, stored: Stored) -> None:
    if type(detector) is ADWIN:  # its histogram stays within its array only if it is well formed
        n = int(numbers(stored["buckets"], low=0))
        levels = np.log2(numbers(stored["sizes"], n, low=1, high=2**46))
        regular = (levels % 1 == 0).all() and (np.diff(levels) <= 0).all()
        require(regular and (levels[5:] < levels[:-5]).all(), "five buckets of each size at most")
    for name, place in detector._statistics.items():
        if isinstance(place, slice):
            fill(state[place][:n], stored[name], low=0)
        else:
            low = -np.inf if name == "rows_left" else 0
            high = DRIFT if name == "signal" else np.inf
            state[place] = numbers(stored[name], low=low, high=high)


def _describe_units(units: Units) -> Stored:
    return pick(units, "origins sizes previous n_steps log_errors") if units.learned else {}


def _restore_units(units: Units, stored: Stored) -> None:
    for name, array in _describe_units(units).items():
        fill(array, stored["units"][name])
    require(min(units.sizes.min(), units.n_steps.min()) >= 0, "no negative units")
    require(np.abs(units.log_errors).max() <= TOLERANCE, "units that are up to date")


def _describe_mixture(mixture: Mixture) -> Stored:
    _, labels, masses, means, factors, *_ = in_use(mixture)
    return {"classes": labels, "masses": masses, "means": means, "cholesky_factors": factors}


def _fill_mixture(mixture: Mixture, stored: Stored, n_classes: int) -> Mixture:
    n = mixture.size[0] = len(stored["classes"])
    fill(mixture.labels[:n], stored["classes"], low=0, high=n_classes - 1)
    fill(mixture.masses[:n], stored["masses"], low=SMALLEST)
    fill(mixture.means[:n], stored["means"])
    factors = mixture.factors[:n]
    fill(factors, stored["cholesky_factors"])
    require((factors.diagonal(axis1=1, axis2=2) > 0).all(), "positive spreads")
    mixture.log_peaks[:n] = [log_peak(factor) for factor in factors]
    return mixture


def _with_mixture(model: Any, stored: Stored, n_classes: int) -> Any:
    _restore_units(model._state.units, stored)
    mixture = empty_mixture(len(stored["gaussians"]["cholesky_factors"]), model.n_features_in_)
    return model._state._replace(mixture=_fill_mixture(mixture, stored["gaussians"], n_classes))


def _slots(total: int, size: int) -> Ints:
    """Where a ring of `size` holds the latest of `total` things, oldest first."""
    return np.arange(max(indices(total) - size, 0), total) % size


def _describe_igmmcd(model: IGMMCD) -> Stored:
    state = model._state
    return {"units": _describe_units(state.units), "gaussians": _describe_mixture(state.mixture)}


def _restore_igmmcd(model: IGMMCD, stored: Stored, n_classes: int) -> Any:
    state = _with_mixture(model, stored, n_classes)
    by_class = np.bincount(in_use(state.mixture).labels, minlength=1)
    indices(by_class.max(), below=state.rules.max_components + 1)
    return state


def _describe_gmmvrd(model: GMMVRD) -> Stored:
    state, counters = model._state, model._state.counters
    warned = min(counters[gmmvrd.WARNED], state.rules.window_size)
    end = counters[gmmvrd.STORED if counters[gmmvrd.WANTED] else gmmvrd.WARNED]
    kept = slice(counters[gmmvrd.WARNED] - warned, end)
    return {
        "seed": state.rules.seed,
        "units": _describe_units(state.units),
        "gaussians": _describe_mixture(state.mixture),
        "detector": _describe_detector(model.detector_, state.detector),
        "trainings": counters[gmmvrd.TRAININGS],
        "rows": state.rows[kept],
        "labels": state.labels[kept],
        "warning_rows": warned,
        "rows_wanted": counters[gmmvrd.WANTED],
    }


def _restore_gmmvrd(model: GMMVRD, stored: Stored, n_classes: int) -> gmmvrd.GmmvrdState:
    state = _with_mixture(model, stored, n_classes)
    n = len(stored["labels"])
    _restore_detector(model.detector_, state.detector, stored["detector"])
    fill(state.rows[:n], stored["rows"])
    state.labels[:n] = indices(stored["labels"], n, below=n_classes)
    counters, m = state.counters, state.rules.window_size
    counters[gmmvrd.TRAININGS] = indices(stored["trainings"])
    counters[gmmvrd.STORED] = n
    counters[gmmvrd.WARNED] = indices(stored["warning_rows"], below=m + 1)
    counters[gmmvrd.WANTED] = indices(stored["rows_wanted"], below=2 * m + 1)
    return state._replace(rules=state.rules._replace(seed=indices(stored["seed"])))


def _describe_limits(limits: Floats) -> Stored:
    return {"log_reach": limits[ogmmfvrd.LOG_REACH], "new_variance": limits[ogmmfvrd.NEW_VARIANCE]}


def _restore_limits(limits: Floats, stored: Stored) -> None:
    limits[ogmmfvrd.LOG_REACH] = numbers(stored["log_reach"], low=-np.inf)
    limits[ogmmfvrd.NEW_VARIANCE] = numbers(stored["new_variance"], low=0)


def _past_mixture(pool: ogmmfvrd.PastModels, slot: int) -> Mixture:
    return Mixture._make(array[slot] for array in pool[:-1])


def _describe_ogmmfvrd(model: OGMMFVRD) -> Stored:
    state, counters, pool = model._state, model._state.counters, model._state.pool
    rows = _slots(counters[ogmmfvrd.LEARNED], len(state.labels))
    return {
        "seed": state.seed,
        "units": _describe_units(state.units),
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


def _restore_ogmmfvrd(model: OGMMFVRD, stored: Stored, n_classes: int) -> ogmmfvrd.OgmmfvrdState:
    state = _with_mixture(model, stored, n_classes)
    _restore_limits(state.limits, stored["gaussians"])
    _restore_detector(model.detector_, state.detector, stored["detector"])
    size = len(state.pool.sizes)
    pool = empty_past(size, n_classes * state.training.max_components, model.n_features_in_)
    for slot, past in zip(_slots(stored["trainings"], size), stored["past"], strict=True):
        _fill_mixture(_past_mixture(pool, slot), past, n_classes)
        _restore_limits(pool.limits[slot], past)
    rows = _slots(model.n_rows_seen_, len(state.labels))
    state.columns.T[rows] = numbers(stored["rows"], len(rows), model.n_features_in_)
    state.labels[rows] = indices(stored["labels"], len(rows), below=n_classes)
    state.counters[ogmmfvrd.LEARNED] = model.n_rows_seen_
    state.counters[ogmmfvrd.TRAININGS] = stored["trainings"]
    state.counters[ogmmfvrd.COLLECTED] = indices(stored["rows_since_drift"], low=-1)
    return state._replace(seed=indices(stored["seed"]), pool=pool)


def _describe_dynse(model: Dynse) -> Stored:
    rules, units, pool, window, batch, batch_labels, counters = model._state
    rows = _slots(counters[dynse.LEARNED], len(window.labels))
    members = _slots(counters[dynse.MEMBERS], rules.pool_size)
    return {
        "seed": rules.seed,
        "units": _describe_units(units),
        "trainings": counters[dynse.MEMBERS],
        "means": np.moveaxis(pool.means[members], 0, -1),
        "half_precisions": np.moveaxis(pool.half_precisions[members], 0, -1),
        "log_constants": pool.constants[members].T,
        "rows": window.columns.T[rows],
        "labels": window.labels[rows],
        "support": window.support[np.ix_(rows, members)],
        "batch_rows": batch[: counters[dynse.BATCHED]],
        "batch_labels": batch_labels[: counters[dynse.BATCHED]],
    }


def _restore_dynse(model: Dynse, stored: Stored, n_classes: int) -> dynse.DynseState:
    rules, units, _, window, batch, batch_labels, counters = model._state
    _restore_units(units, stored)
    d, size = model.n_features_in_, rules.pool_size
    rows = _slots(model.n_rows_seen_, len(window.labels))
    pool = empty_pool(n_classes, d, size)
    members = _slots(stored["trainings"], size)
    k, n, h = n_classes, len(rows), len(members)
    means, half_precisions, constants = (np.moveaxis(array, 0, -1) for array in pool)
    means[..., members] = numbers(stored["means"], k, d, h)
    half_precisions[..., members] = numbers(stored["half_precisions"], k, d, h, low=0)
    constants[..., members] = numbers(stored["log_constants"], k, h, low=-np.inf)
    window.columns.T[rows] = numbers(stored["rows"], n, d)
    window.support[np.ix_(rows, members)] = numbers(stored["support"], n, h, low=0, high=1)
    window.labels[rows] = indices(stored["labels"], n, below=k)
    n = indices(len(stored["batch_labels"]), below=rules.batch_size + rules.fixed_position)
    fill(batch[:n], stored["batch_rows"])
    batch_labels[:n] = indices(stored["batch_labels"], n, below=k)
    counters[dynse.LEARNED] = model.n_rows_seen_
    counters[dynse.MEMBERS] = stored["trainings"]
    counters[dynse.BATCHED] = n
    return model._state._replace(rules=rules._replace(seed=indices(stored["seed"])), pool=pool)


PAPERS_MODELS: dict[type, tuple[Callable[..., Any], Callable[..., Any]]] = {
    GMMVRD: (_describe_gmmvrd, _restore_gmmvrd),
    OGMMFVRD: (_describe_ogmmfvrd, _restore_ogmmfvrd),
    IGMMCD: (_describe_igmmcd, _restore_igmmcd),
    Dynse: (_describe_dynse, _restore_dynse),
}
