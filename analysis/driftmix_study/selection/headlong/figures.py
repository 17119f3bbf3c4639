"""The figures on HeadlongDA, drawn from stored results."""

from string import ascii_lowercase

import numpy as np
from matplotlib.figure import Figure

from driftmix.drawing.style import BLUE, ORANGE, SKY, Style, legend_above, line_style, marker_style
from driftmix_study.selection.headlong.results import OURS, OURS_SELECTED, PAPER, Contest
from driftmix_study.selection.replication.figures import plot_boxes

SPECIES = ["Beef", "Chicken", "Lamb", "Pork", "Turkey"]  # the classes, sorted
FILLS = {PAPER: "white", "True variables": ORANGE, OURS_SELECTED: SKY, OURS: BLUE}


def simulation(style: Style, contest: Contest) -> Figure:
    figure = style.page(0.38)
    axes = figure.subplots(1, 2, sharey=True)
    cells = contest.simulations.query("misfit == ''").groupby("n_features")
    for ax, letter, (p, runs) in zip(axes, ascii_lowercase, cells, strict=False):
        plot_boxes(runs, "structure", "method", "accuracy", FILLS, ax)
        bayes = (
            runs.query("method == 'Bayes rule, all'")
            .groupby("structure", sort=False)["accuracy"]
            .mean()
        )
        at = np.arange(len(bayes))
        ax.hlines(
            bayes,
            at - 0.45,
            at + 0.45,
            "black",
            ":",
            linewidth=0.9,
            label="Bayes rule, all variables",
        )
        ax.set_title(f"({letter}) Balanced, p = {p}, nominal α", loc="left")
        ax.set_xlabel("Correlation structure")
    axes[0].set_ylabel("Accuracy on fresh rows")
    legend_above(figure)
    return figure


def contamination(style: Style, contest: Contest) -> Figure:
    figure = style.page(0.34)
    axes = figure.subplots(1, 2, sharey=True)
    titles = {
        "noise": "(a) Noise in every variable",
        "inflation": "(b) Five times as far from the class mean",
    }
    for ax, (kind, title) in zip(axes, titles.items(), strict=True):
        table = contest.by_rate(kind).sort_index()
        for index, method in enumerate(table):
            ax.plot(table[method], label=method, **line_style(index) | marker_style(index))
        ax.set(xlabel="Share of contaminated training rows", xticks=table.index)
        ax.set_title(title, loc="left")
        ax.grid(axis="y")
    axes[0].set_ylabel("Mean accuracy on the four tables")
    legend_above(figure)
    return figure


def spectra(style: Style, contest: Contest) -> Figure:
    meats = contest.variables.query("table == 'Meats'")
    wavelengths = meats["variable"].astype(int).to_numpy()
    figure = style.page(0.42)
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    for wavelength in wavelengths[meats["selected"]]:
        top.axvline(wavelength, color="0.55", linewidth=0.6, label="Selected from all rows")
    for index, spectrum in enumerate(np.stack(meats["class_means"]).T):
        top.plot(wavelengths, spectrum, label=SPECIES[index], **line_style(index))
    bottom.vlines(wavelengths, 0, contest.frequency("Meats"), "black", linewidth=0.7)
    top.set_ylabel("Mean absorbance")
    bottom.set(xlabel="Wavelength (nm)", ylabel="Share of folds", ylim=(0, None))
    legend_above(figure)
    return figure


def stability(style: Style, contest: Contest, shown: int = 12) -> Figure:
    names = [name for name in ["Wine", "WDBC", "Colon"] if name not in contest.missing]
    figure = style.page(0.33)
    axes = figure.subplots(1, len(names), squeeze=False)[0]
    for ax, letter, name in zip(axes, ascii_lowercase, names, strict=False):
        top = contest.frequency(name).nlargest(shown).loc[lambda share: share > 0]
        labels = [f"gene {int(v) + 1}" if name == "Colon" else v.lower() for v in top.index]
        ax.barh(labels, top, color=BLUE)
        ax.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(shown - 0.5, -0.5))
        ax.set_title(f"({letter}) {name}", loc="left")
        ax.tick_params(axis="y", length=0, labelsize="x-small")
    figure.supxlabel("Share of the training folds that select the variable")
    return figure
