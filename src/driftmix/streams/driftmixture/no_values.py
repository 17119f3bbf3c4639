"""Finding codes for "no value" in a stream, and taking them out of what the model remembers."""

from collections.abc import Collection

import numpy as np

from driftmix.core.arrays import Floats
from driftmix.core.gaps import no_value_codes
from driftmix.streams.driftmixture.state import State

FIRST_LOOK, WINDOW = 64, 1024  # rows; the looks thin out until they are a window apart


def next_look(n_rows: int) -> int:
    """The size of the long memory, above `n_rows`, at which the latest rows are next examined."""
    return min(max(1 << n_rows.bit_length(), FIRST_LOOK), (n_rows // WINDOW + 1) * WINDOW)


def forget_codes(state: State, codes: list[Floats], text: Collection[int]) -> list[Floats]:
    """Each column's `codes`, with any new ones among the latest rows, which become gaps."""
    now, history = state.progress[0], state.history
    places = np.arange(max(now["remembered"] - WINDOW, 0), now["remembered"]) % len(history.labels)
    latest, codes = history.rows[places], list(codes)
    # Only an extreme that recurs is worth a closer look.
    extremes = np.fmin.reduce(latest), np.fmax.reduce(latest)
    recurs = [((latest == end).sum(axis=0) > 1) & (end != 0) & (end != 1) for end in extremes]
    for j in set(np.flatnonzero(np.any(recurs, axis=0)).tolist()).difference(text):
        if len(found := no_value_codes(latest[:, j])):
            codes[j] = np.union1d(codes[j], found)
            for column in history.rows[:, j], state.memory.raw[j]:
                column[np.isin(column, found)] = np.nan
            now["until_fit"] = now["until_mixture"] = 1
    return codes
