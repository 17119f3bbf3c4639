"""The range that a signal has kept to, and how far a new value breaks it.

The signal's past is cut into segments, of which only the extremes are kept. An extreme that came
once is forgotten after a few segments, and one that came again holds for as long as both are kept.
"""

import math
from typing import NamedTuple

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import row_kernel

SEGMENT = 128  # values
KEPT = 96  # segments
RECENT = 6  # segments, in which even a lone extreme holds
NOVICE = 30.0  # with this many independent values behind it, a range counts half
HIGH, LOW = 0, 1  # the sides; the low one holds negated values, so both are maxima


class Records(NamedTuple):
    """Each array begins with variable × signal."""

    counts: Ints  # of the values learned
    extremes: Floats  # side × segment, newest first: that is the unfinished one
    limits: Floats  # side
    usual: Floats  # side: the median extreme of the recent segments


def no_records(*shape: int) -> Records:
    return Records(
        counts=np.zeros(shape, np.int64),
        extremes=np.full((*shape, 2, KEPT), -np.inf),
        limits=np.full((*shape, 2), -np.inf),
        usual=np.full((*shape, 2), np.inf),
    )


@row_kernel
def _largest(values: Floats, start: float) -> float:
    for value in values:
        start = value if value > start else start
    return start


@row_kernel
def lasting_extreme(extremes: Floats) -> float:
    """The largest extreme if it is recent, and otherwise the largest that is not next to it."""
    largest = _largest(extremes, -np.inf)
    age = 0
    while age < len(extremes) - 1 and extremes[age] != largest:
        age += 1
    if age < RECENT:
        return largest
    return _largest(extremes[age + 2 :], _largest(extremes[: age - 1], -np.inf))


@row_kernel
def _median(values: Floats) -> float:
    median = np.inf
    for value in values:
        not_above = 0
        for other in values:
            not_above += other <= value
        median = value if (2 * not_above >= len(values)) & (value < median) else median
    return median


@row_kernel
def _learn(records: Records, j: int, signal: int, values: Floats) -> None:
    """Take in values that do not reach beyond the unfinished segment."""
    extremes, limits = records.extremes[j, signal], records.limits[j, signal]
    top = extremes[HIGH, 0]
    bottom = extremes[LOW, 0]
    n = 0
    for value in values:
        top = value if value > top else top
        bottom = -value if -value > bottom else bottom
        n += not math.isnan(value)
    extremes[HIGH, 0], extremes[LOW, 0] = top, bottom
    records.counts[j, signal] += n
    n_segments, unfinished = divmod(records.counts[j, signal], SEGMENT)
    for side in range(2):
        own = extremes[side]
        limits[side] = max(limits[side], own[0])
        if n and not unfinished:
            limits[side] = lasting_extreme(own)
            records.usual[j, signal, side] = _median(own[: min(n_segments, 2 * RECENT + 1)])
            for age in range(KEPT - 1, 0, -1):
                own[age] = own[age - 1]
            own[0] = -np.inf


@row_kernel
def _within(values: Floats, limits: Floats) -> bool:
    outside = 0
    for t in range(len(values)):
        outside += (values[t] > limits[HIGH]) | (-values[t] > limits[LOW])
    return outside == 0


@row_kernel
def scan(
    records: Records,
    j: int,
    signal: int,
    scale: int,
    slack: float,
    tested: Floats,
    learned: Floats,
    out: Floats,
) -> bool:
    """Write how far each value of `tested` breaks the limits, then learn that of `learned`.

    That is the signed excess over the range plus `slack`, times a weight that grows with the number
    of independent values behind the range: one in `scale`. NaN is neither learned nor tested.
    Return whether any limit was broken.
    """
    limits, usual = records.limits[j, signal], records.usual[j, signal]
    for t in range(len(tested)):
        out[t] = 0.0
    broken = False
    t = 0
    while t < len(tested):
        count = records.counts[j, signal]
        end = min(t + SEGMENT - count % SEGMENT, len(tested))
        if not _within(tested[t:end], limits):
            end = t + 1
            while _within(tested[end - 1 : end], limits):
                end += 1
            _learn(records, j, signal, learned[t : end - 1])
            t = end - 1
            count = records.counts[j, signal]
            for side, sign in (HIGH, 1.0), (LOW, -1.0):
                if count >= NOVICE and sign * tested[t] > limits[side]:
                    other_side = min(usual[1 - side], limits[1 - side]) + slack
                    out[t] = sign * _score(sign * tested[t], limits[side], other_side, count, scale)
                    broken = True
        _learn(records, j, signal, learned[t:end])
        t = end
    return broken


@row_kernel
def _score(value: float, limit: float, other_side: float, count: int, scale: int) -> float:
    """The range reaches to the other side's usual extreme, which no wild value there can move."""
    n = max(min(count, KEPT * SEGMENT) / scale, 1.0)
    width = max(limit + other_side, 0.0) + 1e-12 * abs(value) + 1e-300  # rounding is no news
    return (value - limit) / width * math.log(n) * n / (n + NOVICE)
