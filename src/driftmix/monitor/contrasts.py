"""How far each signal has moved from one stretch of blocks to a later one.

A signal is one aspect of one variable, or the correlation of a pair. Spread and correlation are
those of the steps from row to row, which a shift, a trend or a season hardly moves.
"""

import math
from typing import TypeAlias

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.compiling import row_kernel
from driftmix.monitor.blocks import (
    BLOCK,
    COUNT,
    HISTORY,
    MOVES,
    PRESENT,
    PRODUCTS,
    SEASON,
    STEPS,
    TOTAL,
    Blocks,
)

# Signals come in groups like the sums. ADJUSTED is the level less the season, and BEND is the
# level less the line that it has followed.
LEVEL, ADJUSTED, BEND, SPREAD, MISSING, CORRELATION = range(6)
EARLY, OLD, NEW, FACTORS = range(4)  # the lines of scratch; EARLY is the first half of OLD
ENOUGH = 4  # values in a stretch
WILD_STEPS = 5.0  # a wild value adds as much to the spread as this many usual ones
ROUNDING = 1e-13  # of a mean

Stretches: TypeAlias = tuple[int, int, int, int]  # where an earlier and a later one begin and end


@row_kernel
def _add_blocks(ring: Floats, first: int, end: int, columns: range, out: Floats) -> None:
    for block in range(first, end):
        sums = ring[block % HISTORY]
        for column in columns:
            out[column] += sums[column]


@row_kernel
def _add_up(ring: Floats, stretches: Stretches, low: int, high: int, work: Floats) -> None:
    """Write each stretch's sums, in the columns from `low` up to `high`."""
    first, end, begin, last = stretches
    columns = range(np.uint64(low), np.uint64(high))  # unsigned indices vectorise
    for column in columns:
        work[EARLY, column] = work[NEW, column] = 0.0
    _add_blocks(ring, first, (first + end) // 2, columns, work[EARLY])
    for column in columns:
        work[OLD, column] = work[EARLY, column]
    _add_blocks(ring, (first + end) // 2, end, columns, work[OLD])
    _add_blocks(ring, begin, last, columns, work[NEW])


@row_kernel
def leverage(stretches: Stretches) -> tuple[float, float]:
    """The distance between the stretches' middles over that between the earlier one's halves.

    Also return the factor by which a line that is continued so far widens the standard error.
    """
    first, end, begin, last = stretches
    lever = (begin + last - first - end) / (end - first)
    return lever, math.sqrt(1 + 4 * lever**2 * (last - begin) / (end - first + last - begin))


@row_kernel
def _compare_levels(
    typical: Floats, stretches: Stretches, j: int, work: Floats, out: Floats
) -> None:
    d = len(typical)
    early, old, new = work[EARLY], work[OLD], work[NEW]
    m, n = old[COUNT * d + j], new[COUNT * d + j]
    was = old[TOTAL * d + j] / m
    move = new[TOTAL * d + j] / n - was
    if abs(move) <= ROUNDING * abs(was):
        move = 0.0
    # One more step is counted, since a set point may make none in either stretch.
    extra = min(typical[j], abs(move)) / n
    variance = (old[STEPS * d + j] / m**2 + new[STEPS * d + j] / n**2 + extra**2) / 2
    precision = 1 / math.sqrt(variance) if variance else 0.0
    out[LEVEL * d + j] = move * precision

    season = new[SEASON * d + j] / new[PRESENT * d + j] - old[SEASON * d + j] / old[PRESENT * d + j]
    moves = old[MOVES * d + j] + new[MOVES * d + j]
    out[ADJUSTED * d + j] = (move - season) * precision * (moves > 0)

    half = early[COUNT * d + j]
    if min(half, m - half) >= ENOUGH:
        climb = (was - early[TOTAL * d + j] / half) * m / (m - half)
        lever, widening = leverage(stretches)
        out[BEND * d + j] = (move - lever * climb) * precision / widening


@row_kernel
def _compare_spreads(d: int, j: int, work: Floats, out: Floats) -> None:
    old, new, factors = work[OLD], work[NEW], work[FACTORS]
    m, n = old[COUNT * d + j], new[COUNT * d + j]
    old_steps, new_steps = old[STEPS * d + j], new[STEPS * d + j]
    moves = old[MOVES * d + j] + new[MOVES * d + j]
    # Each stretch is given two more steps of the usual size, since it may have had none.
    floor = 2 * (old_steps + new_steps) / max(moves, 1) / n + 1e-300
    was = (old_steps / m + floor) * (1 + WILD_STEPS * (1 - m / old[PRESENT * d + j]))
    now = (new_steps / n + floor) * (1 + WILD_STEPS * (1 - n / new[PRESENT * d + j]))
    # A variable that seldom changes its value says that much less about its steps.
    share = min(moves / (m + n), 1.0)
    rows = m * n / (m + n)
    out[SPREAD * d + j] = math.log(now / was) * math.sqrt(rows * share / 3)
    factors[j] = math.sqrt(share * math.sqrt(rows / 6))
    factors[d + j] = 1 / (math.sqrt(old_steps) + 1e-150)
    factors[2 * d + j] = 1 / (math.sqrt(new_steps) + 1e-150)


@row_kernel
def _compare_variable(
    typical: Floats, stretches: Stretches, j: int, work: Floats, out: Floats
) -> None:
    d = len(typical)
    first, end, begin, last = stretches
    old_rows, new_rows = BLOCK * (end - first), BLOCK * (last - begin)
    was, now = work[OLD, PRESENT * d + j] / old_rows, work[NEW, PRESENT * d + j] / new_rows
    out[MISSING * d + j] = 0.0
    if was != now:  # the arcsine makes a share's variance constant
        move = math.asin(math.sqrt(was)) - math.asin(math.sqrt(now))
        out[MISSING * d + j] = 2 * move / math.sqrt(1 / old_rows + 1 / new_rows)
    work[FACTORS, j] = np.nan
    for group in range(MISSING):
        out[group * d + j] = np.nan
    if min(work[OLD, COUNT * d + j], work[NEW, COUNT * d + j]) >= ENOUGH:
        _compare_levels(typical, stretches, j, work, out)
        _compare_spreads(d, j, work, out)


@row_kernel
def _compare_pairs(pairs: Ints, first: int, end: int, d: int, work: Floats, out: Floats) -> None:
    """The moves in Fisher's z, which 0.99 keeps finite. Their variables have been compared."""
    factors = work[FACTORS]
    old = work[OLD, PRODUCTS * d :]
    new = work[NEW, PRODUCTS * d :]
    moves = out[CORRELATION * d :]
    for pair in range(first, end):
        j, k = np.uint64(pairs[pair, 0]), np.uint64(pairs[pair, 1])
        was = 0.99 * old[pair] * factors[d:][j] * factors[d:][k]
        now = 0.99 * new[pair] * factors[2 * d :][j] * factors[2 * d :][k]
        ratio = (1 + now) * (1 - was) / ((1 - now) * (1 + was))
        moves[pair] = math.log(ratio) * factors[j] * factors[k]


@row_kernel
def compare(blocks: Blocks, stretches: Stretches, work: Floats, out: Floats) -> None:
    """Write each signal's move in standard errors of independent normal rows, or NaN."""
    _add_up(blocks.sums, stretches, 0, work.shape[1], work)
    for j in range(len(blocks.latest)):
        _compare_variable(blocks.typical, stretches, j, work, out)
    _compare_pairs(blocks.pairs, 0, len(blocks.pairs), len(blocks.latest), work, out)


@row_kernel
def compare_one(
    blocks: Blocks, stretches: Stretches, signal: int, work: Floats, out: Floats
) -> float:
    """What `compare` gives for one signal, from the sums of its own variables alone."""
    if stretches[0] >= stretches[1]:
        return np.nan
    d = len(blocks.latest)
    pair = signal - CORRELATION * d
    for side in range(1 if pair < 0 else 2):
        j = signal % d if pair < 0 else blocks.pairs[pair, side]
        for column in range(j, PRODUCTS * d, d):
            _add_up(blocks.sums, stretches, column, column + 1, work)
        _compare_variable(blocks.typical, stretches, j, work, out)
    if pair >= 0:
        _add_up(blocks.sums, stretches, PRODUCTS * d + pair, PRODUCTS * d + pair + 1, work)
        _compare_pairs(blocks.pairs, pair, pair + 1, d, work, out)
    return out[signal]
