"""The box plots that both simulations share, with one fill for each method."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from driftmix.drawing.style import GREY, method_looks
from driftmix_study.selection.names import ALL, HEADLONG, PAPER, SELECTED, SELECTED_ONLY, TRUE

FILLS = {name: look.color for name, look in method_looks([HEADLONG, SELECTED_ONLY, PAPER]).items()}
FILLS |= {SELECTED: FILLS[PAPER], TRUE: "0.55", ALL: "white"}


def plot_boxes(runs: pd.DataFrame, factor: str, value: str, methods: list[str], ax: Axes) -> None:
    """For each level of `factor`, at 0, 1, 2…, a box of `value` for each method."""
    levels, step = list(runs[factor].unique()), 0.8 / len(methods)
    for index, method in enumerate(methods):
        own = runs[runs["method"] == method]
        ax.boxplot(
            [own.loc[own[factor] == level, value].dropna() for level in levels],
            positions=np.arange(len(levels)) + step * (index - (len(methods) - 1) / 2),
            widths=0.85 * step,
            patch_artist=True,
            manage_ticks=False,
            label=method,
            boxprops={"facecolor": FILLS[method], "linewidth": 0.6},
            medianprops={"color": "black", "linewidth": 1},
            whiskerprops={"linewidth": 0.6},
            capprops={"linewidth": 0.6},
            flierprops={"marker": ".", "markersize": 2, "mfc": GREY, "mew": 0},
        )
    ax.set_xticks(range(len(levels)), [str(level) for level in levels])
    ax.set_xlim(-0.55, len(levels) - 0.45)
    ax.grid(axis="y")


def plot_means(runs: pd.DataFrame, factor: str, value: str, label: str, ax: Axes) -> None:
    """A dotted line across each level's boxes, at the mean of `value`."""
    means = runs.groupby(factor, sort=False)[value].mean()
    at = np.arange(len(means))
    ax.hlines(means, at - 0.45, at + 0.45, "black", ":", label=label, linewidth=0.9)
