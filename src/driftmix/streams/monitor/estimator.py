"""DriftMonitor: says when, where and how a stream's variables change."""

from typing import Any, Self

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from driftmix.core.arrays import Floats, blocks
from driftmix.core.interrupts import sheltered
from driftmix.core.locks import CopiedWhole, locked
from driftmix.core.parameters import between
from driftmix.core.validation import check_rows, named, remember_columns
from driftmix.streams.events import MAX_EVENTS
from driftmix.streams.monitor.watch import FALSE_ALARM_RATE, Change, Watch


class DriftMonitor(CopiedWhole):
    """Watches the variables of a stream, without labels, and reports each change once.

    It learns how much each variable moves by itself over 30 to 1,500 rows, so autocorrelation,
    seasons and heavy tails raise no alarms. That takes about the first 500 rows. Missing values
    are accepted. Neither the variables' units nor the chunking of the rows changes a result.

    Parameters
    ----------
    false_alarm_rate : float
        The false events to expect for each row, over all variables together. The default is one
        in 100,000 rows. A higher rate reports smaller changes, and sooner. A new value takes effect
        at the next `fit`.

    Attributes
    ----------
    events_ : table of the latest 10,000 changes.
        `row` is where one was reported and `start` where it began, both counted from 0.
        `variables` are those that moved, strongest first. `what` says how the first one did, and
        `size` by how much, with the sign. For "level" that is the change in its mean, in its
        earlier standard deviations. For "spread" it is the relative change in its steps from row to
        row, which is that in its standard deviation if its dependence stays as it was. For
        "missing" and for "categories" (a 0/1 variable) it is the change in the share, and for
        "correlation" the change in the correlation with the second variable.
    n_rows_seen_ : int
    """

    def __init__(self, false_alarm_rate: float = FALSE_ALARM_RATE) -> None:
        self.false_alarm_rate = false_alarm_rate

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @locked
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Forget everything, then watch the rows in order. `y` is ignored."""
        rows = check_rows(self, X, as_fitted=False)
        rate = between("false_alarm_rate", self.false_alarm_rate, 1e-12, 0.01)
        sheltered(self._restart, X, rows.shape[1], rate)
        return self._feed(rows)

    @locked
    def partial_fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Watch more rows."""
        if not hasattr(self, "_watch"):
            return self.fit(X)
        return self._feed(check_rows(self, X, as_fitted=True))

    def _restart(self, X: ArrayLike, n_features: int, rate: float) -> None:
        self._watch = Watch(n_features, rate)
        self._rate = rate
        self._changes = list[Change]()
        remember_columns(self, X)

    def _feed(self, rows: Floats) -> Self:
        if not self._watch.hold(rows):
            for block in blocks(len(rows), 2**18 // rows.shape[1] + 1):
                sheltered(self._feed_block, rows[block], learning=True)
        return self

    def _feed_block(self, rows: Floats) -> None:
        self._changes += self._watch.feed(rows)
        del self._changes[:-MAX_EVENTS]

    @property
    @locked
    def n_rows_seen_(self) -> int:
        check_is_fitted(self)
        return self._watch.n_rows

    @property
    @locked
    def events_(self) -> pd.DataFrame:
        check_is_fitted(self)
        lines = [c._replace(variables=named(self, c.variables)) for c in self._changes]
        table = pd.DataFrame(lines, columns=Change._fields)
        return table.astype({"row": int, "start": int, "size": float})
