"""The runs' scores, pooled over draws."""

import pandas as pd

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
