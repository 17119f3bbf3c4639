"""The experiments on HeadlongDA: simulated tables, and real ones with and without contamination."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from driftmix import ContaminatedDesign, HeadlongDA, Split, compare_tables, make_folds, seed_for
from driftmix.core.arrays import Floats, Ints
from driftmix.selection.generators import PAIRS
from driftmix.selection.headlong.scaling import class_means
from driftmix.selection.peers import peers
from driftmix_study.selection.classifiers import (
    BayesRule,
    SearchedVariables,
    TrueVariables,
    relevant_variables,
    simulated_split,
)
from driftmix_study.selection.headlong.departures import DEPARTURES, draw_departure
from driftmix_study.selection.names import (
    BAYES_ALL,
    BAYES_RELEVANT,
    HEADLONG,
    MAIN_STRUCTURES,
    MAIN_TABLES,
    PAPER,
    TRUE,
)

Tables = Mapping[str, tuple[pd.DataFrame, Ints]]
TRAIN, TEST, FRESH = 240, 80, 2000


def draw_data_set(design: ContaminatedDesign, departure: str, seed: int, run: int) -> list[Split]:
    """The paper's search gets 80 test rows besides the 240 training rows that all methods share."""
    n, seed = TRAIN + TEST + FRESH, seed_for(seed, repr(design), departure, run)
    X, y = draw_departure(design, departure, n, seed) if departure else design.draw(n, seed)[:2]
    parts = (np.split(values, [TRAIN, TRAIN + TEST]) for values in (X, y))
    return [simulated_split(design, *zip(*parts, strict=True))]


def contaminated_folds(X: Floats, y: Ints, kind: str, rate: float, run: int) -> list[Split]:
    """The run's folds, with a share of the training rows contaminated.

    "noise" adds five standard deviations of it to every variable, and "inflation" moves a row five
    times as far from its class's mean.
    """
    splits = list(make_folds(X, y, random_state=run))
    for fold, (rows, labels, *_) in enumerate(splits):  # each fold has its own copy of the rows
        rng = np.random.default_rng(seed_for(run, fold))
        bad = rng.choice(len(rows), round(rate * len(rows)), replace=False)
        if kind == "noise":
            rows[bad] += 5 * rows.std(axis=0) * rng.normal(size=rows[bad].shape)
        else:
            rows[bad] += 4 * (rows - class_means(rows, labels, np.ones(len(rows)))[labels])[bad]
    return splits


def selection_measures(model: Any, split: Split) -> dict[str, Any]:
    """HeadlongDA's variables, and the accuracy of its model on those alone."""
    if not isinstance(model, HeadlongDA):
        return {}
    alone = model.selected_model_.score(model.transform(split.X_test), split.y_test)
    return {"selected_only_accuracy": alone, "variables": model.selected_}


def simulation_measures(model: Any, split: Split) -> dict[str, Any]:
    """Also how many variables a method uses, and how many of them are irrelevant."""
    irrelevant = set(model.selected_) - set(relevant_variables(split.fit_params["design"]))
    counts = {"selected": len(model.selected_), "irrelevant": len(irrelevant)}
    return selection_measures(model, split) | counts


@dataclass(frozen=True)
class HeadlongExperiments:
    """The section `headlong_runs` of `params.yaml`. `running` goes to `compare_tables`."""

    seed: int
    replicates: int
    departure_replicates: int
    repeats: int
    contamination_rates: list[float]
    contamination_peers: list[str]

    def simulations(self, **running: Any) -> pd.DataFrame:
        """Two balanced, very overlapping classes with nominal α; then each departure from them."""
        methods = {HEADLONG: HeadlongDA(), PAPER: SearchedVariables(), TRUE: TrueVariables()}
        bayes = {BAYES_RELEVANT: BayesRule(relevant_only=True), BAYES_ALL: BayesRule()}
        right, wrong = product([100, 4], PAIRS, [""]), product([100], MAIN_STRUCTURES, DEPARTURES)
        parts = [
            self._simulate(methods | bayes, list(right), runs=self.replicates, **running),
            self._simulate(methods, list(wrong), runs=self.departure_replicates, **running),
        ]
        return pd.concat(parts, ignore_index=True)

    def _simulate(
        self, methods: dict[str, Any], settings: list[tuple[int, str, str]], **options: Any
    ) -> pd.DataFrame:
        tables = {}
        for p, structure, departure in settings:
            design = ContaminatedDesign("VO", structure, n_features=p)
            name = f"{structure}, p={p}, {departure or 'no departure'}"
            tables[name] = partial(draw_data_set, design, departure, self.seed)
        runs = compare_tables(methods, tables, extra=simulation_measures, **options).parts
        levels = pd.DataFrame(settings, list(tables), ["n_features", "structure", "departure"])
        return runs.drop(columns=["fold", "variables"]).join(levels, on="data")

    def real_tables(self, tables: Tables, **running: Any) -> pd.DataFrame:
        """Repeated five-fold cross-validation against the peers, with a line for each fold."""
        methods = {HEADLONG: HeadlongDA(), **peers()}
        arrays = {name: (X.to_numpy(), y) for name, (X, y) in tables.items()}
        return compare_tables(
            methods, arrays, runs=self.repeats, extra=selection_measures, **running
        ).parts

    def contaminated_tables(self, tables: Tables, **running: Any) -> pd.DataFrame:
        """The first repeat on the main tables again, for each `kind` and `rate`."""
        methods = {HEADLONG: HeadlongDA()} | {n: peers()[n] for n in self.contamination_peers}
        main = {name: (X.to_numpy(), y) for name, (X, y) in tables.items() if name in MAIN_TABLES}
        parts = []
        for kind, rate in product(["noise", "inflation"], self.contamination_rates):
            folds = {name: partial(contaminated_folds, *main[name], kind, rate) for name in main}
            result = compare_tables(methods, folds, extra=selection_measures, **running)
            parts.append(result.parts.drop(columns="variables").assign(kind=kind, rate=rate))
        return pd.concat(parts, ignore_index=True)


def describe_variables(tables: Tables) -> pd.DataFrame:
    """Each variable's name, its class means, and whether a fit to the whole table selects it."""
    parts = []
    for name, (X, y) in tables.items():
        means = list(class_means(X.to_numpy(), y, np.ones(len(y))).T)
        selected = HeadlongDA().fit(X, y).get_support()
        columns = {"variable": X.columns, "class_means": means, "selected": selected}
        parts.append(pd.DataFrame({"data": name, **columns}))
    return pd.concat(parts)
