"""Runs one peer, in the peers' own environment: `worker.py PEER ARGUMENTS FILE.npz...`.

Each file holds `X` and `y`, and is replaced by the peer's probabilities and CPU seconds. Only the
calls that predict and learn are timed, not the conversion of rows.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np


def run_capymoa(name: str, arguments: dict, X: np.ndarray, y: np.ndarray, path: Path) -> tuple:
    import capymoa.classifier
    from capymoa.stream import ARFFStream

    header = ["@relation stream", *(f"@attribute x{j} numeric" for j in range(X.shape[1]))]
    header += [f"@attribute class {{{','.join(map(str, range(y.max() + 1)))}}}", "@data"]
    arff, formats = path.with_suffix(".arff"), ["%.17g"] * X.shape[1] + ["%d"]
    np.savetxt(arff, np.c_[X, y], formats, ",", header="\n".join(header), comments="")
    stream = ARFFStream(str(arff))
    learner = getattr(capymoa.classifier, name)(stream.get_schema(), **arguments).moa_learner
    rows = [stream.next_instance().java_instance for _ in y]
    votes, start = [], time.process_time()
    for row in rows:
        votes.append(learner.getVotesForInstance(row))
        learner.trainOnInstance(row)
    seconds = time.process_time() - start
    return [dict(enumerate(vote)) for vote in votes], seconds


def run_river(name: str, arguments: dict, X: np.ndarray, y: np.ndarray, path: Path) -> tuple:
    import river.forest

    learner = getattr(river.forest, name)(**arguments)
    rows = [(dict(enumerate(x)), label) for x, label in zip(X.tolist(), y.tolist(), strict=True)]
    votes, start = [], time.process_time()
    for x, label in rows:
        votes.append(learner.predict_proba_one(x))
        learner.learn_one(x, label)
    return votes, time.process_time() - start


if __name__ == "__main__":
    library, name = sys.argv[1].split(".")
    for path in map(Path, sys.argv[3:]):
        X, y = np.load(path).values()
        run = {"capymoa": run_capymoa, "river": run_river}[library]
        votes, seconds = run(name, json.loads(sys.argv[2]), X, y, path)
        table = np.nan_to_num([[vote.get(c, 0) for c in range(y.max() + 1)] for vote in votes])
        table = table + (table.sum(axis=1, keepdims=True) == 0)  # no vote: all classes alike
        np.savez(path, table / table.sum(axis=1, keepdims=True), seconds)
        print(f"{name} on {path.stem}: {1e6 * seconds / len(y):.0f} µs a row", flush=True)
