"""The stored results on DriftMixture and the peers' committed ones, as readers need them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftmix_study.pipeline.project import root
from driftmix_study.pipeline.results import read_results
from driftmix_study.streams.driftmixture.cases import BLOCK_SIZE, WARMUP, missing_files
from driftmix_study.streams.methods import OURS

PEERS = ["ARF", "ARF, 30 trees", "SRP", "SAM-kNN", "River ARF"]  # as benchmarks/peers names them
# The generators that played no part in any choice of DriftMixture's design or defaults.
HELD_OUT = ["Loans", "Random tree", "Checkerboard", "LED"]


@dataclass(frozen=True)
class DriftMixtureResults:
    scores: pd.DataFrame  # one line per group, stream, method and run, the peers included
    peers: pd.DataFrame  # their committed file, which also has every method's cost
    methods: list[str]  # DriftMixture, the peers, and the other entries of `stream_methods`
    missing: list[str]

    @classmethod
    def read(cls) -> "DriftMixtureResults":
        stored = read_results("driftmixture_runs", "scores")
        ours = stored.rename(columns={"data": "stream"})
        peers = pd.read_csv(root() / "benchmarks/peers.csv", dtype={"stream": str})
        at_hand = peers.dropna(subset="accuracy").merge(ours[["group", "stream"]].drop_duplicates())
        if stale := at_hand["stream"][~at_hand["fingerprint"].isin(ours["fingerprint"])].tolist():
            raise ValueError(f"{stale[0]} has changed since the peers ran on it: run `make peers`.")
        scores = pd.concat([ours, at_hand[ours.columns.drop("run")]], ignore_index=True)
        # DriftMixture under late or sparse labels has no run on the generated streams.
        entries = ours.loc[ours["group"] == "stress", "method"]
        return cls(scores, peers, [*dict.fromkeys([OURS, *PEERS, *entries])], missing_files(stored))

    @property
    def groups(self) -> set[str]:
        return set(self.scores["group"])

    def means(self, *groups: str, measure: str = "accuracy") -> pd.DataFrame:
        """Stream × method, with `methods` first and then their variations."""
        lines = self.scores[self.scores["group"].isin(groups)]
        table = lines.pivot_table(measure, "stream", "method", sort=False)
        return table.filter(dict.fromkeys([*self.methods, *table.columns]))

    def rivals(self, *groups: str) -> pd.DataFrame:
        """DriftMixture's accuracy beside the best other method's on each stream."""
        others = self.means(*groups).filter(self.methods)
        ours = others.pop(OURS)
        best = {"ours": ours, "best": others.max(axis=1), "method": others.idxmax(axis=1)}
        return pd.DataFrame(best).assign(lead=ours - best["best"])

    def costs(self) -> pd.DataFrame:
        """CPU µs a row on the ten streams, stream × method, for the methods that were timed."""
        lines = self.peers.query("group == 'published'")
        return lines.pivot_table("us_per_row", "stream", "method", sort=False)

    def over_time(self, stream: str, method: str) -> pd.Series:
        lines = self.scores.query(
            "group == 'published' and stream == @stream and method == @method"
        )
        blocks = np.mean([np.array(text.split(), float) for text in lines["over_time"]], axis=0)
        return pd.Series(blocks, WARMUP + BLOCK_SIZE * (np.arange(len(blocks)) + 0.5))

    def effects(self, variations: pd.DataFrame) -> pd.DataFrame:
        """Their lines, with `effect`: the change in accuracy from the defaults under that seed."""
        full = self.scores.query("method == @OURS and run == 0").set_index(["group", "stream"])
        paired = variations.join(full["accuracy"].rename("full"), on=["group", "stream"])
        return paired.assign(effect=paired["accuracy"] - paired["full"])
