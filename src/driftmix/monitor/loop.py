"""The monitor's main loop: test at every scale, find where a change began, and confirm it.

Time is counted in blocks, and `now` is the number of whole ones.
"""

from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import row_kernel
from driftmix.monitor.blocks import BLOCK, HISTORY, Blocks, add_block
from driftmix.monitor.contrasts import (
    BEND,
    CORRELATION,
    SPREAD,
    Stretches,
    compare,
    compare_one,
    leverage,
)
from driftmix.monitor.lapses import LEARNING, REVIEW, lapse
from driftmix.monitor.limits import SCALES, STRIDES, Limits, forget, learn, renew

PERSISTENCE = 5  # the blocks that a change must last
PLAIN_PERSISTENCE = 3  # the same for a level that is past twice its limit
MOVED = 0.7  # of its limit, for a signal to be a part of an event
THROUGHOUT = 0.27  # of a contrast, which each part of its stretches must show
BRIEF = 28  # blocks; a state is also brief if it is no longer than SOON
SOON = 5  # times the scale at which a change shows
RESTLESS = 2  # after this many brief states in a row, changes are a signal's usual swings
SLOW = 6  # a change that shows only from this scale on may be a trend
NONE = -1


class Signals(NamedTuple):
    since: Ints  # the first block after each one's last change
    suspected: Ints  # the block at which a change seems to have begun, or NONE
    seen_at: Ints  # the index of the scale that saw it, with the change's sign
    last_seen_at: Ints  # the same for the last change
    brief_states: Ints  # how many have come in a row


class State(NamedTuple):
    blocks: Blocks
    limits: Limits
    signals: Signals
    lapses: Ints  # why each variable is not watched
    moved: Floats  # for an event's signals, the contrast over its limit, and otherwise 0
    work: Floats  # scratch: 4 × sum
    contrasts: Floats  # scratch: 2 × signal


@row_kernel
def _contrast(state: State, signal: int, stretches: Stretches) -> float:
    return compare_one(state.blocks, stretches, signal, state.work, state.contrasts[1])


@row_kernel
def _around(state: State, signal: int, split: int, now: int) -> Stretches:
    """The blocks since `split`, and up to twice as many before it."""
    first = max(split - 2 * (now - split), state.signals.since[signal], now - HISTORY)
    return first, split, split, now


@row_kernel
def _suspect(state: State, signal: int, seen_at: int, now: int) -> None:
    """Find the split of a test's blocks that gives the largest contrast of its sign."""
    if state.signals.suspected[signal] != NONE:
        return
    size = SCALES[abs(seen_at)]
    first = now - 3 * size
    best = 0.0
    state.signals.seen_at[signal] = seen_at
    for split in range(first + 1, now, 1 + size // 24):
        value = seen_at * _contrast(state, signal, (first, split, split, now))
        if value > best:
            best = value
            state.signals.suspected[signal] = split


@row_kernel
def try_scales(state: State, now: int) -> None:
    """Make the tests that are due, and learn from them."""
    signals = state.signals
    contrasts = state.contrasts[0]
    for scale in range(len(SCALES)):
        size = SCALES[scale]
        first = now - 3 * size
        if now % STRIDES[scale] or first < 0:
            continue
        compare(state.blocks, (first, now - size, now - size, now), state.work, contrasts)
        limits = state.limits.in_force[scale]
        for signal in range(len(contrasts)):
            if signals.since[signal] > first:
                if signals.brief_states[signal] < RESTLESS:
                    contrasts[signal] = np.nan
            elif scale and abs(contrasts[signal]) > limits[signal]:
                _suspect(state, signal, scale if contrasts[signal] > 0 else -scale, now)
        learn(state.limits, scale, now, contrasts)


@row_kernel
def _move(state: State, signal: int, stretches: Stretches) -> float:
    """A contrast, with a bend's on the scale of a level's."""
    value = _contrast(state, signal, stretches)
    if signal // len(state.lapses) == BEND and abs(value) > 0:
        return value * leverage(stretches)[1]
    return value


@row_kernel
def _holds(state: State, signal: int, stretches: Stretches) -> bool:
    """Whether the move shows in each third of either stretch, which a burst's does not."""
    first, split, _, now = stretches
    whole = _move(state, signal, stretches)
    begin = min(split + 1, now - 3)  # the change may have come late in its block
    for third in range(3):
        start = begin + (now - begin) * third // 3
        stop = begin + (now - begin) * (third + 1) // 3
        later = _move(state, signal, (first, split, start, stop))
        start = first + (split - first) * third // 3
        stop = first + (split - first) * (third + 1) // 3
        earlier = _move(state, signal, (start, max(stop, min(start + 2, split)), split, now))
        if not (later / whole > THROUGHOUT and earlier / whole > THROUGHOUT):
            return False
    return True


@row_kernel
def _aspect(signal: int, d: int) -> int:
    """The signal that stands for this one: a variable's three levels count as one."""
    return signal % d if signal < SPREAD * d else signal


@row_kernel
def _goes_on(state: State, signal: int, stretches: Stretches) -> bool:
    """Whether a change is more of the last one: soon after it, and slow or along the same line."""
    d = len(state.lapses)
    seen = state.signals.seen_at[signal]
    last = state.signals.last_seen_at[_aspect(signal, d)]
    size = SCALES[abs(seen)]
    if seen * last <= 0 or stretches[1] - state.signals.since[signal] > SOON * size:
        return False
    if size >= max(SCALES[abs(last)] / 2, SLOW):
        return True
    if signal >= BEND * d:
        return False
    bend = _move(state, BEND * d + signal % d, stretches)
    return not bend / _move(state, signal, stretches) > 0.5


@row_kernel
def _restart(state: State, signal: int, split: int, size: int, now: int) -> None:
    """Start anew after the block in which the signal changed, as seen at a scale of `size`."""
    signals = state.signals
    brief = signals.since[signal] > 0 and split - signals.since[signal] < max(BRIEF, SOON * size)
    signals.brief_states[signal] = min(signals.brief_states[signal] + 1, RESTLESS) if brief else 0
    signals.since[signal] = max(split + 1, signals.since[signal])
    signals.suspected[signal] = NONE
    if signals.brief_states[signal] < RESTLESS:
        forget(state.limits, signal, split, now)


@row_kernel
def _mark_moved(state: State, leader: int, now: int) -> None:
    """Find every signal that moved with `leader`."""
    signals = state.signals
    split = signals.suspected[leader]
    scale = 1
    while scale + 1 < len(SCALES) and SCALES[scale] < now - split:
        scale += 1
    for signal in range(len(state.moved)):
        stretches = _around(state, signal, split, now)
        contrast = _contrast(state, signal, stretches)
        share = abs(contrast) / state.limits.in_force[scale, signal]
        if signals.suspected[signal] == NONE:
            moved = share > MOVED and signals.since[signal] <= max(3 * split - 2 * now, 0)
        else:
            limit = state.limits.in_force[abs(signals.seen_at[signal]), signal]
            moved = abs(signals.suspected[signal] - split) <= 1 and abs(contrast) > MOVED * limit
            share = max(share, 1.0)
        state.moved[signal] = np.sign(contrast) * share if moved else 0.0


@row_kernel
def _restart_moved(state: State, leader: int, now: int) -> None:
    """Restart all the signals of each variable that moved."""
    d = len(state.lapses)
    moved = state.moved
    split = state.signals.suspected[leader]
    scale = abs(state.signals.seen_at[leader])
    changed = state.contrasts[0]
    for j in range(d):
        changed[j] = 0.0
        for signal in range(j, CORRELATION * d, d):
            changed[j] += abs(moved[signal])
    for signal in range(len(moved)):
        j = k = signal % d
        if signal >= CORRELATION * d:
            pair = state.blocks.pairs[signal - CORRELATION * d]
            j, k = pair[0], pair[1]
            if changed[j] or changed[k]:  # a variable's own change explains its correlations'
                moved[signal] = 0.0
        if moved[signal]:
            state.signals.last_seen_at[_aspect(signal, d)] = scale if moved[signal] > 0 else -scale
        if moved[signal] or changed[j] or changed[k]:
            _restart(state, signal, split, SCALES[scale], now)


@row_kernel
def _confirm(state: State, now: int) -> int:
    """The block at which a change to be reported began, or NONE."""
    signals = state.signals
    d = len(state.lapses)
    for signal in range(len(signals.since)):
        split = signals.suspected[signal]
        if split == NONE or now - split < PLAIN_PERSISTENCE:
            continue
        seen = signals.seen_at[signal]
        stretches = _around(state, signal, split, now)
        contrast = np.sign(seen) * _contrast(state, signal, stretches)
        limit = state.limits.in_force[abs(seen), signal]
        plain = signal < BEND * d and contrast > 2 * limit and not signals.brief_states[signal]
        if now - split < PERSISTENCE and not plain:
            continue
        if not (contrast > MOVED * limit and _holds(state, signal, stretches)):
            signals.suspected[signal] = NONE
        elif _goes_on(state, signal, stretches):
            signals.last_seen_at[_aspect(signal, d)] = seen
            _restart(state, signal, split, SCALES[abs(seen)], now)
        else:
            _mark_moved(state, signal, now)
            _restart_moved(state, signal, now)
            return split
    return NONE


@row_kernel
def _review(state: State, now: int) -> bool:
    """Note why each variable is not watched, and return whether that has changed for any."""
    news = False
    for j in range(len(state.lapses)):
        reason = lapse(state.blocks, state.limits.in_force, j, now)
        news |= reason != state.lapses[j]
        state.lapses[j] = reason
    return news


@row_kernel
def _renewal(state: State, now: int) -> int:
    """The blocks between two renewals of the limits: few while there is much to learn."""
    if now <= 4 * REVIEW:
        return 4
    settled = LEARNING not in state.lapses
    for since in state.signals.since:
        settled &= now - since > HISTORY
    return 4 * REVIEW if settled else REVIEW


@row_kernel
def run(state: State, rows: Floats, seasons: Floats, before: int) -> tuple[int, int]:
    """Go through whole blocks of rows, each with its line of `seasons`, until there is news.

    Return the blocks done, and the one at which an event began, or NONE.
    """
    for block in range(len(rows) // BLOCK):
        now = before + block + 1
        add_block(state.blocks, now - 1, rows[BLOCK * block : BLOCK * (block + 1)], seasons[block])
        if now % 4 == 0 and now % _renewal(state, now) == 0:
            renew(state.limits, now)
        try_scales(state, now)
        split = _confirm(state, now)
        if (now % REVIEW == 0 and _review(state, now)) or split != NONE:
            return block + 1, split
    return len(rows) // BLOCK, NONE
