"""The content of older files, rewritten as today's. It is then checked like any other."""

import numpy as np

from driftmix.core.storing import Stored, Walker, described, fill, indices, numbers
from driftmix.core.validation import LARGEST_VALUE
from driftmix.driftmixture.estimator import DriftMixture
from driftmix.driftmixture.loop import look_up, remember_for_long
from driftmix.driftmixture.pool import new_pool
from driftmix.driftmixture.rehearsal import NEVER
from driftmix.driftmixture.reporting import Reporter
from driftmix.driftmixture.scratch import scratch_for
from driftmix.driftmixture.state import FIRST_FIT, GRADED, with_new_mixture, with_room
from driftmix.driftmixture.stored import (
    blank_state,
    declare_reporter,
    declare_short_memory,
    declare_state,
)
from driftmix.headlong.gaps import GapModel
from driftmix.monitor.alerts import Alarm
from driftmix.monitor.blocks import HISTORY
from driftmix.monitor.stored import declare_alarm, declare_position, declare_watch
from driftmix.monitor.watch import Watch
from driftmix.saving.streams import fresh_state


def _watch_from_2(watch: Watch, stored: Stored, d: int) -> Stored:
    """Its sums were about each variable's first value. The limits are learned again from them."""
    now = declare_position(Walker(watch, stored), d)
    blocks = watch.state.blocks
    n_pairs = len(blocks.pairs)
    old = stored["blocks"]
    origin = numbers(old["origin"], d, gaps=True)
    sums = numbers(old["sums"], HISTORY, 6 * d + n_pairs, gaps=True)
    count, total, squares, steps, moves, season, products = np.hsplit(sums, d * np.arange(1, 7))
    squares = np.maximum(squares - total**2 / np.maximum(count, 1), 0)
    total = total + count * np.nan_to_num(origin)
    blocks.sums[:] = np.hstack([count, count, total, steps, moves, season, squares, products])
    blocks.latest[:] = blocks.anchor[:] = origin + numbers(old["latest"], 3, d)[0]
    blocks.typical[:] = numbers(old["typical"], 2, d, low=0)[0]
    watch.relearn()
    since = indices(stored["signals"]["since"], 4 * d + n_pairs, below=now + 3)
    level, spread, missing, adjusted, correlation = np.split(since, d * np.arange(1, 5))
    watch.state.signals.since[:] = np.r_[level, adjusted, level, spread, missing, correlation]
    return described(watch, declare_watch, d)


def _monitor_from_2(stored: Stored, d: int) -> None:
    rate = numbers(stored["false_alarm_rate"], low=1e-12, high=0.01)
    stored |= _watch_from_2(Watch(d, rate), stored, d)
    stored["alarm"] = described(Alarm(d, stored["n_rows"]), declare_alarm, d)
    stored["clock"] = None


def _start_long_memory(fitted: Stored, d: int) -> None:
    """Version 1 has none, so it begins with the remembered rows and the four experts' weights."""
    stored = fitted["model"]
    learned = indices(fitted["rows_seen"])
    k = len(fitted["class_order"])
    fresh = fresh_state(DriftMixture, fitted["parameters_in_force"], d)
    state = blank_state(fresh, stored, learned, k, k)
    declare_short_memory(Walker(state, stored), k, d)
    rows = np.array(stored["rows"], float, order="C")
    labels = state.memory.labels[: len(rows)]

    stack = state.stack
    stack.weights[: len(stack.present)] = 0
    fill(stack.weights[:4], stored["stack"]["weights"])
    fill(stack.covariance[:4, :4], stored["stack"]["covariance"])
    fill(stack.hedge, stored["stack"]["hedge"], low=0, high=1)
    stack.counts[:] = np.bincount(labels, minlength=k)
    state = with_room(state, len(rows))
    scratch = scratch_for(state)
    for x, label in zip(rows, labels, strict=True):
        look_up(state, scratch, x)
        remember_for_long(state, scratch, x, label)
    stack.ages[0] = np.log(len(rows))
    if learned >= FIRST_FIT:
        state = with_new_mixture(state)

    reporter = Reporter(d)
    reporter.watch.first_row = first_row = learned - len(rows)
    reporter.watch.feed(rows)
    undecided = stored["schedule"]["until_verdict"]
    reporter.concepts = [first_row + stored["starts"]["former_concept" if undecided else "concept"]]
    stored |= described(state, declare_state, learned, k, k, d)
    declare_reporter(Walker(reporter, stored["long_memory"], loading=False), state, d)


def _driftmixture_from(version: int, content: Stored, d: int) -> None:
    """It takes every row for the very next one. Its only mistakes are those that raise alarms."""
    fitted = content["fitted"]
    stored = fitted["model"]
    content["parameters"]["delay"] = fitted["parameters_in_force"]["delay"] = 0
    errors = stored["cumulative_errors"]
    latest = np.diff(errors, prepend=errors[0])[-GRADED:]
    stored |= {
        "mistakes": np.roll(np.pad(latest, (GRADED - len(latest), 0)), fitted["rows_seen"]),
        "shares_since": 0,
        "pool": new_pool()._asdict(),
        "rehearsal": {"due": NEVER},
        "no_value_codes": fitted["no_value_codes"],
    }
    if version == 1:
        fitted["parameters_in_force"]["class_weight"] = None
        fitted["events"] |= {"start": fitted["events"]["row"], "what": "", "size": np.nan}
        _start_long_memory(fitted, d)
    else:
        memory = stored["long_memory"]
        memory["monitor"] = _watch_from_2(Watch(d), memory["monitor"], d)


def _headlong_from_1(stored: Stored, k: int) -> None:
    """It has the normal models only, and mends no cell."""
    choices = stored.get("choices", stored)
    columns = choices.get("columns", slice(None))
    stored["alone"] = {
        "mender": None,
        "scaling": {name: values[columns] for name, values in stored["scaling"].items()},
        "classes": stored["classes"],
        "kernel": None,
        "weights": [choices["sharpness"]],
        "offsets": np.zeros(k),
    }
    choices |= {"wrong": np.zeros_like(choices.get("bad")), "bad_cells": np.zeros((0, 2), int)}
    stored |= {"mender": None, "isolation": None, "kernels": []}


def _headlong_from_2(stored: Stored, k: int, d: int) -> None:
    """No gap says anything about the class, and no value lies outside the ranges."""
    stored["ranges"] = np.tile([-LARGEST_VALUE, LARGEST_VALUE], (d, 1))
    for blend in stored, stored["alone"]:
        blend |= {"gaps": vars(GapModel.empty(k)), "typicality": None}
        if blend.get("mender"):
            blend["mender"]["limit"] = 0
    if choices := stored.get("choices"):  # which a selected model lacks
        stored["learned"] = stored | choices | {"batches": np.zeros_like(choices["bad"], int)}


def upgrade(content: Stored, version: int) -> None:
    if version >= 3:
        return
    name = content["estimator"]
    stored = content["fitted"]
    k = np.size(content["classes"])
    d = content["n_features"]
    is_headlong = name in ("HeadlongDA", "SelectedModel")
    if version == 1:
        names = content["feature_names"]
        content |= {"column_names": None if names is None else list(names), "levels": []}
        stored["log_weights"] = np.zeros(k)
        if is_headlong:
            _headlong_from_1(stored, k)
        elif name == "Dynse":  # it works in the units of X
            for parameters in content["parameters"], stored["parameters_in_force"]:
                parameters["standardise"] = False
    stored |= {"no_value_codes": [[]] * d, "typicality": None}
    if is_headlong:
        _headlong_from_2(stored, k, d)
    elif name == "DriftMonitor":
        _monitor_from_2(stored, d)
    elif name == "DriftMixture":
        _driftmixture_from(version, content, d)
