"""The tables on HeadlongDA. Each function returns the values, and a layout of them to read."""

import pandas as pd

from driftmix_study.selection.headlong.results import (
    HELD_OUT,
    MAIN_TABLES,
    OURS,
    OURS_SELECTED,
    PAPER,
    Contest,
)

Table = tuple[pd.DataFrame, pd.DataFrame]


def _marked(name: str) -> str:
    return f"{name} (held out)" if name in HELD_OUT else name


def simulation(contest: Contest) -> Table:
    """The layout pools IND, SCBSV and SCBSNSV at p = 100; the values have every setting."""
    runs = contest.simulations.groupby(["misfit", "n_features", "structure", "method"], sort=False)
    values = runs[["accuracy", "selected", "irrelevant"]].mean()
    values = values.assign(se=runs["accuracy"].sem(), data_sets=runs.size()).reset_index()
    specs = {
        "accuracy": "{:.3f}".format,
        "selected": "{:.1f}".format,
        "irrelevant": "{:.2f}".format,
    }
    shown = contest.headline.transform(specs).reset_index()
    return values, shown.set_axis(["Method", "Fresh accuracy", "Variables", "Irrelevant"], axis=1)


def misfits(contest: Contest) -> Table:
    shown = contest.misfits.map("{:.3f}".format).rename(_marked)
    return contest.misfits.reset_index(), shown.reset_index(names="What is wrong")


def real(contest: Contest) -> Table:
    """Mean accuracy over the repeats. The values add their spread, and the first split alone."""
    repeats = contest.clean.groupby(["table", "method", "repeat"], sort=False)["accuracy"].mean()
    values = repeats.groupby(["table", "method"], sort=False).agg(
        mean="mean", sd="std", first_split="first", repeats="size"
    )
    shown = contest.accuracy().map("{:.3f}".format)
    ours = contest.clean[contest.clean["method"] == OURS]
    sizes = ours["selected"].map(len).groupby(ours["table"].to_numpy()).mean()
    shown.loc["Variables selected"] = sizes.map("{:.1f}".format)
    return values.reset_index(), shown.rename(columns=_marked).reset_index(names="Method")


def check_targets(contest: Contest, speed: pd.DataFrame) -> pd.DataFrame:
    """What HeadlongDA was meant to reach, against what it and its selected-only model did."""
    both = [OURS, OURS_SELECTED]
    headline, first = (
        contest.headline.loc[both],
        contest.accuracy(first_split=True).loc[both, "Mean"],
    )
    runs = contest.simulations.query("misfit != ''")
    by_setting = runs.pivot_table("accuracy", ["misfit", "structure"], "method")
    leads = by_setting[both].sub(by_setting[PAPER], axis=0).min()
    rates = [contest.by_rate(kind)[both].reindex([0, 0.1]) for kind in ["noise", "inflation"]]
    losses = pd.DataFrame([rate.iloc[0] - rate.iloc[1] for rate in rates]).max()
    ours = contest.clean[
        (contest.clean["method"] == OURS) & contest.clean["table"].isin(MAIN_TABLES)
    ]
    lines = [  # what is measured, both models' values, which of them is judged, and its bounds
        ("Fresh accuracy in the simulation", headline["accuracy"], 0, "at least", 0.85),
        ("The same, judged on the selected variables", headline["accuracy"], 1, "at least", 0.815),
        ("Irrelevant variables selected", headline["irrelevant"], 0, "at most", 1),
        ("Worst lead over the paper's search in a misfit setting", leads, 0, "at least", -0.01),
        ("Mean accuracy on the four tables, first split", first, 0, "at least", 0.935),
        ("The same, as a further goal", first, 0, "at least", 0.945),
        ("Most variables selected there", [ours["selected"].map(len).max()] * 2, 0, "at most", 30),
        ("Loss with a tenth of the training rows contaminated", losses, 0, "at most", 0.02),
        (
            "CPU as a share of L1 logistic's, on meats or colon",
            [speed["share"].max()] * 2,
            0,
            "at most",
            1,
        ),
    ]
    table = []
    for name, values, judged, side, bound in lines:
        value = list(values)[judged]
        met = value >= bound if side == "at least" else value <= bound
        cells = [f"{v:z.3f}".removesuffix(".000") for v in values]
        table.append([name, f"{side} {bound:g}", *cells, "met" if met else "missed"])
    return pd.DataFrame(table, columns=["Measure", "Target", OURS, "Selected only", "Verdict"])
