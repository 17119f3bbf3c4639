"""Runs the slow peers, and times our methods in the same run: `make peers`."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.timing import cpu_seconds, record
from driftmix import prequential
from driftmix_study.pipeline.datasets import fetch
from driftmix_study.pipeline.project import read_params
from driftmix_study.streams.driftmixture.cases import Case, all_cases, measure
from driftmix_study.streams.methods import Methods

HERE = Path(__file__).parent
FOREST = "capymoa.AdaptiveRandomForestClassifier"
REAL_FILES = ["published", "further"]


class Peer(NamedTuple):
    method: str
    model: str
    arguments: dict
    groups: list[str]
    streams: list[str] | None = None
    previous_label: bool = False


SEED = {"random_seed": 1}
PEERS = [
    Peer("ARF", FOREST, SEED | {"ensemble_size": 100}, ["published"]),
    Peer("ARF", FOREST, SEED | {"ensemble_size": 100}, ["stress", "further"]),
    Peer(
        "ARF, 30 trees",
        FOREST,
        SEED | {"ensemble_size": 30},
        ["spoiled", "irrelevant", "contamination"],
    ),
    Peer("River ARF", "river.ARFClassifier", {"n_models": 10, "seed": 1}, REAL_FILES),
    Peer("SRP", "capymoa.StreamingRandomPatches", SEED | {"ensemble_size": 10}, REAL_FILES),
    Peer("SAM-kNN", "capymoa.SAMkNN", SEED, [*REAL_FILES, "spoiled", "stress"]),
    # The streams on which the previous label alone is a strong guess.
    Peer(
        "ARF + previous label",
        FOREST,
        SEED | {"ensemble_size": 100},
        REAL_FILES,
        ["ELEC", "Outdoor", "Elec2"],
        True,
    ),
]


def run_peer(peer: Peer, cases: list[Case], python: str) -> list[dict]:
    cases = [c for c in cases if c.group in peer.groups and c.name in (peer.streams or [c.name])]
    library = peer.model.split(".")[0]
    pins = dict(line.split("==") for line in (HERE / "requirements.txt").read_text().split())
    described = {"method": peer.method, "library": f"{library} {pins[library]}"}
    described["settings"] = f"{peer.model.split('.')[1]} {json.dumps(peer.arguments)}"
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{case.group} {case.name}.npz") for case in cases]
        for case, path in zip(cases, paths, strict=True):
            # A 0/1 column for each class but the first, since the peers take columns as numbers.
            previous = np.eye(case.y.max() + 1)[np.r_[0, case.y[:-1]], 1:]
            X = np.c_[case.X, previous] if peer.previous_label else case.X
            np.savez(path, X, case.y)
        command = [python, HERE / "worker.py", peer.model, json.dumps(peer.arguments), *paths]
        subprocess.run(list(map(str, command)), check=True)
        results = [tuple(np.load(path).values()) for path in paths]
    return [
        {"group": case.group, "stream": case.name, **described}
        | {"us_per_row": 1e6 * seconds / len(case.y), **measure(case, proba)}
        for case, (proba, seconds) in zip(cases, results, strict=True)
    ]


def time_ours(cases: list[Case]) -> list[dict]:
    """Only the cost: the pipeline computes our methods' scores."""
    methods = Methods(read_params("stream_methods"))
    return [
        {"group": case.group, "stream": case.name, "method": method, "library": "driftmix"}
        | {
            "us_per_row": 1e6
            * cpu_seconds(partial(prequential, model, case.X, case.y))
            / len(case.y)
        }
        for case in cases
        if case.group == "published"
        for method, model in methods.build_all(case.kind).items()
    ]


if __name__ == "__main__":
    if not fetch()["available"].all():
        sys.exit("The peers need every data set, or their results would replace complete ones.")
    cases = all_cases()
    jobs = [delayed(run_peer)(peer, cases, sys.argv[1]) for peer in PEERS]
    jobs.insert(1, delayed(time_ours)(cases))  # beside the forest, so that both share the machine
    results = Parallel(-1, prefer="threads")(jobs)
    record("peers", pd.DataFrame([line for lines in results for line in lines]))
