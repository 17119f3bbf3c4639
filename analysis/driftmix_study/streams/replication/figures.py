"""The stream study's figures, drawn from stored results."""

from string import ascii_lowercase
from types import SimpleNamespace

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftmix.drawing.scores import plot_critical_difference
from driftmix.drawing.style import BLUE, GREY, ORANGE, RED, Style, legend_above, marker_style
from driftmix.comparison.ranking import rank_test
from driftmix.streams.plots import (
    gaussian_ellipse,
    plot_accuracy_over_time,
    plot_classes,
    plot_gaussians,
)
from driftmix_study.streams.replication.results import (
    METHODS,
    REAL,
    STREAMS,
    SYNTHETIC,
    VARIANTS,
    Results,
    by_stream,
    published_accuracy,
)
from driftmix_study.streams.replication.tables import mean_effects

CLASSES = [0, 1, 2]
LINE_ORDER = ["GMM-VRD", "Dynse", "IGMM-CD"]  # blue, orange and green, as in the paper
FIGURE_7_PANELS = [
    ("GMM-VRD", "window_size", "Training window, $m$"),
    ("GMM-VRD", "max_components", r"Most Gaussians per class, $K_\mathrm{max}$"),
    ("Dynse", "batch_size", "Batch size, $m$"),
    ("IGMM-CD", "max_components", "Most Gaussians per class, $T$"),
]


def figure_3(style: Style, gaussians: pd.DataFrame, points: pd.DataFrame) -> Figure:
    figure = style.page(0.6)
    axes = figure.subplots(2, 3, sharex="col", sharey=True)
    panels = gaussians.groupby(["step", "moment"], sort=False)
    for ax, letter, (key, parts) in zip(axes.T.flat, ascii_lowercase, panels, strict=False):
        step, moment = key
        rows = points[points["step"] == step]
        model = SimpleNamespace(
            classes_=CLASSES,
            gaussian_classes_=parts["label"],
            means_=np.stack(parts["mean"]),
            covariances_=np.stack(parts["covariance"]).reshape(-1, 2, 2),
        )
        if key == ("update", "after"):  # the step is small, so the old outlines stay visible
            for _, old in panels.get_group(("update", "before")).iterrows():
                look = {"fill": False, "color": "black", "linewidth": 0.4}
                ax.add_patch(gaussian_ellipse(old["mean"], old["covariance"].reshape(2, 2), **look))
        plot_gaussians(model, ax)
        plot_classes(rows[["x1", "x2"]][:-1], rows["label"][:-1], ax, CLASSES, size=10)
        row, x1, x2, label = rows.iloc[-1][["row", "x1", "x2", "label"]]
        if step != "retraining":
            ax.scatter(
                x1, x2, 70, "none", "*", edgecolors="black", lw=0.8, label="New row", zorder=4
            )
        detail = f"row {row}" if step == "retraining" else f"row {row}, class {label}"
        ax.set_title(
            f"({letter}) {moment.capitalize()} {step} ({detail})", loc="left", size="small"
        )
        ax.set(xlabel="$x_1$", ylabel="$x_2$")
        ax.label_outer()
    legend_above(figure)
    return figure


def figure_4(style: Style, rows: pd.DataFrame) -> Figure:
    figure = style.column(1.12)
    axes = figure.subplots(3, 3, sharex=True, sharey=True)
    for ax, (start, concept) in zip(axes.flat, rows.groupby("start"), strict=True):
        plot_classes(concept[["x1", "x2"]], concept["label"], ax, CLASSES, size=1.8)
        ax.set(title=f"From row {start}", xlabel="$x_1$", ylabel="$x_2$")
        ax.title.set_size("small")
        ax.label_outer()
    legend_above(figure)
    for handle in figure.legends[0].legend_handles:
        handle.set(sizes=[16])  # type: ignore[union-attr]
    return figure


def figure_5(style: Style, results: Results) -> Figure:
    scores = {"Published means": published_accuracy()}
    scores |= {variant.capitalize(): results.means(variant) for variant in VARIANTS}
    figure = style.column(1.05)
    axes = figure.subplots(len(scores))
    for ax, letter, (title, table) in zip(axes, ascii_lowercase, scores.items(), strict=False):
        test = rank_test(table)
        plot_critical_difference(test, ax)
        ax.set_title(f"({letter}) {title}: Friedman $p$ = {test.p_value:.2g}", y=1, pad=4)
    return figure


def figure_6(style: Style, results: Results, variant: str) -> Figure:
    curves = {
        stream: {method: results.over_time(variant, stream, method) for method in LINE_ORDER}
        for stream in results.streams.index
    }
    label = f"Accuracy, methods {variant}"
    return over_time_panels(style, curves, results.streams["drift_rows"], label)


def over_time_panels(
    style: Style, curves: dict[str, dict[str, pd.Series]], drifts: pd.Series, label: str
) -> Figure:
    """A panel for each of the ten streams, empty where there are no curves."""
    figure = style.page(0.47)
    for ax, letter, stream in zip(
        figure.subplots(2, 5).flat, ascii_lowercase, STREAMS, strict=False
    ):
        ax.set_title(f"({letter}) {stream}", loc="left")
        if stream not in curves:
            ax.set_axis_off()
            continue
        plot_accuracy_over_time(curves[stream], ax, drifts[stream])
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 4, 5, 10]))
        ax.xaxis.set_major_formatter(lambda row, _: f"{row / 1000:g}")
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 10]))
        ax.set(xlim=(0, None), ylim=np.clip(ax.get_ylim(), 0, 1))
    figure.supxlabel("Rows (thousands)")
    figure.supylabel(label)
    legend_above(figure)
    return figure


def _plot_grid(results: Results, method: str, parameter: str, label: str, ax: Axes) -> None:
    as_run, as_described = (results.grid(variant, method, parameter) for variant in VARIANTS)
    groups = np.arange(as_run.shape[1])
    shades = colormaps["cividis"](np.linspace(0, 1, len(as_run)))
    for index, (stream, means) in enumerate(as_run.iterrows()):
        offset = 0.115 * (index - (len(as_run) - 1) / 2)
        ax.bar(groups + offset, means, 0.115, color=shades[index], ec="white", lw=0.3, label=stream)
    ax.plot(groups, as_run.mean(), "o-", color=RED, mec="white", mew=0.4, label="Mean, as run")
    if not as_described.equals(as_run):
        ax.plot(groups, as_described.mean(), "s--k", mfc="white", label="Mean, as described")
    ax.set_xticks(groups, [f"{value:g}" for value in as_run.columns])
    ax.set(xlabel=label, ylabel="Accuracy", ylim=(0, 1))
    ax.grid(axis="y")


def figure_7(style: Style, results: Results) -> Figure:
    figure = style.page(0.6)
    axes = figure.subplots(2, 2)
    for ax, letter, panel in zip(axes.flat, ascii_lowercase, FIGURE_7_PANELS, strict=False):
        _plot_grid(results, *panel, ax)
        ax.set_title(f"({letter}) {panel[0]}", loc="left")
    legend_above(figure)
    return figure


def initial_scale_grid(style: Style, results: Results) -> Figure:
    figure = style.column(0.72)
    label = r"Scale of IGMM-CD's new Gaussians, $\sigma_\mathrm{ini}$"
    _plot_grid(results, "IGMM-CD", "initial_scale", label, figure.subplots())
    legend_above(figure, columns=4)
    return figure


def ablation(style: Style, results: Results) -> Figure:
    means = 100 * mean_effects(results).loc["GMM-VRD"]
    effects = 100 * by_stream(results.effects(), "change", "effect")[means.index]
    figure = style.page(0.36)
    synthetic, real = figure.subplots(1, 2, sharey=True)
    rows = np.arange(len(means))
    for stream in SYNTHETIC:
        synthetic.plot(effects.loc[stream], rows, "|", color=GREY, label="One synthetic stream")
    synthetic.errorbar(
        means["effect"], rows, xerr=means["margin"], fmt="D", color=RED, label="Mean, 95% interval"
    )
    for index, stream in enumerate(effects.index.intersection(REAL)):
        offset = 0.2 * (index - 1)
        real.plot(effects.loc[stream], rows + offset, ls="", label=stream, **marker_style(index))
    for ax, title in [(synthetic, "(a) Synthetic streams"), (real, "(b) Real streams")]:
        ax.axvline(0, color="black", linewidth=0.6)
        ax.set_xscale("symlog", linthresh=2, linscale=0.6)
        ticks = [-40, -20, -10, -5, -2, -1, 0, 1, 2, 5]
        ax.set_xticks(ticks, [f"{tick}".replace("-", "−") for tick in ticks])
        ax.set_title(title, loc="left")
        ax.grid()
    synthetic.set_yticks(rows, means.index)
    synthetic.invert_yaxis()
    figure.supxlabel("Change in GMM-VRD's accuracy (points; logarithmic beyond ±2)")
    legend_above(figure)
    return figure


def replication(style: Style, results: Results) -> Figure:
    """Table III as a picture: printed and recomputed accuracies side by side."""
    figure = style.page(0.4)
    axes = figure.subplots(1, 3, sharex=True, sharey=True)
    streams = list(results.streams.index)
    baseline = results.means("baseline")[["Majority class", "Previous label"]].max(axis=1)
    for ax, method in zip(axes, METHODS, strict=True):
        printed = published_accuracy().loc[streams, method]
        ax.plot(printed, streams, "ok", mfc="white", markersize=6, mew=0.8, label="Published")
        for variant, look in zip(VARIANTS, [("o", ORANGE), ("x", BLUE)], strict=True):
            means = results.means(variant).loc[streams, method]
            ax.plot(means, streams, look[0], color=look[1], label=variant.capitalize())
        ax.plot(baseline[streams], streams, "|k", markersize=8, label="Best guess that ignores $x$")
        ax.set(title=method, xlabel="Accuracy")
        ax.grid()
    axes[0].invert_yaxis()
    legend_above(figure)
    return figure
