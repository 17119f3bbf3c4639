"""Plots of a comparison's scores. Each draws on the `ax` that it is given."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from driftmix.comparison.ranking import RankTest
from driftmix.drawing.style import method_looks, plain


def plot_critical_difference(test: RankTest, ax: Axes) -> Axes:
    """Mean ranks, best on the left. A bar joins methods that Nemenyi's test cannot tell apart."""
    n = len(test.ranks)
    groups = test.groups
    distance = test.critical_difference
    first_label = -0.6 - 0.4 * max(len(groups), 1)
    on_left = (n + 1) // 2
    for position, (method, rank) in enumerate(test.ranks.items()):
        left = position < on_left
        y = first_label - (position if left else n - 1 - position)
        edge = 1 - 0.03 * n if left else 1.03 * n
        ax.plot([rank, rank, edge], [0, y, y], color="black", linewidth=0.6)
        text = f"{method} ({rank:.2f}) " if left else f" {method} ({rank:.2f})"
        ax.text(edge, y, text, ha="right" if left else "left", va="center", parse_math=False)
    for level, group in enumerate(groups):
        ends = test.ranks[[group[0], group[-1]]]
        ax.plot(ends, [-0.45 - 0.4 * level] * 2, color="black", linewidth=2.5, gid="group")
    ax.plot([1, 1 + distance], [1.5, 1.5], color="black", marker="|")
    ax.text(1 + distance, 1.5, f"  CD = {distance:.2f}", va="center")
    ax.text(1, 0.1, "Mean rank   ", ha="right", va="bottom")
    ax.set(xticks=range(1, n + 1), yticks=[], ylim=(first_label - on_left + 0.4, 2))
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.spines["top"].set(visible=True, position=("data", 0), bounds=(1, n))
    return ax


def plot_scores(scores: pd.DataFrame, measure: str, ax: Axes) -> Axes:
    """Each `method`'s mean on each `data` set, with a bar of ± one standard deviation."""
    runs = scores.groupby(["data", "method"], sort=False)[measure]
    order = {"index": scores["data"].unique(), "columns": scores["method"].unique()}
    means, spreads = (table.unstack().reindex(**order) for table in (runs.mean(), runs.std()))
    positions = np.arange(len(means))
    offsets = np.linspace(-0.4, 0.4, means.shape[1] + 2)[1:-1]
    for offset, (method, look) in zip(offsets, method_looks(means.columns).items(), strict=True):
        bars = {"yerr": spreads[method].fillna(0), "elinewidth": 0.6, "label": plain(method)}
        ax.errorbar(positions + offset, means[method], **bars, **look.points)
    ax.set_xticks(positions, map(plain, means.index))
    ax.set_xticks(positions[:-1] + 0.5, minor=True)
    ax.tick_params(axis="x", which="both", length=0)
    ax.grid(axis="y")
    ax.grid(axis="x", which="minor")
    ax.set_ylabel(plain(measure.replace("_", " ").capitalize()))
    return ax
