"""The experiments on HeadlongDA."""

import warnings
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold

from driftmix.core.arrays import Floats, Ints
from driftmix.comparison.runs import Task, run_all, seed_for
from driftmix.selection.peers import peers
from driftmix_study.selection.headlong.results import OURS, OURS_SELECTED, PAPER
from driftmix.selection.generators import PAIRS, SEPARATING, ContaminatedDesign
from driftmix.selection.headlong.estimator import HeadlongDA
from driftmix.selection.headlong.scaling import class_means
from driftmix.selection.holdout import HoldoutAccuracy
from driftmix_study.selection.headlong.misfits import MISFITS, draw_misfit
from driftmix.selection.search import headlong_search, rank_variables

TRAIN, TEST, FRESH = 240, 80, 2000


@dataclass(frozen=True)
class Plan:
    seed: int
    replicates: int
    misfit_replicates: int
    repeats: int
    contamination_rates: list[float]
    contamination_peers: list[str]


def simulate(design: ContaminatedDesign, misfit: str, seed: int, replicates: int) -> pd.DataFrame:
    """Fresh accuracy. The paper's search gets 80 test rows besides the 240 that all share."""
    relevant = {*SEPARATING, 2} if design.structure == "SCBSNSV" else set(SEPARATING)
    lines = []
    for replicate in range(replicates):
        n, draw = TRAIN + TEST + FRESH, seed_for(seed, repr(design), misfit, replicate)
        X, y = draw_misfit(design, misfit, n, draw) if misfit else design.draw(n, draw)[:2]
        train, test, fresh = (
            (X[rows], y[rows]) for rows in np.split(np.arange(n), [TRAIN, TRAIN + TEST])
        )
        model, grader = HeadlongDA().fit(*train), HoldoutAccuracy(*train, *fresh)
        searched = headlong_search(HoldoutAccuracy(*train, *test), rank_variables(*train)).selected
        results = {
            OURS: (model.score(*fresh), model.selected_),
            OURS_SELECTED: (
                model.selected_model_.score(model.transform(fresh[0]), fresh[1]),
                model.selected_,
            ),
            PAPER: (grader.score(searched), searched),
            "True variables": (grader.score(SEPARATING), SEPARATING),
        }
        if not misfit:
            for name, variables in [
                ("relevant", sorted(relevant)),
                ("all", range(design.n_features)),
            ]:
                accuracy = np.mean(design.bayes_rule(fresh[0], variables) == fresh[1])
                results[f"Bayes rule, {name}"] = accuracy, list(variables)
        lines += [
            [replicate, method, accuracy, len(variables), len(set(variables) - relevant)]
            for method, (accuracy, variables) in results.items()
        ]
    return pd.DataFrame(
        lines, columns=["replicate", "method", "accuracy", "selected", "irrelevant"]
    )


def simulations(plan: Plan) -> pd.DataFrame:
    """Two balanced, very overlapping classes with nominal α; then the same with each misfit."""
    settings = [(p, structure, "") for p in (100, 4) for structure in PAIRS]
    settings += product([100], ["IND", "SCBSV", "SCBSNSV"], MISFITS)
    tasks = [
        Task(
            {"n_features": p, "structure": structure, "misfit": misfit},
            (
                ContaminatedDesign("VO", structure, n_features=p),
                misfit,
                plan.seed,
                plan.misfit_replicates if misfit else plan.replicates,
            ),
        )
        for p, structure, misfit in settings
    ]
    return run_all(simulate, tasks, "Simulations")


def contaminate(X: Floats, y: Ints, kind: str, rate: float, seed: int) -> Floats:
    """Spoil a share of the rows: by noise of five standard deviations in every variable, or by
    moving them five times as far from their class's mean.
    """
    rng, spoiled = np.random.default_rng(seed), X.copy()
    bad = rng.choice(len(X), round(rate * len(X)), replace=False)
    if kind == "noise":
        spoiled[bad] += 5 * X.std(axis=0) * rng.normal(size=spoiled[bad].shape)
    else:
        spoiled[bad] += 4 * (X - class_means(X, y, np.ones(len(X)))[y])[bad]
    return spoiled


def cross_validate(
    model: Any, X: Floats, y: Ints, repeat: int, kind: str, rate: float
) -> pd.DataFrame:
    """Five folds, with all selection and tuning inside each. Only training rows are spoiled."""
    lines = []
    for fold, (train, test) in enumerate(
        StratifiedKFold(5, shuffle=True, random_state=repeat).split(X, y)
    ):
        rows = contaminate(X[train], y[train], kind, rate, seed_for(repeat, fold))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = clone(model).fit(rows, y[train])
        lines.append({"fold": fold, "accuracy": fitted.score(X[test], y[test])})
        if isinstance(fitted, HeadlongDA):
            alone = fitted.selected_model_.score(fitted.transform(X[test]), y[test])
            lines[-1] |= {"selected_accuracy": alone, "selected": fitted.selected_}
    return pd.DataFrame(lines)


def real_tables(
    plan: Plan, tables: dict[str, tuple[pd.DataFrame, Ints]], spoiled: list[str]
) -> pd.DataFrame:
    """Repeats on clean rows. For the tables in `spoiled`, also the first with contamination."""
    models = {OURS: HeadlongDA(), **peers()}
    runs = list(product(tables, models, range(plan.repeats), ["none"], [0.0]))
    robust = [OURS, *plan.contamination_peers]
    at_hand = [name for name in spoiled if name in tables]
    runs += product(at_hand, robust, [0], ["noise", "inflation"], plan.contamination_rates)
    tasks = [
        Task(
            {"table": name, "method": method, "repeat": repeat, "kind": kind, "rate": rate},
            (models[method], tables[name][0].to_numpy(), tables[name][1], repeat, kind, rate),
        )
        for name, method, repeat, kind, rate in runs
    ]
    return run_all(cross_validate, tasks, "Real tables")


def describe_variables(tables: dict[str, tuple[pd.DataFrame, Ints]]) -> pd.DataFrame:
    """Each variable's name, its class means, and whether a fit to the whole table selects it."""
    parts = []
    for name, (X, y) in tables.items():
        means = list(class_means(X.to_numpy(), y, np.ones(len(y))).T)
        selected = HeadlongDA().fit(X, y).get_support()
        columns = {"variable": X.columns, "class_means": means, "selected": selected}
        parts.append(pd.DataFrame({"table": name, **columns}))
    return pd.concat(parts)
