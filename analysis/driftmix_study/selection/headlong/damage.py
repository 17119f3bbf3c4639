"""Damage that is planted in real tables, and how much of it HeadlongDA finds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from driftmix import HeadlongDA, Split, make_folds, seed_for
from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.selection.scaling import class_means
from driftmix_study.selection.headlong.files import Table

Rng = np.random.Generator
CELL_SHIFT, ROW_NOISE, INFLATION = 10, 5, 5  # the first two in standard deviations


def _shift_cells(X: Floats, y: Ints, hit: Bools, rng: Rng) -> None:
    X += hit * CELL_SHIFT * X.std(axis=0) * rng.choice([-1, 1], X.shape)


def _blank_cells(X: Floats, y: Ints, hit: Bools, rng: Rng) -> None:
    X[hit] = np.nan


def _add_noise(X: Floats, y: Ints, hit: Bools, rng: Rng) -> None:
    X[hit] += ROW_NOISE * X.std(axis=0) * rng.normal(size=X[hit].shape)


def _inflate(X: Floats, y: Ints, hit: Bools, rng: Rng) -> None:
    X[hit] += (INFLATION - 1) * (X - class_means(X, y, np.ones(len(X)))[y])[hit]


def _relabel(X: Floats, y: Ints, hit: Bools, rng: Rng) -> None:
    n_classes = y.max() + 1
    y[hit] = (y[hit] + rng.integers(1, n_classes, hit.sum())) % n_classes


# Each changes the cells or rows that are hit, in place. Damaged cells lie in test rows too.
Damage = Callable[[Floats, Ints, Bools, Rng], None]
TO_CELLS: dict[str, Damage] = {"bad cells": _shift_cells, "missing cells": _blank_cells}
TO_ROWS: dict[str, Damage] = {
    "noisy rows": _add_noise,
    "inflated rows": _inflate,
    "wrong labels": _relabel,
}
# What HeadlongDA should call each kind. A gap needs no finding.
RIGHT_FLAG = {
    "bad cells": "cell",
    "noisy rows": "row",
    "inflated rows": "row",
    "wrong labels": "label",
}


def _choose(shape: Any, share: float, rng: Rng) -> Bools:
    size = int(np.prod(shape))
    return (rng.permutation(size) < round(share * size)).reshape(shape)


def damaged_folds(table: Table, kind: str, share: float, run: int) -> list[Split]:
    """The run's usual folds. `planted` is the kind of damage and its mask in the training rows."""
    X, y, groups = table[0], table[1], (*table, None)[2]
    rng, splits = np.random.default_rng(seed_for(kind, run)), []
    if kind in TO_CELLS:
        X = X.copy()
        TO_CELLS[kind](X, y, cells := _choose(X.shape, share, rng), rng)
    for split in make_folds(X, y, groups, random_state=run):  # each has its own copy of the rows
        if kind in TO_CELLS:
            hit = np.delete(cells, np.asarray(split.rows), axis=0)
        else:
            hit = _choose(len(split.y_train), share, rng)
            TO_ROWS[kind](split.X_train, split.y_train, hit, rng)
        splits.append(split._replace(fit_params={**split.fit_params, "planted": (kind, hit)}))
    return splits


def diagnosis_measures(model: HeadlongDA, split: Split) -> dict[str, float]:
    """The shares of the training rows that are flagged, and of any planted damage that is found."""
    flags: dict[str, Any] = {
        "cell": model.bad_cells_.any(axis=1),
        "row": model.contaminated_,
        "label": model.mislabelled_,
    }
    n_flags = np.sum(list(flags.values()), axis=0)
    if "planted" not in split.fit_params:
        by_class = np.bincount(split.y_train, flags["row"]) / np.bincount(split.y_train)
        shares = {f"as_{name}": flagged.mean() for name, flagged in flags.items()}
        return shares | {"flagged": np.mean(n_flags > 0), "worst_class": by_class.max()}
    kind, hit = split.fit_params["planted"]
    if kind not in RIGHT_FLAG:
        return {}
    right, rows = flags[RIGHT_FLAG[kind]], hit.reshape(len(hit), -1).any(axis=1)
    return {
        "found": (model.bad_cells_ if kind in TO_CELLS else right)[hit].mean(),
        **{f"as_{name}": flagged[rows].mean() for name, flagged in flags.items()},
        "told_apart": (right & (n_flags == 1))[rows].mean(),
        # In a wide table, hardly a row is left without a bad cell.
        "flagged": np.mean(n_flags[~rows] > 0) if (~rows).sum() >= 10 else np.nan,
    }
