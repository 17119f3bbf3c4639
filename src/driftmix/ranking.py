"""Comparing methods over several data sets by their ranks (Demšar 2006)."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from driftmix.parameters import between


class RankTest(NamedTuple):
    ranks: pd.Series  # mean rank of each method, best first
    statistic: float
    p_value: float
    pairwise: pd.DataFrame  # Nemenyi's p-values
    critical_difference: float
    alpha: float

    @property
    def groups(self) -> list[list[str]]:
        """The largest runs of methods in which no pair differs significantly."""
        order, groups = list(self.ranks.index), list[list[str]]()
        for position, first in enumerate(order):
            group = [m for m in order[position:] if self.pairwise.loc[first, m] >= self.alpha]
            if len(group) > 1 and not (groups and set(group) <= set(groups[-1])):
                groups.append(group)
        return groups


def rank_test(scores: pd.DataFrame, alpha: float = 0.05, higher_is_better: bool = True) -> RankTest:
    """Friedman's and Nemenyi's tests. Rows of `scores` are data sets and columns are methods."""
    from scikit_posthocs import posthoc_nemenyi_friedman  # slow to import

    if scores.isna().any(axis=None):
        raise ValueError("Every method needs a score on every data set: drop incomplete rows.")
    if scores.shape[1] < 3:
        raise ValueError("Friedman's test needs three methods or more: for two, use Wilcoxon's.")
    between("alpha", alpha)
    scores = scores.sort_index(axis=1)
    n_blocks, n_methods = scores.shape
    statistic, p_value = stats.friedmanchisquare(*scores.to_numpy().T)
    pairwise = posthoc_nemenyi_friedman(scores.to_numpy())
    quantile = stats.studentized_range.ppf(1 - alpha, n_methods, np.inf) / np.sqrt(2)
    return RankTest(
        ranks=scores.rank(axis=1, ascending=not higher_is_better).mean().sort_values(kind="stable"),
        statistic=statistic,
        p_value=p_value,
        pairwise=pd.DataFrame(pairwise.to_numpy(), scores.columns, scores.columns),
        critical_difference=quantile * np.sqrt(n_methods * (n_methods + 1) / (6 * n_blocks)),
        alpha=alpha,
    )
