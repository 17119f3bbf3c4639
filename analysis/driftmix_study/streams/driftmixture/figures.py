"""The figures on DriftMixture, drawn from stored results."""

from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftmix.drawing.scores import plot_critical_difference
from driftmix.drawing.style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    Style,
    legend_above,
    line_style,
    marker_style,
)
from driftmix.comparison.ranking import rank_test
from driftmix_study.streams.driftmixture.results import FOREST, OURS, PAPERS, PEERS, Contest
from driftmix.streams.plots import gaussian_ellipse, plot_classes
from driftmix_study.streams.replication.figures import over_time_panels
from driftmix_study.streams.replication.results import Results

LABEL_SIDES = {"SAM-kNN": (0, 1), "SRP": (1, 0), "River ARF": (-1, 0), "GMM-VRD": (0, -1)}


def _ten(contest: Contest) -> pd.DataFrame:
    table = contest.means("published")
    return table[table.columns.intersection([OURS, *PEERS, *PAPERS])]


def ranks(style: Style, contest: Contest) -> Figure:
    figure = style.page(0.25)
    plot_critical_difference(rank_test(_ten(contest)), figure.subplots())
    return figure


def over_time(style: Style, contest: Contest, results: Results) -> Figure:
    curves = {
        stream: {m: contest.over_time(stream, m) for m in [OURS, FOREST, "GMM-VRD"]}
        for stream in _ten(contest).index
    }
    return over_time_panels(style, curves, results.streams["drift_rows"], "Accuracy")


def cost(style: Style, contest: Contest) -> Figure:
    figure = style.column(0.72)
    ax = figure.subplots()
    accuracy, costs = _ten(contest).mean(), contest.costs().median()
    kinds = {
        "Ours": ([OURS], "*", RED, 9),
        "Papers' methods": (PAPERS, "o", BLUE, 4),
        "Peers": (PEERS, "s", ORANGE, 4),
    }
    for label, (names, marker, colour, size) in kinds.items():
        methods = accuracy.index.intersection(names)
        ax.plot(
            costs[methods], accuracy[methods], marker, color=colour, markersize=size, label=label
        )
        for method in methods:
            dx, dy = LABEL_SIDES.get(method, (1, 0))
            ax.annotate(
                method,
                (costs[method], accuracy[method]),
                (5 * dx, 6 * dy),
                textcoords="offset points",
                ha={-1: "right", 0: "center", 1: "left"}[dx],
                va="center",
                size="small",
            )
    ax.set(
        xscale="log",
        xlabel="CPU time per row (µs, median)",
        ylabel="Mean accuracy",
        xlim=(0.4, 1e4),
    )
    ax.margins(y=0.08)
    ax.grid()
    legend_above(figure)
    return figure


def robustness(style: Style, contest: Contest) -> Figure:
    figure = style.page(0.36)
    panels = {
        "irrelevant": ("(a) No contamination", "Irrelevant variables"),
        "contamination": ("(b) Three irrelevant variables", "Share of contaminated rows"),
    }
    axes = figure.subplots(1, 2, sharey=True)
    for ax, (group, (title, label)) in zip(axes, panels.items(), strict=True):
        table = contest.means(group).rename(float).sort_index()
        for index, method in enumerate([OURS, "ARF, 30 trees", "GMM-VRD", "OGMMF-VRD", "Dynse"]):
            ax.plot(table[method], label=method, **line_style(index) | marker_style(index))
        ax.set(xlabel=label, xticks=table.index)
        ax.set_title(title, loc="left")
        ax.grid(axis="y")
    axes[0].set_ylabel("Accuracy on Circles' good rows")
    legend_above(figure)
    return figure


def ablation(style: Style, contest: Contest) -> Figure:
    effects = contest.effects(contest.ablation)
    groups, changes = effects.groupby("group", sort=False), list(effects["change"].unique())
    figure = style.page(0.34)
    axes = figure.subplots(1, groups.ngroups, sharey=True, sharex=True, squeeze=False)[0]
    for ax, letter, (group, lines) in zip(axes, ascii_lowercase, groups, strict=False):
        points = 100 * lines["effect"]
        ax.plot(points, lines["change"], "|", color=GREY, label="One stream")
        ax.plot(
            points.groupby(lines["change"]).mean()[changes], changes, "D", color=RED, label="Mean"
        )
        ax.axvline(0, color="black", linewidth=0.6)
        ax.set_xscale("symlog", linthresh=1, linscale=0.6)
        ax.set_xticks([-10, -3, -1, 0, 1, 3], ["−10", "−3", "−1", "0", "1", "3"])
        ax.set_title(f"({letter}) {str(group).capitalize()} streams", loc="left")
        ax.grid()
    axes[0].set(ylabel="Without", ylim=(len(changes) - 0.5, -0.5))
    figure.supxlabel("Change in accuracy (points; logarithmic beyond ±1)")
    legend_above(figure)
    return figure


def sensitivity(style: Style, contest: Contest) -> Figure:
    effects = contest.effects(contest.sensitivity)
    effects[["parameter", "value"]] = effects["change"].str.split("=", expand=True)
    parameters = effects.groupby("parameter", sort=False)
    figure = style.page(0.28)
    axes = figure.subplots(1, parameters.ngroups, sharey=True, squeeze=False)[0]
    for ax, (parameter, lines) in zip(axes, parameters, strict=True):
        for index, (group, own) in enumerate(lines.groupby("group", sort=False)):
            means = 100 * own.groupby("value", sort=False)["effect"].mean()
            label = f"{str(group).capitalize()} streams"
            ax.plot(means.index, means, label=label, **line_style(index) | marker_style(index))
        ax.set_xlabel(str(parameter))
        ax.grid(axis="y")
    axes[0].set_ylabel("Change in accuracy (points)")
    legend_above(figure)
    return figure


def _plot_frame(components: pd.DataFrame, points: pd.DataFrame, row: int, ax: Axes) -> None:
    for mean, covariance in components.loc[components["row"] == row, ["mean", "covariance"]].values:
        look = {"facecolor": (0, 0, 0, 0.06), "edgecolor": "0.25", "linewidth": 0.5}
        ax.add_patch(gaussian_ellipse(mean, np.reshape(covariance, (2, 2)), **look))
    latest = points[points["row"] == row]
    plot_classes(latest[["x1", "x2"]], latest["label"], ax, [0, 1, 2], size=6)
    ax.set(xlim=(-1.5, 9), ylim=(-2.5, 8), xlabel="$x_1$", ylabel="$x_2$", aspect="equal")


def following(style: Style, components: pd.DataFrame, points: pd.DataFrame) -> Figure:
    """Stills around V9's sixth concept, which brings a cluster on new ground."""
    figure = style.page(0.36)
    for ax, row in zip(figure.subplots(1, 4), [4900, 5200, 5900, 6900], strict=True):
        _plot_frame(components, points, row, ax)
        ax.set_title(f"Row {row}")
        ax.label_outer()
    legend_above(figure)
    return figure


def film(
    style: Style, components: pd.DataFrame, points: pd.DataFrame, events: pd.DataFrame
) -> Iterator[Figure]:
    figure = Figure((style.column_width,) * 2)
    ax = figure.add_axes((0.14, 0.12, 0.8, 0.8))
    for row in components["row"].unique():
        ax.clear()
        _plot_frame(components, points, row, ax)
        recent = events.loc[events["row"].between(row - 400, row), "kind"].unique()
        ax.set_title(f"V9, row {row}", loc="left")
        ax.set_title(" and ".join(recent) + " drift" * (len(recent) > 0), loc="right", color=RED)
        yield figure
