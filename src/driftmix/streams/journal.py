"""Learning single rows in the caller's thread, since sheltering one costs more than learning it."""

from typing import Any

import numpy as np

from driftmix.core.arrays import Floats, Ints
from driftmix.core.interrupts import sheltered

SHELTERED_ROWS = 100  # sheltering this many costs about as much as a copy of a model


class Journal:
    """A copy of a model and the rows since, from which a row that was cut short is undone.

    The first rows are sheltered instead, so that a few single rows between batches cost no copy.
    """

    def __init__(self) -> None:
        self.room = SHELTERED_ROWS
        self.copy: dict[str, Any] | None = None
        self.rows: list[tuple[Floats, int]] = []

    def __reduce__(self) -> Any:
        return Journal, ()  # a model's copy starts its own

    def learn(self, model: Any, X: Floats, codes: Ints, by_code: Floats) -> None:
        if not self.room:
            self.copy = None
            self.rows = []
            self.copy = model.__getstate__()
            self.room = max(model._block_size(), SHELTERED_ROWS)
        self.room -= 1
        if self.copy is None:
            return sheltered(model._learn_one, X, codes, by_code, learning=True)
        try:
            model._learn_one(X, codes, by_code)
            self.rows.append((X.copy(), codes.item(0)))
        except BaseException:
            sheltered(self._replay, model, self.copy, by_code.shape[1], learning=True)
            raise

    def _replay(self, model: Any, copy: dict[str, Any], n_classes: int) -> None:
        model.__dict__ = copy | model.get_params(deep=False) | {"_types": model._types}
        for X, code in self.rows:
            model._learn_one(X[:1], np.array([code]), np.zeros((1, n_classes)))
