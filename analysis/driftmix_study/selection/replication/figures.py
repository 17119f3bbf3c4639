"""The selection study's figures, drawn from stored results."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import stats

from driftmix.drawing.style import BLUE, GREY, ORANGE, Style, legend_above, marker_style
from driftmix_study.selection.replication.results import CELL, GRADES, PUBLISHED, Results, cell_name

FILLS = {"selected": BLUE, "true": ORANGE, "all": "white"}
GRADE_LOOKS = {
    "test": {"color": ORANGE, "marker": "^"},
    "fresh": {"color": BLUE, "marker": "o"},
}


def plot_boxes(
    runs: pd.DataFrame, factor: str, kind: str, value: str, fills: dict[str, str], ax: Axes
) -> None:
    """For each level of `factor`, a box of `value` for each `kind` that has a fill."""
    levels, step = list(runs[factor].unique()), 0.8 / len(fills)
    for index, (name, fill) in enumerate(fills.items()):
        own = runs[runs[kind] == name]
        ax.boxplot(
            [own.loc[own[factor] == level, value].dropna() for level in levels],
            positions=np.arange(len(levels)) + step * (index - (len(fills) - 1) / 2),
            widths=0.85 * step,
            patch_artist=True,
            manage_ticks=False,
            label=f"{name.capitalize()} variables" if kind == "variables" else name,
            boxprops={"facecolor": fill, "linewidth": 0.6},
            medianprops={"color": "black", "linewidth": 1},
            whiskerprops={"linewidth": 0.6},
            capprops={"linewidth": 0.6},
            flierprops={"marker": ".", "markersize": 2, "mfc": GREY, "mew": 0},
        )
    ax.set_xticks(range(len(levels)), [str(level) for level in levels])
    ax.set_xlim(-0.55, len(levels) - 0.45)
    ax.grid(axis="y")


def figure_1(style: Style, results: Results) -> Figure:
    runs = results.runs.query("n_features == 4")
    runs = runs.assign(balanced=runs["balanced"].map({True: "Balanced", False: "Unbalanced"}))
    factors = {
        "balanced": "Class proportions",
        "n_classes": "Number of classes",
        "structure": "Correlation structure",
        "distance": "Distance between means",
    }
    figure = style.page(0.56)
    axes = figure.subplots(2, 2, sharey=True)
    for ax, letter, (factor, title) in zip(axes.flat, "abcd", factors.items(), strict=True):
        plot_boxes(runs, factor, "variables", "test_accuracy", FILLS, ax)
        ax.set_title(f"({letter}) {title}", loc="left")
    figure.supylabel("Accuracy on the search's own test rows")
    legend_above(figure)
    return figure


def by_structure(style: Style, results: Results, balanced: bool, rows: str) -> Figure:
    """Figures 2 and 3, on the paper's test rows or on fresh ones."""
    figure = style.page(0.36)
    axes = figure.subplots(1, 2, sharey=True)
    cells = results.hardest[results.hardest["balanced"] == balanced].groupby("n_features")
    for ax, letter, (p, runs) in zip(axes, ascii_lowercase, cells, strict=False):
        plot_boxes(runs, "structure", "variables", f"{rows}_accuracy", FILLS, ax)
        if rows == "fresh":
            true = runs[runs["variables"] == "true"].groupby("structure", sort=False)
            bayes, at = true["bayes_accuracy"].mean(), np.arange(true.ngroups)
            label = "Bayes rule on the true variables"
            ax.hlines(bayes, at - 0.45, at + 0.45, "black", ":", label=label, linewidth=0.9)
        title = f"({letter}) {cell_name(balanced, p)}, n = {runs['n_rows'].iloc[0]}"
        ax.set_title(title, loc="left")
        ax.set_xlabel("Correlation structure")
    axes[0].set_ylabel(f"Accuracy on {rows} rows")
    legend_above(figure)
    return figure


def selection_bias(style: Style, results: Results, paths: pd.DataFrame) -> Figure:
    figure = style.page(0.38)
    left, right = figure.subplots(1, 2)
    for rows, look in GRADE_LOOKS.items():
        # A search that has stopped keeps its last model, so every step averages all data sets.
        steps = paths.pivot_table(f"{rows}_accuracy", "step", "replicate").ffill().iloc[:12]
        mean, (low, high) = steps.mean(axis=1), steps.quantile([0.25, 0.75], axis=1).to_numpy()
        left.fill_between(steps.index, low, high, color=look["color"], alpha=0.2, linewidth=0)
        left.plot(mean, label=GRADES[rows], **look)
    left.set(xlabel="Step of the search", ylabel="Accuracy")
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    left.set_title("(a) Along the search: balanced, p = 100, IND", loc="left")

    printed = pd.DataFrame(PUBLISHED["gains"]).set_index(CELL)["true"]
    names, gains = [cell_name(*cell) for cell in printed.index], results.gains(CELL)
    ours = {rows: gains.loc[rows, "true"].reindex(printed.index) for rows in GRADES}
    right.hlines(names, ours["fresh"]["gain"], ours["test"]["gain"], "0.8", linewidth=3)
    for rows, look in GRADE_LOOKS.items():
        right.errorbar(
            ours[rows]["gain"], names, xerr=1.96 * ours[rows]["se"], linestyle="", **look
        )
    right.plot(printed, names, "ok", mfc="none", markersize=6, mew=0.8, label="Published")
    right.axvline(0, color="black", linewidth=0.6)
    right.set(xlabel="Selected minus true variables (points)", ylim=(len(names) - 0.5, -0.5))
    right.set_title("(b) At its end, over all structures", loc="left")
    legend_above(figure)
    return figure


def coefficients(style: Style, results: Results) -> Figure:
    figure = style.column(0.9)
    ax = figure.subplots()
    printed = 100 * pd.Series(PUBLISHED["table_3"]).drop("Intercept")
    at = np.arange(len(printed))
    ax.plot(printed, at, "ok", mfc="white", markersize=6, mew=0.8, label="Published")
    for index, name in enumerate(["as described", "as coded"]):
        model = 100 * results.model(name)[["estimate", "low"]].reindex(printed.index)
        ax.errorbar(
            model["estimate"],
            at + 0.4 * (index - 0.5),
            xerr=model["estimate"] - model["low"],
            linestyle="",
            markersize=3,
            label=name.capitalize(),
            **marker_style(index),
        )
    ax.axvline(0, color="black", linewidth=0.6)
    ax.set_yticks(at, printed.index)
    ax.set(xlabel="Effect on accuracy (points)", ylim=(len(at) - 0.5, -0.5))
    ax.grid()
    legend_above(figure)
    return figure


def residuals(style: Style, results: Results) -> Figure:
    figure = style.page(0.32)
    spread, *quantile_axes = figure.subplots(1, 3)
    lines = results.residuals
    spread.plot(
        lines["fitted"],
        lines["residual"],
        ".",
        color=BLUE,
        ms=1.5,
        mew=0,
        alpha=0.4,
        rasterized=True,
    )
    spread.axhline(0, color="black", linewidth=0.6)
    spread.set(xlabel="Fitted accuracy", ylabel="Residual")
    spread.set_title("(a) Residuals against fit", loc="left")
    samples = {
        "(b) Residuals": lines["residual"],
        "(c) Data sets' intercepts": lines.drop_duplicates("data_set")["intercept"],
    }
    for ax, (title, values) in zip(quantile_axes, samples.items(), strict=True):
        expected, observed = stats.probplot(stats.zscore(values), fit=False)
        ax.plot(expected, observed, ".", color=BLUE, markersize=2.5, mew=0, rasterized=True)
        ax.axline((0, 0), slope=1, color="black", linewidth=0.6)
        ax.set(xlabel="Normal quantile", ylabel="Standardised value")
        ax.set_title(title, loc="left")
    return figure
