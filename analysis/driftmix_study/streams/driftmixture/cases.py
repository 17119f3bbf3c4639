"""The streams on which every method, ours or a peer, is scored, and how."""

import zlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftmix import PrequentialResult, make_stress_stream, spoil
from driftmix.core.arrays import Bools, Floats, Ints
from driftmix.streams.generators import GENERATORS
from driftmix.streams.stress import STRESS_STREAMS
from driftmix_study.pipeline.datasets import raw_folder
from driftmix_study.streams.replication.files import FILES, read_published

# The peers' committed results belong to these values: after a change, run `make peers`.
WARMUP, BLOCK_SIZE, SEED = 200, 250, 1000
IRRELEVANT, CONTAMINATION, SWEPT = [0, 3, 10, 30, 60], [0, 0.1, 0.2, 0.3], "Circles"
MEASURES = ["accuracy", "balanced_accuracy", "kappa", "kappa_temporal", "log_loss"]
MEASURES += ["calibration_error"]

FURTHER = {
    "Keystroke": ("keystroke.data", "keystroke.labels"),
    "Outdoor": ("outdoorStream.data", "outdoorStream.labels"),
    "Phishing": ("phishing.csv",),
    "Elec2": ("elec2_data.dat", "elec2_label.dat"),
}


class Case(NamedTuple):
    X: Floats
    y: Ints
    good: Bools  # only these rows are scored
    group: str  # the streams of a group share a table
    name: str
    kind: str = "synthetic"  # which of a method's settings apply; see `methods.KINDS`


def whole(X: Floats, y: Any, group: str, name: str, kind: str = "synthetic") -> Case:
    """A stream on which every row is scored."""
    return Case(X, np.unique(y, return_inverse=True)[1], np.ones(len(X), bool), group, name, kind)


def _with_noise(case: Case, group: str, name: str, irrelevant: int, rate: float) -> Case:
    X, bad = spoil(case.X, irrelevant, rate, SEED)
    return Case(X, case.y, ~bad, group, name)


def all_cases() -> list[Case]:
    """Those whose files the fetch stage could get, and the generated ones."""
    published = [
        whole(X, y, "published", name, "synthetic" if name in GENERATORS else "real")
        for name, (X, y, _) in read_published().items()
    ]
    cases = published.copy()
    for name, files in FURTHER.items():
        paths = [raw_folder("further") / file for file in files]
        if all(path.exists() for path in paths):
            parts = [pd.read_csv(p) if p.suffix == ".csv" else np.loadtxt(p) for p in paths]
            cells = np.column_stack(parts).astype(float)
            cases.append(whole(cells[:, :-1].copy(), cells[:, -1], "further", name, "further"))
    for case in published:
        if case.kind == "synthetic":
            cases.append(_with_noise(case, "spoiled", case.name, 30, 0.1))
        if case.name == SWEPT:
            cases += [_with_noise(case, "irrelevant", f"{n}", n, 0) for n in IRRELEVANT]
            cases += [_with_noise(case, "contamination", f"{r}", 3, r) for r in CONTAMINATION]
    for name in STRESS_STREAMS:
        X, y, _ = make_stress_stream(name, SEED)
        cases.append(whole(X, y, "stress", name))
    return cases


def missing_files(scores: pd.DataFrame) -> list[str]:
    """The streams that come from files and are absent from `scores`."""
    return [name for name in [*FILES, *FURTHER] if name not in set(scores["data"])]


def fingerprint(case: Case) -> str:
    """Tells whether the peers' committed scores are for this very stream."""
    return f"{zlib.crc32(case.y[case.good].tobytes()):x}/{np.abs(case.X).mean():.4g}"


def measure(case: Case, probabilities: Floats) -> dict[str, Any]:
    """The scores of a method's class probabilities, over the good rows after the warm-up."""
    y, proba, classes = case.y[case.good], probabilities[case.good], np.unique(case.y)
    warmup = int(case.good[:WARMUP].sum())
    result = PrequentialResult(
        y, proba.argmax(axis=1), proba, classes, warmup, pd.DataFrame(), None
    )
    return {
        "fingerprint": fingerprint(case),
        **{name: getattr(result, name) for name in MEASURES},
        "over_time": " ".join(f"{value:.3f}" for value in result.accuracy_over_time(BLOCK_SIZE)),
    }


def on_good_rows(result: PrequentialResult, case: Case) -> dict[str, Any]:
    """`measure` for `compare_streams`, so that our methods are scored exactly as the peers are."""
    assert result.probabilities is not None
    return measure(case, result.probabilities)
