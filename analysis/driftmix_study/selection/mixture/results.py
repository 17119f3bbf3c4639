"""The stored runs of ContaminatedMixture and its peers, summed up."""

import pandas as pd

from driftmix_study.pipeline.results import read_results
from driftmix_study.selection.mixture.experiments import GENERATED, LEVEL, METHODS, OURS, STARTS

MEASURES = {"ari": "Clusters (ARI)", "found": "Outliers found", "false": "Other rows flagged"}


class MixtureResults:
    """`means` has a line for each case. `missing` names the tables that could not be fetched."""

    methods = tuple(METHODS)
    starts = STARTS
    level = LEVEL
    margin = 0.05  # of the adjusted Rand index

    def __init__(self) -> None:
        self.runs = read_results("mixture_runs", "runs")
        self.missing = list(read_results("mixture_runs", "tables").query("~present")["table"])
        cases = self.runs["data"] + ", " + self.runs["case"]
        means = self.runs.groupby([cases, "method"])[list(MEASURES)].mean()
        self.means = means.unstack().loc[cases.unique()]

    def summary(self) -> pd.DataFrame:
        """The means over the generated cases, and over the real ones."""
        kinds = self.runs["data"].isin(GENERATED).map({True: "Generated", False: "Real"})
        means = self.runs.groupby([kinds, "method"], sort=False)[list(MEASURES)].mean()
        shown = means.rename(columns=MEASURES).map("{:.3f}".format)
        return shown.reset_index(names=["Data", "Method"])

    def behind(self) -> list[str]:
        """The cases in which a peer finds clearly better clusters."""
        ari = self.means["ari"]
        return list(ari.index[ari.max(axis=1) > ari[OURS] + self.margin])
