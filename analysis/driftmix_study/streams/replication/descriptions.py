"""What the streams are like, and whether the generators match the published files."""

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from driftmix import Stream, make_stream
from driftmix.streams.generators import GENERATORS
from driftmix_study.streams.replication.oracle import oracle

DRIFT_TYPES = {  # as the paper names them
    "Circles": "gradual",
    "Sine1": "abrupt",
    "Sine2": "abrupt",
    "V5": "virtual",
    "V9": "virtual",
    "SEA": "gradual",
    "SEARec": "recurrent",
}


def describe(streams: dict[str, Stream]) -> pd.DataFrame:
    """Table I's columns, counted from the data."""
    lines = []
    for name, (X, y, drifts) in streams.items():
        generator = GENERATORS.get(name)
        lines.append(
            {
                "data": name,
                "classes": len(np.unique(y)),
                "attributes": X.shape[1],
                "examples": len(y),
                "drift_type": DRIFT_TYPES.get(name),
                "drifts": len(drifts) if generator else None,
                "concept_size": generator.concept_size if generator else None,
                "drift_rows": drifts,
            }
        )
    return pd.DataFrame(lines).astype({"drifts": "Int64", "concept_size": "Int64"})


def as_table(stream: Stream) -> pd.DataFrame:
    """The first two variables and the label, with the row at which each row's concept starts."""
    starts = np.append(0, stream.drifts)
    start = starts[np.searchsorted(stream.drifts, np.arange(len(stream.y)), side="right")]
    x1, x2 = stream.X.T[:2]
    return pd.DataFrame({"x1": x1, "x2": x2, "label": stream.y, "start": start})


def check_generator(name: str, file: Stream, draws: int = 20) -> dict[str, float]:
    """Compare a file with pooled draws of its generator, concept by concept.

    Each variable within each class gets a Kolmogorov–Smirnov test. Each class's share, and the
    share of rows on which the oracle errs, get Fisher's exact test. `p_value` is the smallest
    after Holm's correction, so a small one says that the generator differs from the file.
    """
    streams = [make_stream(name, seed) for seed in range(draws)]
    X, y = np.array([s.X for s in streams]), np.array([s.y for s in streams])
    file_right, right = oracle(name, file.X) == file.y, np.array([oracle(name, x) for x in X]) == y

    def same_share(first: np.ndarray, second: np.ndarray) -> float:
        return stats.fisher_exact([[side.sum(), (~side).sum()] for side in (first, second)]).pvalue

    p_values, distances = [], []
    for rows in np.split(np.arange(len(file.y)), file.drifts):
        p_values.append(same_share(file_right[rows], right[:, rows]))
        for label in np.unique(file.y):
            in_file, in_draws = file.y[rows] == label, y[:, rows] == label
            p_values.append(same_share(in_file, in_draws))
            test = stats.ks_2samp(file.X[rows][in_file], X[:, rows][in_draws], method="asymp")
            p_values.extend(test.pvalue)
            distances.extend(test.statistic)
    return {
        "tests": len(p_values),
        "largest_ks_distance": max(distances),
        "p_value": multipletests(p_values, method="holm")[1].min(),
        "ceiling_file": file_right.mean(),
        "ceiling_generated": right.mean(),
    }
