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
        """The largest runs of methods in which no pair differs significantly.

        Pairs are compared only if Friedman's test finds a difference.
        """
        order, groups = list(self.ranks.index), list[list[str]]()
        if self.p_value >= self.alpha:
            return [order]
        for position, first in enumerate(order):
            group = [m for m in order[position:] if self.pairwise.loc[first, m] >= self.alpha]
            if len(group) > 1 and not (groups and set(group) <= set(groups[-1])):
                groups.append(group)
        return groups


def rank_test(scores: pd.DataFrame, alpha: float = 0.05, higher_is_better: bool = True) -> RankTest:
    """Friedman's and Nemenyi's tests. Rows of `scores` are data sets and columns are methods."""
    if not len(scores) or scores.isna().any(axis=None):
        raise ValueError("Every method needs a score on every data set: drop incomplete rows.")
    if scores.shape[1] < 3:
        raise ValueError("Friedman's test needs three methods or more: for two, use Wilcoxon's.")
    if scores.columns.has_duplicates:
        raise ValueError("Two methods have the same name: give each column its own.")
    between("alpha", alpha)
    ranks = scores.sort_index(axis=1).astype(float).rank(axis=1, ascending=not higher_is_better)
    (n_blocks, n_methods), means = ranks.shape, ranks.mean()
    alike = means.nunique() == 1  # if all scores tie, Friedman's statistic is 0 / 0
    statistic, p_value = (0.0, 1.0) if alike else stats.friedmanchisquare(*ranks.to_numpy().T)
    error = np.sqrt(n_methods * (n_methods + 1) / (6 * n_blocks))  # of a difference in mean rank
    gaps = np.abs(np.subtract.outer(means.to_numpy(), means.to_numpy()))
    nemenyi = stats.studentized_range(n_methods, np.inf)
    return RankTest(
        ranks=means.sort_values(kind="stable"),
        statistic=statistic,
        p_value=p_value,
        pairwise=pd.DataFrame(nemenyi.sf(gaps / error * np.sqrt(2)), means.index, means.index),
        critical_difference=nemenyi.ppf(1 - alpha) / np.sqrt(2) * error,
        alpha=alpha,
    )
