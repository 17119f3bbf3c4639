"""The quantities of a DriftMonitor, which are also a part of DriftMixture."""

import numpy as np
import pandas as pd

from driftmix.core.validation import LARGEST_VALUE
from driftmix.monitor.alerts import Alarm
from driftmix.monitor.blocks import BLOCK, HISTORY, LASTING
from driftmix.monitor.clock import NO_TIME, Clock
from driftmix.monitor.estimator import DriftMonitor
from driftmix.monitor.lapses import REASONS
from driftmix.monitor.limits import SCALES
from driftmix.monitor.loop import NONE
from driftmix.monitor.watch import (
    FIRST_SEASONS,
    LONGEST_FORECAST,
    MAX_LAPSES,
    Change,
    Unwatched,
    Watch,
)
from driftmix.saving.alarm import describe_alarm, restore_alarm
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
from driftmix.streams.events import MAX_EVENTS

_VALUES = "sums latest anchor typical moves doubted"
_COUNTS = "n_moves doubted_rows n_doubted"
_LIMITS = "spans variances in_force"


def describe_watch(watch: Watch) -> Stored:
    return {
        **pick(watch, "first_row n_rows seasons edges lapsed_at"),
        "unfinished": watch.unfinished[: watch.n_rows % BLOCK],
        "blocks": pick(watch.state.blocks, f"{_VALUES} {_COUNTS}"),
        "limits": pick(watch.state.limits, _LIMITS),
        "signals": watch.state.signals._asdict(),
        "lapses": watch.state.lapses,
        "past_lapses": [tuple(lapse) for lapse in watch.past_lapses],
    }


def restore_watch(watch: Watch, stored: Stored) -> None:
    d = len(watch.state.lapses)
    watch.first_row, watch.n_rows = indices(stored["first_row"]), indices(stored["n_rows"])
    now, held = divmod(watch.n_rows, BLOCK)
    bounds = {"low": -LARGEST_VALUE, "high": LARGEST_VALUE}
    fill(watch.unfinished[:held], stored["unfinished"], gaps=True, **bounds)
    ahead = indices(len(stored["seasons"]), low=1, below=LONGEST_FORECAST + 1)
    require(now + ahead >= FIRST_SEASONS, "seasons up to their next fit")
    watch.seasons = numbers(stored["seasons"], ahead, d, gaps=True)
    if "origin" in stored["blocks"]:
        return _watch_from_version_2(watch, stored)
    blocks, limits, signals = watch.state[:3]
    fill_fields(blocks, stored["blocks"], _VALUES, gaps=True)
    fill_fields(blocks, stored["blocks"], _COUNTS, low=0, high=watch.n_rows)
    doubted_for = BLOCK * now - blocks.doubted_rows[:, 0]
    require((blocks.n_doubted <= np.minimum(doubted_for, LASTING - 1)).all(), "few doubted values")
    fill_fields(limits, stored["limits"], _LIMITS, gaps=True, low=0, high=np.inf)
    fill_fields(signals, stored["signals"], "since suspected brief_states", low=NONE, high=now + 2)
    scales = {"low": 1 - len(SCALES), "high": len(SCALES) - 1}
    fill_fields(signals, stored["signals"], "seen_at last_seen_at", **scales)
    recent = (signals.suspected > max(now - HISTORY, 0)) & (signals.suspected < now)
    require((recent | (signals.suspected == NONE)).all(), "suspicions about recent blocks")
    fill(watch.edges, stored["edges"], low=-now, high=now)
    fill(watch.lapsed_at, stored["lapsed_at"], low=0, high=now)
    fill(watch.state.lapses, stored["lapses"], low=0, high=len(REASONS) - 1)
    watch.past_lapses = [
        Unwatched(indices(j, below=d), indices(first), indices(last), str(reason))
        for j, first, last, reason in stored["past_lapses"][:MAX_LAPSES]
    ]


def _watch_from_version_2(watch: Watch, stored: Stored) -> None:
    """Its sums were about each variable's first value. The limits are learned again from them."""
    blocks, _, signals = watch.state[:3]
    d, n_pairs = len(blocks.latest), len(blocks.pairs)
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
    since = indices(stored["signals"]["since"], 4 * d + n_pairs, below=watch.n_rows // BLOCK + 3)
    level, spread, missing, adjusted, correlation = np.split(since, d * np.arange(1, 5))
    signals.since[:] = np.concatenate([level, adjusted, level, spread, missing, correlation])


def _describe_clock(clock: Clock) -> Stored:
    older = np.array(list(clock.older.items()), np.int64).reshape(-1, 2)
    return {**pick(clock, "unit zone first_row"), "latest": np.array(clock.latest), "older": older}


def _restored_clock(stored: Stored, n_rows: int) -> Clock:
    require(stored["unit"] in ("us", "ns"), "a unit of time")
    clock = Clock(stored["unit"], stored["zone"], indices(stored["first_row"], below=n_rows + 1))
    pd.Timestamp(0, tz=clock.zone)  # refuses what is no zone
    any_time = {"low": NO_TIME, "below": 2**63}
    clock.latest.extend(indices(stored["latest"], len(stored["latest"]), **any_time).tolist())
    clock.older = dict(indices(stored["older"], len(stored["older"]), 2, **any_time).tolist())
    return clock


def describe_monitor(model: DriftMonitor) -> Stored:
    model._catch_up()
    changes = [tuple(change) for change in model._changes]
    return {
        "false_alarm_rate": model._rate,
        "events": changes,
        "alarm": describe_alarm(model._alarm),
        "clock": model._clock and _describe_clock(model._clock),
        **describe_codes(model),
        **describe_watch(model._watch),
    }


def restore_monitor(model: DriftMonitor, stored: Stored) -> None:
    d, model._rate = model.n_features_in_, numbers(stored["false_alarm_rate"], low=1e-12, high=0.01)
    model._watch, model._changes = Watch(d, model._rate), []
    restore_watch(model._watch, stored)
    restore_codes(model, stored)
    model._waiting = []
    clock = stored.get("clock")
    model._clock = _restored_clock(clock, model._watch.n_rows) if clock else None
    model._alarm = Alarm(d, model._watch.n_rows)
    if "alarm" in stored:  # from version 3 on
        restore_alarm(model._alarm, stored["alarm"])
    for row, start, variables, what, size in stored["events"][:MAX_EVENTS]:
        variables = tuple(indices(variables, len(variables), below=d).tolist())
        model._changes.append(
            Change(indices(row), indices(start), variables, str(what), float(size))
        )
