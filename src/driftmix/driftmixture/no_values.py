"""Finding codes for "no value" in a stream, and taking them out of what the model remembers."""

from collections.abc import Collection

import numpy as np

from driftmix.core.arrays import Floats
from driftmix.core.gaps import LOOK_ROWS, with_new_codes
from driftmix.driftmixture.state import State


def forget_codes(state: State, codes: list[Floats], text: Collection[int]) -> list[Floats]:
    """Each column's `codes`, with any new ones among the latest rows, which become gaps."""
    now = state.progress[0]
    history = state.history
    latest = np.arange(max(now["remembered"] - LOOK_ROWS, 0), now["remembered"])
    found = with_new_codes(codes, history.rows[latest % len(history.labels)], text)
    for j in range(len(codes)):
        if len(found[j]) > len(codes[j]):
            for column in history.rows[:, j], state.memory.raw[j]:
                column[np.isin(column, found[j])] = np.nan
            now["until_fit"] = now["until_mixture"] = 1
    return found
