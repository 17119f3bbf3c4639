"""The stream experiments' stored results, and the paper's, in the shapes that readers need."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from scipy import stats

from driftmix.comparison.ranking import with_ties
from driftmix_study.pipeline.project import read_yaml
from driftmix_study.pipeline.results import read_results

PUBLISHED = read_yaml(Path(__file__).with_name("published.yaml"))
STREAMS = list(PUBLISHED["table_1"])
SYNTHETIC, REAL = STREAMS[:7], STREAMS[7:]


def published_accuracy() -> pd.DataFrame:
    """Table III's printed means, stream × method."""
    return pd.DataFrame(PUBLISHED["table_3"]).T.map(lambda cell: cell[0])


def read_runs(stage: str, name: str) -> pd.DataFrame:
    """A stored table, with `data` called `stream`, as it is in the published tables."""
    return read_results(stage, name).rename(columns={"data": "stream"})


def stored_as_described(name: str) -> pd.DataFrame:
    """Table III's "scores" or "over_time" for the methods as described and the baselines.

    They have the columns of `Comparison.scores` and `Comparison.parts`.
    """
    runs = read_results("stream_comparison", name)
    return runs.query("variant != 'as run' and method != 'Ceiling'").drop(columns="variant")


def by_stream(runs: pd.DataFrame, columns: str, measure: str = "accuracy") -> pd.DataFrame:
    """Means over the runs, with a row per stream."""
    return with_ties(runs.pivot_table(measure, "stream", columns, sort=False))


def over_time(blocks: pd.DataFrame) -> pd.Series:
    """One method's accuracy in every run and block of one stream, by the block's middle row."""
    # Folds differ in length by a row, which must not split the last block in two.
    rows = blocks["row"].groupby(blocks.groupby("run").cumcount().to_numpy()).transform("max")
    return pd.Series(blocks["accuracy"].to_numpy(), rows.to_numpy())


@dataclass(frozen=True)
class Results:
    streams: pd.DataFrame
    scores: pd.DataFrame
    blocks: pd.DataFrame  # accuracy over time, indexed by variant, stream and method
    ablation: pd.DataFrame
    grids: pd.DataFrame

    @classmethod
    def read(cls) -> "Results":
        blocks = read_runs("stream_comparison", "over_time")
        return cls(
            read_runs("stream_comparison", "streams").set_index("stream"),
            read_runs("stream_comparison", "scores"),
            blocks.set_index(["variant", "stream", "method"]).sort_index(),
            read_runs("stream_comparison", "ablation"),
            read_runs("stream_grids", "scores"),
        )

    @property
    def missing(self) -> list[str]:
        return [name for name in STREAMS if name not in self.streams.index]

    def runs(self, variant: str) -> pd.DataFrame:
        return self.scores[self.scores["variant"] == variant]

    def means(self, variant: str, measure: str = "accuracy") -> pd.DataFrame:
        """Stream × method."""
        return by_stream(self.runs(variant), "method", measure)

    def grid(self, variant: str, method: str, parameter: str) -> pd.DataFrame:
        """Mean accuracy, stream × value."""
        runs = self.grids.query("variant == @variant and method == @method")
        return by_stream(runs[runs["parameter"] == parameter], "value").sort_index(axis=1)

    def over_time(self, variant: str, stream: str, method: str) -> pd.Series:
        return over_time(self.blocks.loc[[(variant, stream, method)]])

    def effects(self) -> pd.DataFrame:
        """The ablation's runs, with `effect`: the change in accuracy on the same rows."""
        keys = ["stream", "method", "run"]
        full = self.runs("as described").set_index(keys)["accuracy"].rename("full")
        paired = self.ablation.join(full, on=keys)
        return paired.assign(effect=paired["accuracy"] - paired["full"])

    def mean_effects(self) -> pd.DataFrame:
        """Each change's effect over the synthetic streams, with a 95% interval from the runs."""
        effects = self.effects()
        by_run = effects[effects["stream"].isin(SYNTHETIC)].pivot_table(
            "effect", "run", ["method", "change"], sort=False
        )
        margin = by_run.sem() * stats.t.ppf(0.975, len(by_run) - 1)
        return pd.DataFrame({"effect": by_run.mean(), "margin": margin})
