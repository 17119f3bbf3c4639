"""The runs' scores, pooled over draws."""

from pathlib import Path

import pandas as pd

from driftmix_study.streams.monitor.experiments import COMPARED
from driftmix_study.streams.monitor.incident_scores import FULL_POINTS, Tally

COUNTS = ["changes", "caught", "named", "mentioned", "repeats"]


def pooled(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Totals, the mean delay of the caught changes, and the false events of the steady streams."""
    steady = runs["changes"] == 0
    parts = runs[[*by, *COUNTS]].assign(
        delay=runs["delay"] * runs["caught"],
        steady_rows=runs["rows"] * steady,
        false_events=runs["false_events"] * steady,
    )
    totals = parts.groupby(by, sort=False).sum()
    return totals.astype({"named": int}).assign(
        delay=totals["delay"] / totals["caught"],
        false_per_10000=1e4 * totals["false_events"] / totals["steady_rows"],
    )


def threshold_curves(runs: pd.DataFrame) -> pd.DataFrame:
    """Each detector at each threshold, on the groups that all meet. The shares are per cent."""
    keys = ["group", "detector", "threshold", "default"]
    curves = pooled(runs[runs["group"].isin(COMPARED)], keys).reset_index()
    return curves.assign(
        share_caught=100 * curves["caught"] / curves["changes"],
        share_named=100 * curves["named"] / curves["caught"],
    )


def benchmark_scores(tallies: pd.DataFrame) -> pd.DataFrame:
    """Each detector on each half of each benchmark, and on "both" if both were run."""
    if tallies["half"].nunique() > 1:
        tallies = pd.concat([tallies, tallies.assign(half="both")])
    groups = tallies.groupby(["benchmark", "half", "detector"], sort=False)
    totals = groups[list(Tally._fields)].sum()
    return totals.assign(score=100 * totals["points"] / (FULL_POINTS * totals["incidents"]))


def listed_scores() -> pd.DataFrame:
    """Other people's figures for all files, from each benchmark's own list of results."""
    return pd.read_csv(Path(__file__).with_name("listed_scores.csv"))
