"""The stored results on DriftMixture and the peers' committed ones, as readers need them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftmix_study.pipeline.project import read_results, root
from driftmix_study.streams.driftmixture.cases import BLOCK_SIZE, FURTHER, WARMUP
from driftmix_study.streams.replication.results import STREAMS

OURS, FOREST = "DriftMixture", "ARF"
PEERS = ["ARF", "ARF, 30 trees", "SRP", "SAM-kNN", "River ARF"]
PAPERS = ["OGMMF-VRD", "GMM-VRD", "IGMM-CD", "Dynse"]
BASELINES = ["Majority class", "Previous label"]
FILES = [*STREAMS, *FURTHER]
# The generators that played no part in any choice of DriftMixture's design or defaults.
HELD_OUT = ["Loans", "Random tree", "Checkerboard", "LED"]


@dataclass(frozen=True)
class Contest:
    scores: pd.DataFrame  # one line per case, method and seed, the peers included
    peers: pd.DataFrame  # their committed file, which also has every method's cost
    ablation: pd.DataFrame
    sensitivity: pd.DataFrame
    new_draws: pd.DataFrame
    events: pd.DataFrame

    @classmethod
    def read(cls) -> "Contest":
        names = ["comparison", "ablation", "sensitivity", "new_draws", "events"]
        ours, *others = (read_results("stream_contest", name) for name in names)
        peers = pd.read_csv(root() / "benchmarks/peers.csv", dtype={"stream": str})
        at_hand = peers.dropna(subset="accuracy").merge(ours[["group", "stream"]].drop_duplicates())
        if stale := at_hand["stream"][~at_hand["fingerprint"].isin(ours["fingerprint"])].tolist():
            raise ValueError(f"{stale[0]} has changed since the peers ran on it: run `make peers`.")
        return cls(pd.concat([ours, at_hand[ours.columns.drop("seed")]]), peers, *others)

    @property
    def missing(self) -> list[str]:
        return [name for name in FILES if name not in set(self.scores["stream"])]

    def means(self, *groups: str, measure: str = "accuracy") -> pd.DataFrame:
        """Stream × method, with DriftMixture first and the baselines last."""
        lines = self.scores[self.scores["group"].isin(groups)]
        table = lines.pivot_table(measure, "stream", "method", sort=False)
        order = pd.Index([OURS, *PEERS, *PAPERS, *BASELINES]).intersection(
            table.columns, sort=False
        )
        return table[order.union(table.columns, sort=False)]

    def rivals(self, *groups: str) -> pd.DataFrame:
        """DriftMixture's accuracy beside the best other method's on each stream."""
        table = self.means(*groups)
        others = table[table.columns.intersection(PEERS + PAPERS + BASELINES)]
        best = {"ours": table[OURS], "best": others.max(axis=1), "method": others.idxmax(axis=1)}
        return pd.DataFrame(best).eval("lead = ours - best")

    def costs(self) -> pd.DataFrame:
        """CPU µs a row on the ten streams, stream × method."""
        lines = self.peers.query("group == 'published'")
        return lines.pivot_table("us_per_row", "stream", "method", sort=False)

    def over_time(self, stream: str, method: str) -> pd.Series:
        lines = self.scores.query(
            "group == 'published' and stream == @stream and method == @method"
        )
        blocks = np.mean([np.array(text.split(), float) for text in lines["over_time"]], axis=0)
        return pd.Series(blocks, WARMUP + BLOCK_SIZE * (np.arange(len(blocks)) + 0.5))

    def effects(self, variations: pd.DataFrame, measure: str = "accuracy") -> pd.DataFrame:
        """Their lines, with `effect`: the change from the defaults under the same seed."""
        full = self.scores.query("method == @OURS and seed == 0").set_index(["group", "stream"])
        paired = variations.join(full[measure].rename("full"), on=["group", "stream"])
        return paired.assign(effect=paired[measure] - paired["full"])
