"""Events as record arrays, whose `row` is a position among the rows that a kernel was given."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from driftmix.core.arrays import Ints
from driftmix.streams.kernels.rows import EVENTS

Events: TypeAlias = NDArray[Any]

MAX_EVENTS = 10_000  # that a model keeps
EVENT = np.dtype([("row", np.int64), ("kind", object)])
NO_EVENTS = np.empty(0, EVENT)


def events_from_flags(flags: Ints) -> Events:
    """One event for each bit that is set."""
    (flagged,) = flags.nonzero()
    if not len(flagged):
        return NO_EVENTS
    position, kind = np.nonzero(flags[flagged, None] >> np.arange(len(EVENTS)) & 1)
    events = np.empty(len(kind), EVENT)
    events["row"], events["kind"] = flagged[position], np.array(EVENTS, object)[kind]
    return events
