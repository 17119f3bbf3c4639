"""The stored runs of HeadlongDA and its peers, as readers need them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from driftmix import paired_tests
from driftmix.comparison.ranking import with_ties
from driftmix_study.pipeline.results import read_results
from driftmix_study.selection.names import (
    CONFIRMATION_TABLES,
    FURTHER_TABLES,
    HEADLONG,
    MAIN_TABLES,
    SELECTED_ONLY,
)

FOLD = ["data", "run", "fold"]
MEANS = {"Mean of the first four": MAIN_TABLES, "Mean of the next six": FURTHER_TABLES}
FLAGS = ["as_cell", "as_row", "as_label"]


def read_runs(name: str) -> pd.DataFrame:
    """`simulations`, `folds` or `damaged`, with the selected-only model as its own method."""
    runs = read_results("headlong_runs", name)
    ours = runs[runs["method"] == HEADLONG]
    alone = ours.assign(method=SELECTED_ONLY, accuracy=ours["selected_only_accuracy"])
    return pd.concat([ours, alone, runs.drop(ours.index)], ignore_index=True)


def intervals(lines: pd.DataFrame, by: list[str], value: str, overlap: float = 0) -> pd.DataFrame:
    """Each group's `mean`, with its 95% t interval from `low` to `high`.

    The folds of a cross-validation share training rows. For those, `overlap` is the ratio of test
    to training rows, which widens the interval as Nadeau and Bengio (2003) propose.
    """
    values = lines.groupby(by, sort=False)[value]
    mean, n = values.mean(), values.count()
    margin = stats.t.ppf(0.975, n - 1) * values.std() * np.sqrt(1 / n + overlap)
    return pd.DataFrame({"mean": mean, "low": mean - margin, "high": mean + margin}).reset_index()


def _differences(pairs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    points = 100 * (pairs["accuracy_x"] - pairs["accuracy_y"])
    return intervals(pairs.assign(points=points), by, "points", overlap=1 / pairs["fold"].max())


def false_selections() -> pd.DataFrame:
    """The irrelevant variables selected. A promise is `broken` if the interval lies above it."""
    runs = read_results("headlong_runs", "false_selections")
    return intervals(runs, ["departure", "promised"], "irrelevant").eval("broken = low > promised")


class RealResults:
    """The runs on real tables. `missing` names the tables that could not be fetched."""

    def __init__(self) -> None:
        tables = read_results("headlong_runs", "tables").set_index("data")
        self.missing = list(tables.index[tables["rows"].isna()])
        self.tables = tables.drop(self.missing)
        self.confirmation = [name for name in self.tables.index if name in CONFIRMATION_TABLES]
        self.development = list(self.tables.index.drop(self.confirmation))
        self.folds, self.damaged = read_runs("folds"), read_runs("damaged")
        self.ours = self.folds[self.folds["method"] == HEADLONG]
        self.accuracy = with_ties(self.folds.pivot_table("accuracy", "data", "method", sort=False))
        self.peers = list(self.accuracy.columns.drop([HEADLONG, SELECTED_ONLY]))

    def group_means(self) -> pd.DataFrame:
        """The mean accuracy over each group of development tables that is complete."""
        groups = {label: own for label, own in MEANS.items() if set(own) <= set(self.development)}
        groups["Mean of all"] = self.development
        return pd.DataFrame({k: self.accuracy.loc[own].mean() for k, own in groups.items()}).T

    def leads(self) -> pd.DataFrame:
        """HeadlongDA's lead in points over each other `method` on each table, paired by fold."""
        others = self.folds[self.folds["method"] != HEADLONG]
        return _differences(
            self.ours[[*FOLD, "accuracy"]].merge(others, on=FOLD), ["data", "method"]
        )

    def against_best(self, names: list[str]) -> pd.DataFrame:
        """Those leads over the best peer of each of these tables."""
        best = self.accuracy.loc[names, self.peers].idxmax(axis=1).reset_index(name="method")
        return best.merge(self.leads()).set_index("data")

    def tests(self) -> pd.DataFrame:
        """HeadlongDA against each other method in points, paired by development table."""
        return paired_tests(100 * self.accuracy.loc[self.development], against=HEADLONG)

    def changes(self) -> pd.DataFrame:
        """What damage does to each method's accuracy on each table, in points, paired by fold."""
        pairs = self.damaged.merge(self.folds, on=[*FOLD, "method"])
        return _differences(pairs, ["kind", "share", "data", "method"])

    def diagnosis(self) -> pd.DataFrame:
        """The shares of the planted damage that HeadlongDA finds, on each table."""
        ours = self.damaged[self.damaged["method"] == HEADLONG]
        measures: Any = ours.reindex(columns=["found", *FLAGS, "told_apart", "flagged"])
        means = measures.groupby(
            [ours[key] for key in ["kind", "share", "data"]], sort=False
        ).mean()
        return means.dropna(subset="found")

    def clean_flags(self) -> pd.DataFrame:
        """The shares of the training rows that HeadlongDA flags where nothing was planted."""
        return self.ours.groupby("data", sort=False)[[*FLAGS, "worst_class", "flagged"]].mean()

    def false_alarms(self) -> pd.DataFrame:
        """The shares of each development table's rows that are called bad, or are refused.

        The test rows are refused under each kind of damage that leaves their values sound.
        """
        clean = self.ours.groupby("data")[["bad_training", "bad_new", "refused"]].mean()
        ours = self.damaged[self.damaged["method"] == HEADLONG].reindex(
            columns=["data", "kind", "share", "refused"]
        )
        damage = ours["share"].map("{:.0%} ".format) + ours["kind"]
        damaged = ours.assign(damage=damage).pivot_table("refused", "data", "damage", sort=False)
        return clean.join(damaged).loc[self.development]
