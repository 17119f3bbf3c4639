"""Finding a variable's cycles: waves that would hide a step, and edges that would pass for one."""

import numpy as np
from scipy.fft import rfft

from driftmix.core.arrays import Floats, Ints

WAVES, MIN_CYCLES = 3, 3  # the most sine waves in a variable, and how often each must have come
PROMINENCE = 40.0  # a peak's power over its neighbours' median, which noise all but never reaches
PADDING = 8  # frequencies tried for each one that the blocks resolve
EDGES = 32  # the changes that each signal remembers
_NEIGHBOURS = PADDING * np.array([-6, -5, -4, -3, -2, 2, 3, 4, 5, 6])


def fit_seasons(totals: Floats, counts: Floats, ahead: int) -> Floats:
    """The sine waves in the blocks' means, continued `ahead`; NaN for a variable that has none.

    All arrays are block × variable.
    """
    n, d = totals.shape
    level = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    centred = (totals - counts * level) / np.maximum(counts, 1)
    waves = np.zeros((n + ahead, d))
    found = np.zeros(d, bool)
    searched = np.arange(d)
    for _ in range(WAVES):
        rest = (centred - waves[:n])[:, searched]
        spectrum = rfft(rest.T, PADDING * n)
        power = spectrum.real**2 + spectrum.imag**2
        each = np.arange(len(searched))
        peak = MIN_CYCLES * PADDING + power[:, MIN_CYCLES * PADDING : -PADDING].argmax(axis=1)
        around = np.clip(peak[:, None] + _NEIGHBOURS, PADDING, power.shape[1] - 1)
        clear = power[each, peak] > PROMINENCE * np.median(power[each[:, None], around], axis=1)
        if not len(searched := searched[clear]):
            break
        # The top of the parabola through the peak and the two frequencies beside it.
        left, top, right = (power[each, peak + side][clear] for side in (-1, 0, 1))
        exact = peak[clear] + np.clip((left - right) / (2 * (left - 2 * top + right)), -1, 1)
        wave = np.exp(2j * np.pi * np.outer(np.arange(n + ahead), exact) / (PADDING * n))
        amplitude = 2 * (rest[:, clear] / wave[:n]).mean(axis=0)
        waves[:, searched] += (amplitude * wave).real
        found[searched] = True
    return np.where(found, waves, np.nan)


def recurs(edges: Ints) -> bool:
    """Whether the last change came one and two cycles ago too, and was undone alike each time.

    `edges` holds the block of each change, with its sign, or 0. A cycle may have any length.
    """
    signed = edges * np.sign(edges[-1])
    same = signed[signed > 0]
    opposite = -signed[signed < 0]
    if not len(opposite):  # a staircase never comes back
        return False
    cycles = same[-1] - same[:-1, None]
    slack = 2 + cycles / 100
    twice = (np.abs(same[-1] - 2 * cycles - same[:-1]) <= slack).any(axis=1)
    undone = (np.abs(opposite[-1] - cycles - opposite[:-1]) <= slack).any(axis=1)
    return bool((twice & undone & (cycles[:, 0] > same[-1] - opposite[-1])).any())
