"""The streams on which every method, ours or a peer, is scored, and how."""

import zlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftmix.core.arrays import Bools, Floats, Ints
from driftmix_study.pipeline.datasets import raw_folder
from driftmix.streams.evaluation import PrequentialResult
from driftmix.streams.generators import GENERATORS
from driftmix.streams.stress import STRESS_STREAMS, make_stress_stream, spoil
from driftmix_study.streams.replication.files import read_published

# The peers' committed results belong to these values: after a change, run `make peers`.
WARMUP, BLOCK_SIZE, SEED = 200, 250, 1000
IRRELEVANT, CONTAMINATION, SWEPT = [0, 3, 10, 30, 60], [0, 0.1, 0.2, 0.3], "Circles"
SMALLEST_PROBABILITY = 0.001  # in log-loss, since some methods answer with exact zeros

FURTHER = {
    "Keystroke": ("keystroke.data", "keystroke.labels"),
    "Outdoor": ("outdoorStream.data", "outdoorStream.labels"),
    "Phishing": ("phishing.csv",),
    "Elec2": ("elec2_data.dat", "elec2_label.dat"),
}


class Case(NamedTuple):
    group: str
    stream: str
    X: Floats
    y: Ints
    good: Bools  # only these rows are scored


def _whole(group: str, stream: str, X: Floats, y: Any) -> Case:
    return Case(group, stream, X, np.unique(y, return_inverse=True)[1], np.ones(len(X), bool))


def _spoiled(case: Case, group: str, stream: str, irrelevant: int, rate: float) -> Case:
    X, bad = spoil(case.X, irrelevant, rate, SEED)
    return Case(group, stream, X, case.y, ~bad)


def stress_case(name: str, seed: int = SEED) -> Case:
    return _whole("stress", name, *make_stress_stream(name, seed)[:2])


def all_cases() -> list[Case]:
    """Those whose files the fetch stage could get, and the generated ones."""
    published = [_whole("published", name, X, y) for name, (X, y, _) in read_published().items()]
    cases = published.copy()
    for name, files in FURTHER.items():
        paths = [raw_folder("further") / file for file in files]
        if all(path.exists() for path in paths):
            parts = [pd.read_csv(p) if p.suffix == ".csv" else np.loadtxt(p) for p in paths]
            cells = np.column_stack(parts).astype(float)
            cases.append(_whole("further", name, cells[:, :-1].copy(), cells[:, -1]))
    for case in published:
        if case.stream in GENERATORS:
            cases.append(_spoiled(case, "spoiled", case.stream, 30, 0.1))
        if case.stream == SWEPT:
            cases += [_spoiled(case, "irrelevant", f"{n}", n, 0) for n in IRRELEVANT]
            cases += [_spoiled(case, "contamination", f"{r}", 3, r) for r in CONTAMINATION]
    return cases + [stress_case(name) for name in STRESS_STREAMS]


def fingerprint(case: Case) -> str:
    """Tells whether the peers' committed scores are for this very stream."""
    return f"{zlib.crc32(case.y[case.good].tobytes()):x}/{np.abs(case.X).mean():.4g}"


def calibration_error(proba: Floats, y: Ints) -> float:
    """The mean gap between confidence and accuracy, over ten equal bins of confidence."""
    confidence = proba.max(axis=1)
    bins = np.minimum(10 * confidence, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - (proba.argmax(axis=1) == y))).sum() / len(y))


def measure(case: Case, probabilities: Floats) -> dict[str, Any]:
    """The scores of a method's class probabilities, over the good rows after the warm-up."""
    y, proba, classes = case.y[case.good], probabilities[case.good], np.unique(case.y)
    warmup = int(case.good[:WARMUP].sum())
    result = PrequentialResult(
        y, proba.argmax(axis=1), proba, classes, warmup, pd.DataFrame(), None
    )
    chance = proba[np.arange(len(y)), y][warmup:]
    return {
        "fingerprint": fingerprint(case),
        "accuracy": result.accuracy,
        "balanced_accuracy": result.balanced_accuracy,
        "kappa": result.kappa,
        "kappa_temporal": result.kappa_temporal,
        "log_loss": -np.log(chance.clip(SMALLEST_PROBABILITY)).mean(),
        "calibration_error": calibration_error(proba[warmup:], y[warmup:]),
        "over_time": " ".join(f"{value:.3f}" for value in result.accuracy_over_time(BLOCK_SIZE)),
    }
