"""The complexity study's figure and tables, from the committed benchmarks."""

from string import ascii_lowercase

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

from driftmix.drawing.style import Style, legend_above, line_style, marker_style

Table = tuple[pd.DataFrame, pd.DataFrame]

FACTORS = {"n_rows": "Rows", "n_features": "Variables", "n_classes": "Classes"}
PAPERS_LARGEST = {"n_rows": 50_000, "n_features": 29, "n_classes": 3}
MEASURES = {"us_per_row": "CPU per row (µs)", "model_mb": "Model (MB)", "peak_mb": "Peak (MB)"}


def complexity_figure(style: Style, runs: pd.DataFrame) -> Figure:
    figure, letters = style.page(0.66), iter(ascii_lowercase)
    axes = figure.subplots(len(MEASURES), len(FACTORS), sharex="col", sharey="row")
    for row, (measure, label) in zip(axes, MEASURES.items(), strict=True):
        for ax, (factor, name) in zip(row, FACTORS.items(), strict=True):
            table = runs[runs["factor"] == factor].pivot_table(
                measure, "value", "method", sort=False
            )
            ax.axvline(PAPERS_LARGEST[factor], color="0.6", linestyle=(0, (3, 2)), linewidth=0.5)
            for index, method in enumerate(table):
                ax.loglog(table[method], label=method, **line_style(index) | marker_style(index))
            ax.set(xlabel=name, ylabel=label, xticks=table.index)
            ax.xaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
            ax.yaxis.set_major_formatter("{x:g}")
            ax.set_title(f"({next(letters)})", loc="left")
            ax.grid(axis="y")
            ax.label_outer()
    legend_above(figure)
    return figure


def complexity_table(runs: pd.DataFrame) -> Table:
    """The layout has each growth's exponent, fitted to the three largest sizes."""

    def exponent(own: pd.DataFrame, measure: str) -> str:
        largest = own.nlargest(3, "value")
        return f"{np.polyfit(np.log(largest['value']), np.log(largest[measure]), 1)[0]:z.1f}"

    columns = {
        f"{kind}: {name.lower()}": {
            method: exponent(own, measure)
            for method, own in runs[runs["factor"] == factor].groupby("method", sort=False)
        }
        for measure, kind in {"us_per_row": "CPU", "model_mb": "Model"}.items()
        for factor, name in FACTORS.items()
    }
    return runs.drop(columns="environment"), pd.DataFrame(columns).reset_index(names="Method")


def endurance_table(runs: pd.DataFrame) -> Table:
    """The first million rows against the last."""
    ends = runs.groupby("method", sort=False)
    names = {"us_per_row": "µs a row", "model_mb": "Model (MB)", "process_mb": "Process (MB)"}
    columns = {
        name: ends[measure].agg(lambda v: f"{v.iloc[0]:.3g} to {v.iloc[-1]:.3g}")
        for measure, name in names.items()
    }
    return runs.drop(columns="environment"), pd.DataFrame(columns).reset_index(names="Method")


def one_row_table(runs: pd.DataFrame) -> Table:
    costs = runs.pivot_table("us_per_row", "method", "calls", sort=False)
    shown = costs.map("{:.1f}".format, na_action="ignore").add_suffix(" calls (µs)")
    shown["Times the tree's"] = (costs["River"] / costs.loc["Hoeffding tree", "River"]).round(1)
    return runs.drop(columns="environment"), shown.reset_index(names="Method")
