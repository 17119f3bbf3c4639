"""The tables and figures of the comparisons that hold users' methods and files."""

from collections.abc import Iterator
from itertools import product
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from driftmix.core.atomic import write_text
from driftmix.drawing.scores import plot_critical_difference
from driftmix.drawing.style import Style, legend_above, marker_style, plain
from driftmix_study.pipeline.publishing import Publisher
from driftmix.comparison.ranking import rank_test
from driftmix_study.selection.headlong.results import MAIN_TABLES
from driftmix.streams.plots import plot_accuracy_over_time
from driftmix_study.streams.replication.results import STREAMS, over_time

INTRODUCTION = """# Your own methods and files

The entries under `custom_streams` and `custom_selection` in `params.yaml` fill this folder.
"""
_RANKS = "Bars join methods that Nemenyi's test cannot tell apart at the 5% level."
CAPTIONS = {
    "stream_accuracy": "Accuracy under the protocol of Table III, with its methods as described.",
    "stream_ranks": f"Mean ranks over the streams. {_RANKS}",
    "stream_over_time": "Accuracy over time, as a mean over the runs.",
    "simulation_accuracy": "Accuracy on fresh rows, beside the paper's three sets of variables.",
    "simulation_ranks": f"Mean ranks over the simulation's settings. {_RANKS}",
    "tables_accuracy": "Accuracy under repeated five-fold cross-validation.",
    "tables_ranks": f"Mean ranks over the tables. {_RANKS}",
}
SUFFIXES = ["csv", "md", "tex", "pdf", "png"]


def _accuracy_table(runs: pd.DataFrame, by: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    measures = runs.columns.intersection(["balanced_accuracy", "kappa"])
    groups = runs.groupby([by, "method"], sort=False)
    values = (
        groups["accuracy"].agg(mean="mean", sd="std", runs="count").join(groups[measures].mean())
    )
    means = runs.pivot_table("accuracy", "method", by, sort=False)
    shown = means.map("{:.3f}".format, na_action="ignore").reset_index(names="Method")
    return values.reset_index(), shown


def _dots(style: Style, means: pd.DataFrame, label: str) -> Figure:
    figure = style.page(0.4)
    ax, offsets = figure.subplots(), np.linspace(-0.3, 0.3, means.shape[1])
    for index, (method, values) in enumerate(means.items()):
        at = np.arange(len(means)) + offsets[index]
        ax.plot(at, values, linestyle="", label=plain(method), **marker_style(index))
    ax.set_xticks(range(len(means)), map(plain, means.index))
    ax.set_xticks(np.arange(len(means) - 1) + 0.5, minor=True)
    ax.tick_params(axis="x", which="both", length=0)
    ax.grid(axis="y")
    ax.grid(axis="x", which="minor")
    ax.set_ylabel(label)
    legend_above(figure, columns=min(means.shape[1], 5))
    return figure


def _over_time(style: Style, runs: pd.DataFrame) -> Figure:
    streams = runs[~runs["method"].isin(["Majority class", "Previous label"])].groupby(
        "stream", sort=False
    )
    n_rows, methods = ceil(streams.ngroups / 4), list(streams.obj["method"].unique())
    figure = style.page(0.06 + 0.22 * n_rows)
    for position, (stream, own) in enumerate(streams):
        ax = figure.add_subplot(n_rows, 4, position + 1)
        curves = {m: over_time(own[own["method"] == m]).groupby(level=0).mean() for m in methods}
        plot_accuracy_over_time(curves, ax)
        ax.set_title(plain(stream), loc="left")
        ax.xaxis.set(major_locator=MaxNLocator(3), major_formatter=EngFormatter(sep=""))
    figure.supxlabel("Row")
    figure.supylabel("Accuracy")
    legend_above(figure, columns=min(len(methods), 5))
    return figure


def _ranks(style: Style, publish: Publisher, name: str, means: pd.DataFrame) -> Figure:
    """Over the rows of `means` that every method has."""
    test = rank_test(complete := means.dropna())
    values = test.pairwise.loc[test.ranks.index, test.ranks.index].add_prefix("p against ")
    values.insert(0, "mean_rank", test.ranks)
    values = values.assign(friedman_p_value=test.p_value, data_sets=len(complete))
    shown = test.ranks.map("{:.2f}".format).rename_axis("Method").reset_index(name="Mean rank")
    publish.table(name, values.reset_index(names="method"), shown)
    figure = style.page(0.14 + 0.014 * means.shape[1])
    plot_critical_difference(test, figure.subplots())
    return publish.figure(name, figure)


def _comparison(
    style: Style, publish: Publisher, name: str, runs: pd.DataFrame, by: str, blocks: list[str]
) -> Iterator[Figure]:
    publish.table(f"{name}_accuracy", *_accuracy_table(runs, by))
    means = runs.pivot_table("accuracy", by, "method", sort=False)
    yield publish.figure(f"{name}_accuracy", _dots(style, means, "Mean accuracy"))
    by_block = runs.pivot_table("accuracy", blocks, "method", sort=False)
    yield _ranks(style, publish, f"{name}_ranks", by_block)


def publish_all(
    style: Style, streams: pd.DataFrame, simulation: pd.DataFrame, folds: pd.DataFrame
) -> Iterator[Figure]:
    """Write the items of each comparison that has entries, and drop those of the others."""
    folder = Publisher("custom").folder
    for name, runs in {"stream": streams, "simulation": simulation, "tables": folds}.items():
        for item, suffix in product(CAPTIONS if runs.empty else [], SUFFIXES):
            if item.startswith(name):
                (folder / f"{item}.{suffix}").unlink(missing_ok=True)
    if len(streams):
        publish = Publisher("custom", _lacking(STREAMS, streams["stream"]))
        yield from _comparison(style, publish, "stream", streams, "stream", ["stream"])
        yield publish.figure("stream_over_time", _over_time(style, streams))
    if len(simulation):
        settings = list(simulation.columns.drop(["method", "replicate", "accuracy"]))
        cells = simulation["structure"] + "\np = " + simulation["n_features"].astype(str)
        runs = simulation.assign(setting=cells)
        yield from _comparison(style, Publisher("custom"), "simulation", runs, "setting", settings)
    if len(folds):
        publish = Publisher("custom", _lacking(MAIN_TABLES, folds["table"]))
        repeats = folds.groupby(["table", "method", "repeat"], sort=False)["accuracy"].mean()
        yield from _comparison(style, publish, "tables", repeats.reset_index(), "table", ["table"])
    shown = [
        f"\n{caption}\n\n![{item}]({item}.png)\n"
        for item, caption in CAPTIONS.items()
        if (folder / f"{item}.png").exists()
    ]
    write_text(folder / "README.md", INTRODUCTION + "".join(shown))


def _lacking(expected: list[str], present: pd.Series) -> list[str]:
    if lacking := [name for name in expected if name not in set(present)]:
        print(f"Without {', '.join(lacking)}, your items go to figures/partial/custom.")
    return lacking
