"""One setting of the simulation: the paper's three variable sets on each of its data sets."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftmix.core.arrays import Floats, Ints
from driftmix.comparison.runs import seed_for
from driftmix.selection.fitting import SEARCH, arrange, by_column, evaluate, fit_model
from driftmix.selection.generators import SEPARATING, ContaminatedDesign
from driftmix.selection.holdout import HoldoutAccuracy
from driftmix.selection.search import headlong_search, rank_variables

MIN_CLASS_ROWS = 6


@dataclass(frozen=True)
class Protocol:
    seed: int
    replicates: int
    train_share: float
    fresh_rows: int
    covariance: str


class Rows(NamedTuple):
    X: Floats
    y: Ints


def draw_data(
    design: ContaminatedDesign, n_rows: int, protocol: Protocol, replicate: int
) -> tuple[Rows, Rows, Rows]:
    """Training, test and fresh rows. A training set with a tiny class is drawn again."""
    rng = np.random.default_rng(seed_for(protocol.seed, repr(asdict(design)), replicate))
    n_train = round(protocol.train_share * n_rows)
    if n_train * design.priors.min() < MIN_CLASS_ROWS / 2:
        raise ValueError(f"{n_rows} rows leave the smallest class almost empty: draw more.")
    while True:
        train = Rows(*design.draw(n_train, rng)[:2])
        if np.bincount(train.y, minlength=design.n_classes).min() >= MIN_CLASS_ROWS:
            test, fresh = (design.draw(n, rng)[:2] for n in (n_rows - n_train, protocol.fresh_rows))
            return train, Rows(*test), Rows(*fresh)


def simulate(design: ContaminatedDesign, n_rows: int, protocol: Protocol) -> pd.DataFrame:
    """One line per data set and variable set. A failed fit has a line without accuracies."""
    lines = []
    for replicate in range(protocol.replicates):
        train, test, fresh = draw_data(design, n_rows, protocol, replicate)
        criterion = HoldoutAccuracy(*train, *test, protocol.covariance)
        selected = headlong_search(criterion, rank_variables(*train)).selected
        scores = np.array(list(criterion.scores.values()))
        sample = arrange(*train)
        graded = {"test": (by_column(test.X), test.y), "fresh": (by_column(fresh.X), fresh.y)}
        sets = {"selected": selected, "true": SEPARATING, "all": list(range(design.n_features))}
        for name, variables in sets.items():
            subset = np.array(variables, np.int64)
            fit = fit_model(sample, subset, protocol.covariance, [SEARCH])
            line = {
                "replicate": replicate,
                "variables": name,
                "n_variables": len(subset),
                "failed": fit.failed,
                "bayes_accuracy": np.mean(design.bayes_rule(fresh.X, variables) == fresh.y),
            }
            if name == "selected":
                line |= {"search_fits": len(scores), "failed_search_fits": np.isinf(scores).sum()}
            for rows, (columns, y) in graded.items() if not fit.failed else []:
                predicted = evaluate(fit.parameters, columns, subset)[0].argmax(axis=0)
                line[f"{rows}_accuracy"] = np.mean(predicted == y)
            lines.append(line)
    return pd.DataFrame(lines)


def worked_example(
    design: ContaminatedDesign, n_rows: int, protocol: Protocol
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each data set's accuracy after each step of its search, and the first's predictions."""
    paths, predictions = [], []
    for replicate in range(protocol.replicates):
        train, test, fresh = draw_data(design, n_rows, protocol, replicate)
        criterion = HoldoutAccuracy(*train, *test, protocol.covariance)
        selected, path = headlong_search(criterion, rank_variables(*train))
        grader = HoldoutAccuracy(*train, *fresh, protocol.covariance)
        steps = range(1, len(selected) + 1)
        paths.append(
            path.assign(
                replicate=replicate,
                step=steps,
                test_accuracy=[criterion.score(selected[:step]) for step in steps],
                fresh_accuracy=[grader.score(selected[:step]) for step in steps],
            )
        )
        if replicate == 0:
            subset = np.array(selected, np.int64)
            fit = fit_model(arrange(*train), subset, protocol.covariance, [SEARCH])
            predicted = evaluate(fit.parameters, by_column(test.X), subset)[0].argmax(axis=0)
            predictions.append(pd.DataFrame({"actual": test.y, "predicted": predicted}))
    return pd.concat(paths), predictions[0]
