"""The result of a comparison: tidy scores, paired tests and plots."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from driftmix.comparison.ranking import RankTest, paired_tests, rank_test, with_ties
from driftmix.core.parameters import one_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KEYS = ["data", "method", "run"]
LOWER_IS_BETTER = ("log_loss", "calibration_error", "cpu_seconds")


@dataclass(frozen=True, repr=False)
class Comparison:
    """Each table starts with the columns `data`, `method` and `run`.

    Attributes
    ----------
    scores : a line for each run, with `accuracy` and the other measures.
    parts : a line for each part of a run, with its `accuracy`. In a stream that is a block of rows,
        named by its middle `row`; in a table it is a `fold`.
    predictions : with `keep_predictions`, each `row`'s `label`, `prediction` and `confidence`.
    events : with `keep_predictions`, the stream models' events.
    failures : with `skip_failures`, the `error` of each method that could not run on a data set.
    """

    scores: pd.DataFrame
    parts: pd.DataFrame
    predictions: pd.DataFrame
    events: pd.DataFrame
    failures: pd.DataFrame

    def __repr__(self) -> str:
        means = [f"Mean accuracy\n{self.means().round(3).to_string()}"] if len(self.scores) else []
        failed = [f"{f.method} failed on {f.data}: {f.error}" for f in self.failures.itertuples()]
        return "\n".join(means + failed)

    def means(self, measure: str = "accuracy") -> pd.DataFrame:
        """The mean over the runs, data × method."""
        one_of("measure", measure, list(self.scores.columns.drop(KEYS)))
        return with_ties(self.scores.pivot_table(measure, "data", "method", sort=False))

    def summary(self) -> pd.DataFrame:
        """Every measure's mean over the runs, and beside it its standard deviation."""
        measures = self.scores.drop(columns=KEYS).select_dtypes("number").columns
        runs = self.scores.groupby(KEYS[:2], sort=False)
        columns = {
            f"{measure}{suffix}": runs[measure].agg(statistic)
            for measure in measures
            for suffix, statistic in [("", "mean"), ("_sd", "std")]
        }
        return pd.DataFrame({"runs": runs.size(), **columns}).reset_index()

    def paired_tests(self, measure: str = "accuracy", against: str | None = None) -> pd.DataFrame:
        """Wilcoxon's test over the data sets, with Holm's correction; see `paired_tests`."""
        means = self.means(measure)
        return paired_tests(means, against, measure not in LOWER_IS_BETTER)

    def rank_test(self, measure: str = "accuracy", alpha: float = 0.05) -> RankTest:
        """Friedman's and Nemenyi's tests, over the data sets on which every method ran."""
        means = self.means(measure).dropna()
        return rank_test(means, alpha, measure not in LOWER_IS_BETTER)

    def plot_scores(self, ax: "Axes", measure: str = "accuracy") -> "Axes":
        """Each method's mean on each data set, with a bar of ± one standard deviation."""
        from driftmix.drawing.scores import plot_scores  # workers need no matplotlib

        one_of("measure", measure, list(self.scores.columns.drop(KEYS)))
        return plot_scores(self.scores, measure, ax)

    def plot_ranks(self, ax: "Axes", measure: str = "accuracy") -> "Axes":
        """The critical-difference diagram."""
        from driftmix.drawing.scores import plot_critical_difference

        return plot_critical_difference(self.rank_test(measure), ax)

    def plot_over_time(self, ax: "Axes", data: str) -> "Axes":
        """Each method's accuracy along one stream."""
        from driftmix.streams.plots import plot_accuracy_over_time

        if "row" not in self.parts:
            raise ValueError("Only streams have an accuracy over time: use plot_scores.")
        one_of("data", data, self.parts["data"].unique().tolist())
        own = self.parts[self.parts["data"] == data].set_index("row")
        methods = self.scores["method"].unique()  # all, so that a failure changes no other's look
        curves = {m: own["accuracy"][own["method"] == m] for m in methods}
        ax.set(xlabel="Row", ylabel="Accuracy")
        return plot_accuracy_over_time(curves, ax)
