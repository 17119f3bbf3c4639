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
    extremes: Floats  # side × segment, as a ring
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
def lasting_extreme(extremes: Floats, n_segments: int) -> float:
    """The largest extreme if it is recent, and otherwise the largest that is not next to it."""
    first = max(n_segments - KEPT, 0)
    top = first
    for segment in range(first, n_segments):
        if extremes[segment % KEPT] > extremes[top % KEPT]:
            top = segment
    if n_segments - top <= RECENT:
        return extremes[top % KEPT]
    runner_up = -np.inf
    for segment in range(first, n_segments):
        if abs(segment - top) > 1:
            runner_up = max(runner_up, extremes[segment % KEPT])
    return runner_up


@row_kernel
def _recent_median(extremes: Floats, n_segments: int) -> float:
    first = max(n_segments - 2 * RECENT, 0)
    median = np.inf
    for segment in range(first, n_segments):
        value = extremes[segment % KEPT]
        not_above = 0
        for other in range(first, n_segments):
            not_above += extremes[other % KEPT] <= value
        if 2 * not_above >= n_segments - first:
            median = min(median, value)
    return median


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
) -> None:
    """Learn each value of `learned`, then write how far that of `tested` breaks the limits.

    That is the signed excess over the range plus `slack`, times a weight that grows with the number
    of independent values behind the range: one in `scale`. NaN is neither learned nor tested.
    """
    extremes, limits = records.extremes[j, signal], records.limits[j, signal]
    usual = records.usual[j, signal]
    count = records.counts[j, signal]
    high, low = limits[HIGH], limits[LOW]
    place = count // SEGMENT % KEPT
    top, bottom = extremes[HIGH, place], extremes[LOW, place]
    for t in range(len(tested)):
        if not math.isnan(learned[t]):
            if count % SEGMENT == 0:
                top = bottom = -np.inf
            top, bottom = max(top, learned[t]), max(bottom, -learned[t])
            high, low = max(high, top), max(low, bottom)
            count += 1
            if count % SEGMENT == 0:
                extremes[HIGH, place], extremes[LOW, place] = top, bottom
                high = lasting_extreme(extremes[HIGH], count // SEGMENT)
                low = lasting_extreme(extremes[LOW], count // SEGMENT)
                for side in HIGH, LOW:
                    usual[side] = _recent_median(extremes[side], count // SEGMENT)
                place = count // SEGMENT % KEPT
        out[t] = 0.0
        if tested[t] > high and count:
            out[t] = _score(tested[t], high, min(usual[LOW], low) + slack, count, scale)
        elif -tested[t] > low and count:
            out[t] = -_score(-tested[t], low, min(usual[HIGH], high) + slack, count, scale)
    if count % SEGMENT:
        extremes[HIGH, place], extremes[LOW, place] = top, bottom
    limits[HIGH], limits[LOW] = high, low
    records.counts[j, signal] = count


@row_kernel
def _score(value: float, limit: float, other_side: float, count: int, scale: int) -> float:
    """The range reaches to the other side's usual extreme, which no wild value there can move."""
    n = max(min(count, KEPT * SEGMENT) / scale, 1.0)
    width = max(limit + other_side, 0.0) + 1e-12 * abs(value) + 1e-300  # rounding is no news
    return (value - limit) / width * math.log(n) * n / (n + NOVICE)
