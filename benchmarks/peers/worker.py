"""Runs one peer on one stream, in the peers' own environment: `worker.py SETTINGS IN.npz OUT.npz`.

The input holds `X` and `y`, and the output the peer's probabilities and CPU seconds. Only the calls
that predict and learn are timed, not the conversion of rows.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np


def test_then_train(predict, learn, rows: list, delay: int) -> tuple[list, float]:
    votes, start = [], time.process_time()
    for position, row in enumerate(rows):
        votes.append(predict(row))
        if position >= delay:
            learn(rows[position - delay])
    return votes, time.process_time() - start


def run_capymoa(name: str, arguments: dict, X: np.ndarray, y: np.ndarray, delay: int) -> tuple:
    import capymoa.classifier
    from capymoa.stream import ARFFStream

    lines = ["@relation stream", *(f"@attribute x{j} numeric" for j in range(X.shape[1]))]
    lines += [f"@attribute class {{{','.join(map(str, range(y.max() + 1)))}}}", "@data"]
    for x, label in zip(X.tolist(), y.tolist(), strict=True):
        lines.append(",".join(map(repr, [*x, label])).replace("nan", "?"))
    (arff := Path(sys.argv[2]).with_suffix(".arff")).write_text("\n".join(lines) + "\n")
    stream = ARFFStream(str(arff))
    learner = getattr(capymoa.classifier, name)(stream.get_schema(), **arguments).moa_learner
    rows = [stream.next_instance().java_instance for _ in y]
    votes, seconds = test_then_train(
        learner.getVotesForInstance, learner.trainOnInstance, rows, delay
    )
    return [dict(enumerate(vote)) for vote in votes], seconds


def run_river(name: str, arguments: dict, X: np.ndarray, y: np.ndarray, delay: int) -> tuple:
    import river.forest

    learner = getattr(river.forest, name)(**arguments)
    rows = [(dict(enumerate(x)), label) for x, label in zip(X.tolist(), y.tolist(), strict=True)]
    return test_then_train(
        lambda row: learner.predict_proba_one(row[0]),
        lambda row: learner.learn_one(*row),
        rows,
        delay,
    )


def run_sklearn(name: str, arguments: dict, X: np.ndarray, y: np.ndarray, delay: int) -> tuple:
    """A batch model, refitted on the latest `window` labelled rows.

    That is after every `interval` of them, and sooner while they are few.
    """
    import sklearn.ensemble

    window, interval = arguments.pop("window"), arguments.pop("interval")
    model, labelled = getattr(sklearn.ensemble, name)(**arguments), 25
    votes, start = [{}] * min(labelled + delay, len(y)), time.process_time()
    while len(votes) < len(y):
        seen, step = slice(max(labelled - window, 0), labelled), min(labelled // 2, interval)
        proba = model.fit(X[seen], y[seen]).predict_proba(X[len(votes) : len(votes) + step])
        votes += [dict(zip(model.classes_.tolist(), row, strict=True)) for row in proba.tolist()]
        labelled += step
    return votes, time.process_time() - start


if __name__ == "__main__":
    model, arguments, delay = json.loads(sys.argv[1])
    library, name = model.split(".")
    X, y = np.load(sys.argv[2]).values()
    run = {"capymoa": run_capymoa, "river": run_river, "sklearn": run_sklearn}[library]
    votes, seconds = run(name, arguments, X, y, delay)
    table = np.nan_to_num([[vote.get(c, 0) for c in range(y.max() + 1)] for vote in votes])
    table = table + (table.sum(axis=1, keepdims=True) == 0)  # no vote: all classes alike
    np.savez(sys.argv[3], table / table.sum(axis=1, keepdims=True), seconds)
