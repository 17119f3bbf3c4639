"""Which rows of a user's table are replicates of one sample."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from driftmix.core.arrays import Ints
from driftmix.reports.rows import identifier
from driftmix.tables.reading import Table

MIN_GROUPS = 5
MAX_CLUMP = 25  # rows; more are a cluster, and no replicates


def _numbered(identifiers: pd.Series) -> Ints:
    """A number for each identifier. A row without one stands alone, unless most rows are such."""
    given = identifiers.dropna()
    if given.is_unique and 2 * len(given) <= len(identifiers) and identifiers.notna().iloc[0]:
        identifiers = identifiers.ffill()  # it is written on each sample's first row
    numbers = pd.factorize(identifiers)[0]
    return np.where(numbers < 0, numbers.max() + np.cumsum(numbers < 0), numbers)


def _nested(fine: Ints, coarse: Ints) -> bool:
    """Whether each fine group lies within a coarse one, but for a few rows."""
    own = np.zeros(fine.max() + 1, int)
    own[fine] = coarse
    return bool(np.mean(own[fine] != coarse) <= 0.05)


def _clumps(X: pd.DataFrame, labels: Ints) -> Ints:
    """Groups of near-copies, if most rows have some and nothing else within twice their distance.

    Otherwise, groups of exact copies. Variables with few values tie by chance, and are left out.
    """
    n_values = X.nunique()
    if (measured := X.loc[:, n_values > 12]).size:
        Z = ((measured - measured.mean()) / measured.std()).fillna(0).to_numpy()
        search = NearestNeighbors(n_neighbors=min(MAX_CLUMP + 1, len(Z))).fit(Z)
        distances = search.kneighbors(Z[np.random.default_rng(0).permutation(len(Z))[:200]])[0]
        radii = np.geomspace(1e-4, 1e3, 200)[:, None, None]
        near = ((distances > 1e-5) & (distances <= radii)).any(axis=2)
        apart = ((distances <= radii) | (distances > 2 * radii)).all(axis=2)
        shares = (near & apart & (distances[:, -1] > radii[:, 0])).mean(axis=1)
        if shares.max() >= 0.6:
            graph = search.radius_neighbors_graph(radius=1.4 * radii[shares.argmax()].item())
            n_clumps, clumps = connected_components(graph, directed=False)
            if n_clumps >= max(MIN_GROUPS, 2 * labels.max() + 2) and _nested(clumps, labels):
                return _numbered(pd.Series(clumps))
    copies = _numbered(pd.util.hash_pandas_object(X, index=False))
    by_chance = n_values.max() <= 0.9 * copies.max() or copies.max() + 1 < MIN_GROUPS
    return np.arange(len(X)) if by_chance else copies


def _choose(found: dict[str, Ints], labels: Ints) -> str:
    """The grouping that holds all the others or, if they cross, all those that fix the label."""
    fixing = [by for by in found if _nested(found[by], labels)]
    usable = [by for by in found if found[by].max() + 1 >= MIN_GROUPS or by in fixing]
    for names in filter(None, [usable or list(found), fixing]):
        coarsest = min(names, key=lambda by: found[by].max())
        if all(_nested(found[by], found[coarsest]) for by in names):
            return coarsest
    raise ValueError(
        f"The rows can be grouped by {' or by '.join(found)}, and those groups cross. Name the "
        "column that marks replicates with --group."
    )


def find_groups(table: Table, group: str | None = None) -> Ints | None:
    """Each row's group of replicates: by `group`, a repeated identifier, or being near-copies."""
    labels = pd.factorize(table.y)[0]
    if group is not None:
        found = {repr(group): _numbered(identifier(table, group))}
    else:
        found = {repr(name): _numbered(column) for name, column in table.identifiers.items()}
        found["their values, since some are copies or near-copies"] = _clumps(table.X, labels)
        found = {by: own for by, own in found.items() if 1 < own.max() + 1 < len(own)}
    if not found:
        return None
    groups = found[by := _choose(found, labels)]
    if groups.max() + 1 < MIN_GROUPS:
        raise ValueError(
            f"Cross-validation needs {MIN_GROUPS} groups, and {by} has fewer. If that column "
            "marks no replicates, leave it out with --ignore."
        )
    table.notes.append(
        f"The rows form {groups.max() + 1:,} groups by {by}. Cross-validation keeps each group "
        "whole, so no row is predicted from its replicates. To group otherwise, use --group."
    )
    return groups
