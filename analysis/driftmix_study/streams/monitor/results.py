"""The runs' scores, pooled over draws."""

import pandas as pd

from driftmix_study.streams.monitor.experiments import COMPARED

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
