"""The simulation's stored results, and the paper's, in the shapes that readers need."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from driftmix_study.pipeline.project import read_yaml
from driftmix_study.pipeline.results import read_results
from driftmix_study.selection.names import ALL, SELECTED, TRUE

PUBLISHED = read_yaml(Path(__file__).with_name("published.yaml"))
SETS = {SELECTED: "selected", TRUE: "true", ALL: "all"}
GRADES = {"test": "The search's own test rows", "fresh": "Fresh rows"}
CELL = ["balanced", "n_features"]


def cell_name(balanced: bool, n_features: int) -> str:
    return f"{'Balanced' if balanced else 'Unbalanced'}, p = {n_features}"


@dataclass(frozen=True)
class Results:
    runs: pd.DataFrame
    estimates: pd.DataFrame
    residuals: pd.DataFrame

    @classmethod
    def read(cls) -> "Results":
        """The runs also get the paper's short name for their `variables`."""
        runs = read_results("selection_simulation", "runs")
        return cls(
            runs.assign(variables=runs["method"].map(SETS), fresh_accuracy=runs["accuracy"]),
            read_results("selection_models", "estimates"),
            read_results("selection_models", "residuals"),
        )

    @property
    def hardest(self) -> pd.DataFrame:
        """Two very overlapping classes: the runs of Figures 2 and 3, and of claims 1 to 5."""
        return self.runs.query("n_classes == 2 and distance == 'VO'")

    def model(self, name: str) -> pd.DataFrame:
        return self.estimates[self.estimates["model"] == name].set_index("term")

    def gains(self, by: list[str]) -> pd.DataFrame:
        """Points by which the selected variables beat each other set, paired by data set."""
        data_sets = self.hardest.set_index([*CELL, "structure", "run", "variables"])
        tables = {}
        for rows in GRADES:
            accuracy = 100 * data_sets[f"{rows}_accuracy"].unstack()
            for other in ["true", "all"]:
                gain = (accuracy["selected"] - accuracy[other]).groupby(by)
                tables[rows, other] = gain.agg(gain="mean", se="sem", data_sets="count")
        return pd.concat(tables, names=["rows", "over"]).sort_index()
