"""The tables on DriftMixture. Each function returns the values, and a layout of them to read."""

import pandas as pd

from driftmix.streams.changes import CHANGES
from driftmix_study.streams.driftmixture.results import HELD_OUT, Contest
from driftmix_study.streams.replication.results import PUBLISHED, Results, by_stream

Table = tuple[pd.DataFrame, pd.DataFrame]
MEASURES = [
    "accuracy",
    "balanced_accuracy",
    "kappa",
    "kappa_temporal",
    "log_loss",
    "calibration_error",
]


def _shown(table: pd.DataFrame, first: str, spec: str = "{:z.3f}") -> pd.DataFrame:
    cells = table.map(lambda value: spec.format(value).replace("-", "−"), na_action="ignore")
    return cells.rename_axis(index=first, columns=None).reset_index()


def accuracy(contest: Contest, group: str) -> Table:
    """The layout has accuracy, method × stream; the values have every measure."""
    lines = contest.scores[contest.scores["group"] == group].groupby(
        ["stream", "method"], sort=False
    )
    values = lines[MEASURES].mean().assign(sd=lines["accuracy"].std(), seeds=lines.size())
    table = contest.means(group).T
    return values.reset_index(), _shown(
        table.assign(Mean=table.mean(axis=1, skipna=False)), "Method"
    )


def measures(contest: Contest) -> Table:
    """Means over the ten streams, and PAKDD alone, where accuracy says almost nothing."""
    tables = {name: contest.means("published", measure=name).dropna(axis=1) for name in MEASURES}
    values = pd.DataFrame({name: table.mean() for name, table in tables.items()})
    for name in ["balanced_accuracy", "kappa", "log_loss"]:
        values[f"pakdd_{name}"] = tables[name].reindex(["PAKDD"]).iloc[0]
    names = ["Accuracy", "Balanced", "Kappa", "Temporal kappa", "Log-loss", "ECE"]
    shown = values.iloc[:, :-1].set_axis([*names, "PAKDD bal.", "PAKDD kappa"], axis=1)
    return values.reset_index(names="method"), _shown(shown, "Method")


def new_draws(contest: Contest) -> Table:
    values = contest.new_draws.groupby("stream", sort=False)["accuracy"].agg(
        ["mean", "std", "size"]
    )
    values = values.set_axis(["mean", "sd", "draws"], axis=1).reset_index()
    values["generator"] = (
        values["stream"].isin(HELD_OUT).map({True: "held out", False: "development"})
    )
    shown = values.assign(
        mean=values["mean"].map("{:.3f}".format), sd=values["sd"].map("{:.3f}".format)
    )
    return values, shown.rename(columns=str.capitalize).rename(columns={"Sd": "SD"})


def events(contest: Contest) -> Table:
    values = contest.events.groupby("change", sort=False).sum()
    shown = pd.DataFrame(
        {
            "Kind": pd.Series(CHANGES).fillna("–"),
            "Changes": values["changes"],
            "Caught": (values["caught"] / values["changes"]).map("{:.1%}".format, "ignore"),
            "Wrong kind": values["wrong_kind"],
            "Mean delay": (values["total_delay"] / values["caught"]).map("{:.0f}".format, "ignore"),
            "False per 10,000 rows": (1e4 * values["false_events"] / values["stationary_rows"]).map(
                "{:.2f}".format
            ),
        }
    )
    return values.reset_index(), shown.reset_index(names="Change")


def ablation(contest: Contest) -> Table:
    """The layout has the change in points of accuracy: by group, and on the worst-hit stream."""
    effects = contest.effects(contest.ablation)
    points = effects.assign(effect=100 * effects["effect"])
    shown = _shown(
        points.pivot_table("effect", "change", "group", sort=False).rename(columns=str.capitalize),
        "Without",
        "{:+z.1f}",
    )
    worst = points.loc[points.groupby("change", sort=False)["effect"].idxmin()]
    shown["Worst hit"] = [
        f"{w.stream}, {w.group}: {w.effect:+.1f}".replace("-", "−") for w in worst.itertuples()
    ]
    return effects[["change", "group", "stream", "accuracy", "effect", "log_loss"]], shown


def follow_up(runs: pd.DataFrame) -> Table:
    values = runs.groupby("stream", sort=False)["accuracy"].agg(mean="mean", sd="std", runs="size")
    values["published"] = pd.Series(PUBLISHED["follow_up"])
    table = {"Published": values["published"], "Ours": values["mean"]}
    table["Gap"] = values["mean"] - values["published"]
    return values.reset_index(), _shown(pd.DataFrame(table).T, "OGMMF-VRD")


def detectors(runs: pd.DataFrame, results: Results) -> Table:
    """GMM-VRD as described, under each detector."""
    paper = results.runs("as described").query("method == 'GMM-VRD'").assign(change="ECDD, limit 1")
    runs = pd.concat([paper, runs]).rename(columns={"change": "detector"})
    lines = runs.groupby(["detector", "stream"], sort=False)
    values = lines.agg(
        mean=("accuracy", "mean"), sd=("accuracy", "std"), retrainings=("retrainings", "mean")
    )
    table = by_stream(runs, "detector").T
    shown = _shown(table.assign(Mean=table.mean(axis=1)), "Detector")
    totals = runs.groupby("detector", sort=False)[["rows", "retrainings"]].sum()
    shown["Rows per model"] = (
        (totals["rows"] / totals["retrainings"]).map("{:.0f}".format).to_numpy()
    )
    return values.reset_index(), shown
