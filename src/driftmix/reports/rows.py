"""How the rows of a user's table hang together: their order in time, and their replicates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from driftmix.core.arrays import Ints
from driftmix.tables.options import find_column
from driftmix.tables.reading import Table

MIN_GROUPS = 5


def _named(columns: pd.DataFrame, name: str) -> pd.Series:
    return columns.iloc[:, find_column(list(columns), name)]


def _time_column(table: Table, name: str | None) -> pd.Series | None:
    if name is not None:
        return _named(table.times, name)
    columns = [column for _, column in table.times.items()]
    in_order = [column for column in columns if column.dropna().is_monotonic_increasing]
    if len(columns) > 1 and not in_order:
        raise ValueError(
            f"The rows follow none of the time columns {list(table.times)}. Name the one that "
            "orders them with --time."
        )
    return next(iter(in_order or columns), None)


def _sorted_by_label(moments: Ints, labels: Ints) -> bool:
    """Whether, among the rows of each moment, all those of a class come together."""
    runs = 1 + np.count_nonzero((np.diff(moments) != 0) | (np.diff(labels) != 0))
    pairs = pd.DataFrame({"moment": moments, "label": labels}).value_counts()
    mixed = pairs.groupby("moment").transform("size") > 1
    return bool(runs == len(pairs) and (pairs[mixed] > 1).any())


def in_time_order(table: Table, time: str | None = None) -> Table:
    """The table in the order of its time column, which is the only one left in `times`."""
    labels = pd.factorize(table.y)[0]
    if (times := _time_column(table, time)) is None:
        if _sorted_by_label(np.zeros_like(labels), labels):
            raise ValueError(
                f"The rows are sorted by {table.y.name!r}, so each label gives away the next. Put "
                "them in time order and name the column of times or row numbers with --time. For "
                "rows without an order, use `driftmix select`."
            )
        return table
    if times.dtype.kind not in "Mmiuf":
        raise ValueError(
            f"The order of the times in {times.name!r}, such as {times.dropna().iloc[0]!r}, is not "
            "clear. Write them like 2025-03-01 14:30, or keep the file's order with --ignore."
        )
    order, known = np.arange(len(times)), times.dropna()
    if not known.is_monotonic_increasing:
        if known.is_monotonic_decreasing:
            order = order[::-1]
        elif times.hasnans:
            raise ValueError(
                f"The rows are out of order, and row {table.rows[times.isna().argmax()]} has no "
                f"time in {times.name!r}. Fill it in, or delete the row."
            )
        else:
            order = times.to_numpy().argsort(kind="stable")
    moved = (np.diff(order) != 1).any()
    note = f"The rows {'were put' if moved else 'are'} in the order of {times.name!r}."
    moments = pd.factorize(times.iloc[order].ffill())[0]
    if _sorted_by_label(moments, labels[order]):
        order = order[np.lexsort([np.random.default_rng(0).random(len(order)), moments])]
        note += " Rows of the same time were sorted by their label, so they were shuffled."
    parts = {
        "X": table.X,
        "y": table.y,
        "identifiers": table.identifiers,
        "times": times.to_frame(),
    }
    taken = {name: part.iloc[order] for name, part in parts.items()}
    return replace(table, **taken, rows=table.rows[order], notes=[*table.notes, note])


def _numbered(identifiers: pd.Series) -> Ints:
    """A number for each identifier. A row without one stands alone."""
    numbers = pd.factorize(identifiers)[0]
    return np.where(numbers < 0, numbers.max() + np.cumsum(numbers < 0), numbers)


def find_groups(table: Table, group: str | None = None) -> Ints | None:
    """Each row's group of replicates: by `group`, a repeated identifier, or being the same row."""
    if group is not None:
        found = {repr(group): _numbered(_named(table.identifiers, group))}
    else:
        found = {repr(name): _numbered(column) for name, column in table.identifiers.items()}
        copies = _numbered(pd.util.hash_pandas_object(table.X, index=False))
        if table.X.nunique().max() > 0.9 * copies.max():  # such measurements do not tie by chance
            found["their values, since some are copies of others"] = copies
        found = {by: own for by, own in found.items() if MIN_GROUPS <= own.max() + 1 < len(own)}
    if not found:
        return None
    by, groups = min(found.items(), key=lambda item: item[1].max())
    if groups.max() + 1 < MIN_GROUPS:
        raise ValueError(f"Cross-validation needs {MIN_GROUPS} groups, and {by} has fewer.")
    table.notes.append(
        f"The rows form {groups.max() + 1:,} groups by {by}. Cross-validation keeps each group "
        "whole, so no row is predicted from its replicates. To group otherwise, use --group."
    )
    return groups
