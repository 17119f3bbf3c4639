"""The stored results on HeadlongDA, as readers need them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftmix_study.pipeline.project import read_results

OURS, OURS_SELECTED, PAPER = "HeadlongDA", "HeadlongDA, selected only", "Paper's search"
MAIN_TABLES = ["Meats", "Wine", "WDBC", "Colon"]
MAIN_STRUCTURES = ["IND", "SCBSV", "SCBSNSV"]
# First run after HeadlongDA's defaults were frozen.
HELD_OUT = ["Iris", "Digits", "shifted outliers", "unequal spreads", "many weak variables"]


@dataclass(frozen=True)
class Contest:
    simulations: pd.DataFrame
    folds: pd.DataFrame  # with the selected-only model as a method of its own
    variables: pd.DataFrame

    @classmethod
    def read(cls) -> "Contest":
        names = ["simulations", "folds", "variables"]
        simulations, folds, variables = (read_results("selection_contest", name) for name in names)
        ours = folds[folds["method"] == OURS]
        alone = ours.assign(method=OURS_SELECTED, accuracy=ours["selected_accuracy"])
        return cls(simulations, pd.concat([ours, alone, folds.drop(ours.index)]), variables)

    @property
    def missing(self) -> list[str]:
        return [name for name in MAIN_TABLES if name not in set(self.folds["table"])]

    @property
    def clean(self) -> pd.DataFrame:
        return self.folds[self.folds["kind"] == "none"]

    @property
    def headline(self) -> pd.DataFrame:
        """Means by method where the model is right, at p = 100, over the three main structures."""
        runs = self.simulations.query("misfit == '' and n_features == 100")
        runs = runs[runs["structure"].isin(MAIN_STRUCTURES)]
        return runs.groupby("method", sort=False)[["accuracy", "selected", "irrelevant"]].mean()

    @property
    def misfits(self) -> pd.DataFrame:
        """Mean accuracy, misfit × method."""
        runs = self.simulations.query("misfit != ''")
        return runs.pivot_table("accuracy", "misfit", "method", sort=False)

    def accuracy(self, first_split: bool = False) -> pd.DataFrame:
        """Method × table, on clean rows: over all repeats, or on the first alone."""
        folds = self.clean.query("repeat == 0") if first_split else self.clean
        table = folds.pivot_table("accuracy", "method", "table", sort=False)
        main = [name for name in MAIN_TABLES if name in table]
        return pd.concat(
            [table[main], table[main].mean(axis=1).rename("Mean"), table.drop(columns=main)], axis=1
        )

    def by_rate(self, kind: str) -> pd.DataFrame:
        """Mean accuracy over the main tables on the first split, rate × method."""
        folds = self.folds[
            self.folds["table"].isin(MAIN_TABLES) & self.folds["kind"].isin([kind, "none"])
        ]
        return (
            folds.query("repeat == 0")
            .pivot_table("accuracy", "rate", "method", sort=False)
            .dropna(axis=1)
        )

    def frequency(self, table: str) -> pd.Series:
        """The share of the training folds that select each variable."""
        chosen = self.clean.query("table == @table and method == @OURS")["selected"]
        names = self.variables.loc[self.variables["table"] == table, "variable"]
        counts = np.bincount(np.concatenate(chosen.tolist()), minlength=len(names))
        return pd.Series(counts / len(chosen), names)
