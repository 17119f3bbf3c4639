"""What the papers' stream methods store. Rows and past models are oldest first."""

from typing import Any

import numpy as np

import driftmix.streams.kernels.dynse as dynse
import driftmix.streams.kernels.gmmvrd as gmmvrd
import driftmix.streams.kernels.ogmmfvrd as ogmmfvrd
from driftmix.core.arrays import Floats, Ints
from driftmix.core.storing import SMALLEST, Declaration, Walker, indices, numbers, require
from driftmix.streams.detectors import BUCKETS, Detector
from driftmix.streams.dynse import Dynse
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix.streams.kernels.mixture import Mixture, empty_mixture, in_use, log_peak
from driftmix.streams.kernels.naive_bayes import Pool, empty_pool
from driftmix.streams.kernels.rows import DRIFT
from driftmix.streams.kernels.units import TOLERANCE
from driftmix.streams.ogmmfvrd import OGMMFVRD, empty_past


def _detector(outer: Walker, detector: Detector) -> None:
    walk = outer.inside("detector", outer.holder)
    state = outer.holder.detector
    for name, place in detector._statistics.items():
        if isinstance(place, slice):
            walk.view(name, state[place][: int(state[BUCKETS])], low=0)
        else:
            low = -np.inf if name == "rows_left" else 0
            high = DRIFT if name == "signal" else np.inf
            walk.arrays(f"{name}=detector", place, low=low, high=high)
    if "sizes" in walk.stored:  # ADWIN's histogram stays within its array only if it is well formed
        levels = np.log2(numbers(walk.stored["sizes"], int(state[BUCKETS]), low=1, high=2**46))
        regular = (levels % 1 == 0).all() and (np.diff(levels) <= 0).all()
        require(regular and (levels[5:] < levels[:-5]).all(), "five buckets of each size at most")


def _units(outer: Walker) -> None:
    if outer.holder.units.learned:
        walk = outer.inside("units", outer.holder.units)
        walk.arrays("origins previous")
        walk.arrays("sizes n_steps", low=0)
        walk.arrays("log_errors", low=-TOLERANCE, high=TOLERANCE)


def _gaussians(walk: Walker, k: int) -> None:
    mixture = walk.holder
    used = slice(walk.length("classes", mixture.size[0]))
    walk.arrays("classes=labels", used, low=0, high=k - 1)
    walk.arrays("masses", used, low=SMALLEST)
    factors = walk.arrays("means cholesky_factors=factors", used)
    if walk.loading:
        require((factors.diagonal(axis1=1, axis2=2) > 0).all(), "positive spreads")
        mixture.size[0] = used.stop
        mixture.log_peaks[used] = [log_peak(factor) for factor in factors]


def _replace(walk: Walker, model: Any, **parts: Any) -> None:
    """Give a state that is being loaded these parts."""
    if walk.loading:
        walk.holder = model._state = model._state._replace(**parts)


def _with_mixture(outer: Walker, k: int, d: int) -> Walker:
    """Declares the units and the Gaussians, and returns the walker for the rest of the state."""
    walk = outer.inside("model", outer.holder._state)
    size = walk.inside("gaussians", None).length("cholesky_factors", 0)
    _replace(walk, outer.holder, mixture=empty_mixture(size, d))
    _units(walk)
    _gaussians(walk.inside("gaussians", walk.holder.mixture), k)
    return walk


def _seeded_rules(walk: Walker, model: Any) -> Any:
    rules = walk.holder.rules
    _replace(walk, model, rules=rules._replace(seed=indices(walk.value("seed", rules.seed))))
    return rules


def _slots(total: Any, size: int) -> Ints:
    """Where a ring of `size` holds the latest of `total` things, oldest first."""
    return np.arange(max(total - size, 0), total) % size


def _window(walk: Walker, n_rows: int, k: int) -> Ints:
    rows = _slots(n_rows, len(walk.holder.labels))
    walk.arrays("rows=columns.T", rows)
    walk.arrays("labels", rows, low=0, high=k - 1)
    return rows


def _igmmcd(outer: Walker, k: int, d: int) -> None:
    state = _with_mixture(outer, k, d).holder
    by_class = np.bincount(in_use(state.mixture).labels)
    require((by_class <= state.rules.max_components).all(), "few Gaussians in each class")


def _gmmvrd(outer: Walker, k: int, d: int) -> None:
    walk = _with_mixture(outer, k, d)
    size = _seeded_rules(walk, outer.holder).window_size
    _detector(walk, outer.holder.detector_)
    walk.arrays("trainings=counters", gmmvrd.TRAININGS, low=0)
    wanted = walk.arrays("rows_wanted=counters", gmmvrd.WANTED, low=0, high=2 * size)
    counters = walk.holder.counters
    warned = indices(walk.value("warning_rows", min(counters[gmmvrd.WARNED], size)), below=size + 1)
    if walk.loading:
        counters[gmmvrd.WARNED] = warned
        counters[gmmvrd.STORED] = len(walk.stored["labels"])
    end = walk.length("labels", counters[gmmvrd.STORED if wanted else gmmvrd.WARNED])
    kept = slice(counters[gmmvrd.WARNED] - warned, end)
    walk.arrays("rows", kept)
    walk.arrays("labels", kept, low=0, high=k - 1)


def _limits(walk: Walker, limits: Floats) -> None:
    walk.view("log_reach", limits[ogmmfvrd.LOG_REACH, ...], low=-np.inf)
    walk.view("new_variance", limits[ogmmfvrd.NEW_VARIANCE, ...], low=0)


def _ogmmfvrd(outer: Walker, k: int, d: int) -> None:
    model = outer.holder
    walk = _with_mixture(outer, k, d)
    state = walk.holder
    _limits(walk.inside("gaussians", None), state.limits)
    _detector(walk, model.detector_)
    _window(walk, model.n_rows_seen_, k)
    walk.arrays("rows_since_drift=counters", ogmmfvrd.COLLECTED, low=-1)
    seed = indices(walk.value("seed", state.seed))
    size = len(state.pool.sizes)
    if walk.loading:
        state.counters[ogmmfvrd.LEARNED] = model.n_rows_seen_
        capacity = k * state.training.max_components
        _replace(walk, model, seed=seed, pool=empty_past(size, capacity, d))

    pool = walk.holder.pool
    slots = _slots(walk.arrays("trainings=counters", ogmmfvrd.TRAININGS, low=0), size)
    mixtures = [Mixture._make(array[slot] for array in pool[:-1]) for slot in slots]
    for slot, past in zip(slots, walk.each("past", mixtures), strict=True):
        _gaussians(past, k)
        _limits(past, pool.limits[slot])


def _dynse(outer: Walker, k: int, d: int) -> None:
    model = outer.holder
    walk = outer.inside("model", model._state)
    rules = _seeded_rules(walk, model)
    _replace(walk, model, pool=empty_pool(k, d, rules.pool_size))
    state = walk.holder
    _units(walk)
    members = _slots(walk.arrays("trainings=counters", dynse.MEMBERS, low=0), rules.pool_size)
    pool = walk.beside(Pool._make(np.moveaxis(array, 0, -1) for array in state.pool))
    pool.arrays("means", (..., members))
    pool.arrays("half_precisions", (..., members), low=0)
    pool.arrays("log_constants=constants", (..., members), low=-np.inf)
    rows = _window(walk.beside(state.window), model.n_rows_seen_, k)
    walk.arrays("support=window.support", np.ix_(rows, members), low=0, high=1)

    n = walk.length("batch_labels", state.counters[dynse.BATCHED])
    require(n < rules.batch_size + rules.fixed_position, "an unfinished batch")
    walk.arrays("batch_rows=batch", np.s_[:n])
    walk.arrays("batch_labels", np.s_[:n], low=0, high=k - 1)
    if walk.loading:
        state.counters[dynse.LEARNED] = model.n_rows_seen_
        state.counters[dynse.BATCHED] = n


PAPERS_MODELS: dict[type, Declaration] = {
    GMMVRD: _gmmvrd,
    OGMMFVRD: _ogmmfvrd,
    IGMMCD: _igmmcd,
    Dynse: _dynse,
}
