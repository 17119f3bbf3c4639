"""The stored results on DriftMixture and the peers' committed ones, as readers need them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from driftmix.comparison.ranking import with_ties
from driftmix_study.pipeline.project import root
from driftmix_study.pipeline.results import read_results
from driftmix_study.streams.driftmixture.cases import (
    BLOCK_SIZE,
    DEVELOPMENT,
    WARMUP,
    missing_files,
)
from driftmix_study.streams.driftmixture.experiments import BALANCED
from driftmix_study.streams.methods import OURS

KEYS = ["group", "stream"]
PREVIOUS_LABEL = "ARF + previous label"  # meant only for streams whose labels come in runs
GROUP_NAMES = {
    "published": "Published",
    "further": "Further",
    "long": "Long",
    "confirmation": "Confirmation",
    "late": "Late",
    "noisy": "Noisy",
    "stress": "Generated",
}
GROUP_TITLES = {group: f"{name} streams" for group, name in GROUP_NAMES.items()}
GROUP_TITLES |= {"published": "The paper's streams", "late": "Late labels"}
# The parts of the ablation whose names in `params.yaml` would not be understood in a figure.
PART_NAMES = {
    "lasting": "slow probit",
    "fleeting": "fast probit",
    "episodes": "episode weights",
    "components": "probit Gaussians",
    "contamination": "test for bad rows",
}


def _blocks(text: str) -> np.ndarray:
    return np.array(text.split(), float)


def _with_late_kappas(lines: pd.DataFrame) -> pd.DataFrame:
    """The temporal kappa against a baseline that gets its labels as late as the method does.

    The stored one is against the previous row's label. Where no such baseline ran, there is none.
    """
    late = lines["group"] == "late"
    baseline = lines[late & (lines["method"] == "Previous label")].set_index("stream")["accuracy"]
    guess = lines["stream"].map(baseline.to_dict())
    kappa = lines["kappa_temporal"].mask(late, (lines["accuracy"] - guess) / (1 - guess))
    rescheduled = lines["method"].str.startswith(f"{OURS}, ") & (lines["method"] != BALANCED)
    return lines.assign(kappa_temporal=kappa.mask(rescheduled))


@dataclass(frozen=True)
class DriftMixtureResults:
    streams: pd.DataFrame  # those at hand, with their sizes before any cut
    ours: pd.DataFrame  # one line per group, stream, method and run
    peers: pd.DataFrame  # their committed file, which also has every method's cost

    @classmethod
    def read(cls) -> "DriftMixtureResults":
        streams = read_results("driftmixture_runs", "streams")
        ours = read_results("driftmixture_runs", "scores").rename(columns={"data": "stream"})
        peers = pd.read_csv(root() / "benchmarks/peers.csv", dtype={"stream": str})
        both = peers.dropna(subset="fingerprint").merge(streams, on=KEYS)
        if stale := both["stream"][both["fingerprint_x"] != both["fingerprint_y"]].tolist():
            raise ValueError(f"{stale[0]} has changed since the peers ran on it: run `make peers`.")
        return cls(streams, ours, peers)

    @property
    def missing(self) -> list[str]:
        return missing_files(self.streams["stream"])

    @property
    def groups(self) -> set[str]:
        return set(self.ours["group"])

    @property
    def is_cut(self) -> bool:
        """Whether our methods ran on the first rows only, as in the preview."""
        return len(self.ours.merge(self.streams, on=[*KEYS, "rows"])) < len(self.ours)

    @property
    def _lines(self) -> pd.DataFrame:
        """Our runs, and the peers' on the same streams, whatever rows they cover."""
        peers = self.peers.dropna(subset="accuracy").merge(self.ours[KEYS].drop_duplicates())
        return pd.concat([self.ours, peers], ignore_index=True)

    @property
    def scores(self) -> pd.DataFrame:
        """Our runs, and those of the uncut peers on the very same rows."""
        lines = self.ours if self.is_cut else self._lines.loc[lambda t: t["max_rows"].isna()]
        return _with_late_kappas(lines)

    @property
    def methods(self) -> list[str]:
        """DriftMixture, the peers, and the other entries of `stream_methods`."""
        entries = self.ours.loc[self.ours["group"] == "stress", "method"]  # no variation runs there
        peers = self.peers.dropna(subset="accuracy")["method"]
        return [*dict.fromkeys([OURS, *peers, *entries])]

    def _table(self, lines: pd.DataFrame, measure: str) -> pd.DataFrame:
        table = lines.groupby(["stream", "method"])[measure].mean().unstack()
        columns = [name for name in dict.fromkeys([*self.methods, *table]) if name in table]
        return with_ties(table.loc[lines["stream"].unique(), columns])

    def means(self, *groups: str, measure: str = "accuracy") -> pd.DataFrame:
        """Stream × method, with `methods` first and then their variations."""
        return self._table(self.scores.loc[lambda t: t["group"].isin(groups)], measure)

    def first_rows(self, *groups: str) -> pd.DataFrame:
        """The runs with their accuracy over the whole blocks that even the cut peers have."""
        lines = self._lines.loc[lambda t: t["group"].isin(groups) & t["method"].isin(self.methods)]
        limit = np.nanmin([np.inf, *self.peers["max_rows"]])
        shared = lines.groupby("stream")["rows"].transform("min").clip(upper=limit)
        counts = ((shared - WARMUP) // BLOCK_SIZE).astype(int)
        means = [_blocks(t)[:n].mean() for t, n in zip(lines["over_time"], counts, strict=True)]
        return lines.assign(accuracy=means, rows=WARMUP + BLOCK_SIZE * counts)

    def first_means(self, *groups: str) -> pd.DataFrame:
        return self._table(self.first_rows(*groups), "accuracy")

    def rivals(self, *groups: str) -> pd.DataFrame:
        """DriftMixture's accuracy beside the best other method's on each stream."""
        others = self.means(*groups).filter(self.methods)
        ours = others.pop(OURS)
        best = {"ours": ours, "best": others.max(axis=1), "method": others.idxmax(axis=1)}
        return pd.DataFrame(best).assign(lead=ours - best["best"])

    def gaps(self, group: str) -> dict[tuple[str, ...], list[str]]:
        """The methods that ran on only some of a group's streams, under the streams they lack."""
        table = self.means(group).filter(self.methods).drop(columns=PREVIOUS_LABEL, errors="ignore")
        gaps: dict[tuple[str, ...], list[str]] = {}
        for method in table.columns[table.isna().any()]:
            gaps.setdefault(tuple(table.index[table[method].isna()]), []).append(method)
        return gaps

    def in_fixed_order(self, *groups: str) -> list[str]:
        """The streams whose classes take turns: labels repeat under half as often as by chance."""
        classes = self.streams[self.streams["group"].isin(groups)].set_index("stream")["classes"]
        repeats = self.means(*groups).reindex(columns=["Previous label"]).squeeze(axis=1)
        return [name for name, share in repeats.items() if share < 0.5 / classes[name]]

    def seed_spread(self) -> pd.DataFrame:
        """Over streams, the standard deviation of accuracy between a method's several seeds."""
        runs = self.scores.loc[lambda t: t["group"].isin(DEVELOPMENT)]
        spread = runs.groupby(["method", "stream"], sort=False)["accuracy"].std().dropna()
        return spread.groupby("method", sort=False).agg(["median", "max", "size"])

    def costs(self) -> pd.DataFrame:
        """CPU µs a row on whole development streams, stream × method, for those that were timed."""
        timed = self.peers.loc[lambda t: t["group"].isin(DEVELOPMENT) & t["max_rows"].isna()]
        return self._table(timed, "us_per_row")

    def over_time(self, stream: str, methods: list[str]) -> dict[str, pd.Series]:
        """The mean accuracy in each whole block of a development stream, by method."""
        lines = self.scores.loc[lambda t: t["group"].isin(DEVELOPMENT) & (t["stream"] == stream)]
        curves = {}
        for method in methods:
            if len(own := lines[lines["method"] == method]):
                blocks = np.arange((own["rows"].iloc[0] - WARMUP) // BLOCK_SIZE)
                means = np.mean([*map(_blocks, own["over_time"])], axis=0)[blocks]
                curves[method] = pd.Series(means, WARMUP + BLOCK_SIZE * (blocks + 0.5))
        return curves

    def coverage(self) -> pd.DataFrame:
        """Each peer's settings, and what it ran on, as its committed lines show."""
        names, lines = self.streams.groupby("group", sort=False)["stream"].agg(list), []
        for method, own in self.peers.dropna(subset="accuracy").groupby("method", sort=False):
            parts = []
            for group, runs in own.groupby("group", sort=False):
                done, part = runs["stream"].unique(), GROUP_NAMES.get(group, group).lower()
                absent = [name for name in names.get(group, []) if name not in done]
                if len(absent) >= len(done):
                    part += f" (only {', '.join(done)})"
                elif absent:
                    part += f" (not {', '.join(absent)})"
                if (seeds := runs["settings"].nunique()) > 1:
                    part += f" with up to {seeds} seeds"
                parts.append(part)
            first, limits = own.iloc[0], {"max_rows": "rows", "max_classes": "classes"}
            cuts = [f"{first[key]:,.0f} {unit}" for key, unit in limits.items() if first[key] > 0]
            described = first["library"], first["settings"], "; ".join(parts), ", ".join(cuts)
            lines.append((method, *described))
        return pd.DataFrame(lines, columns=["Method", "Library", "Settings", "Streams", "At most"])
