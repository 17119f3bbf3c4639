"""The stream experiments' stored results, and the paper's, in the shapes that readers need."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from driftmix_study.pipeline.project import read_results, read_yaml

PUBLISHED = read_yaml(Path(__file__).with_name("published.yaml"))
STREAMS = list(PUBLISHED["table_1"])
SYNTHETIC, REAL = STREAMS[:7], STREAMS[7:]
METHODS = ["GMM-VRD", "IGMM-CD", "Dynse"]
VARIANTS = ["as run", "as described"]


def published_accuracy() -> pd.DataFrame:
    """Table III's printed means, stream × method."""
    return pd.DataFrame(PUBLISHED["table_3"]).T.map(lambda cell: cell[0])


def by_stream(runs: pd.DataFrame, columns: str, measure: str = "accuracy") -> pd.DataFrame:
    """Means over the runs, with a row per stream."""
    return runs.pivot_table(measure, "stream", columns, sort=False)


def over_time(runs: pd.DataFrame) -> pd.Series:
    """Every run's accuracy in every block, indexed by the block's middle row."""
    blocks = runs[["block_row", "block_accuracy"]].explode(["block_row", "block_accuracy"])
    # Folds differ in length by a row, which must not split the last block in two.
    row = blocks["block_row"].groupby(blocks.groupby(level=0).cumcount().to_numpy())
    return pd.Series(blocks["block_accuracy"].to_numpy(float), row.transform("max").astype(int))


@dataclass(frozen=True)
class Results:
    streams: pd.DataFrame
    comparison: pd.DataFrame
    ablation: pd.DataFrame
    grids: pd.DataFrame

    @classmethod
    def read(cls) -> "Results":
        return cls(
            read_results("stream_comparison", "streams").set_index("stream"),
            read_results("stream_comparison", "comparison"),
            read_results("stream_comparison", "ablation"),
            read_results("stream_grids", "grids"),
        )

    @property
    def missing(self) -> list[str]:
        return [name for name in STREAMS if name not in self.streams.index]

    def runs(self, variant: str) -> pd.DataFrame:
        return self.comparison[self.comparison["variant"] == variant]

    def means(self, variant: str, measure: str = "accuracy") -> pd.DataFrame:
        """Stream × method."""
        return by_stream(self.runs(variant), "method", measure)

    def grid(self, variant: str, method: str, parameter: str) -> pd.DataFrame:
        """Mean accuracy, stream × value."""
        runs = self.grids.query("variant == @variant and method == @method")
        return by_stream(runs[runs["parameter"] == parameter], "value")

    def over_time(self, variant: str, stream: str, method: str) -> pd.Series:
        return over_time(self.runs(variant).query("stream == @stream and method == @method"))

    def effects(self) -> pd.DataFrame:
        """The ablation's runs, with `effect`: the change in accuracy on the same rows."""
        keys = ["stream", "method", "run"]
        full = self.runs("as described").set_index(keys)["accuracy"].rename("full")
        paired = self.ablation.join(full, on=keys)
        return paired.assign(effect=paired["accuracy"] - paired["full"])
