"""Users' methods and files in the selection paper's simulation and on the real tables."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from driftmix.core.arrays import Ints
from driftmix.reports.entries import Method, parse_files, parse_methods
from driftmix.reports.preparing import FOLDS, check_table, fit_on, grouped_folds
from driftmix.reports.rows import find_groups
from driftmix.reports.table_methods import NAMES, check_batch_methods, table_methods
from driftmix.core.parameters import seeded
from driftmix_study.pipeline.project import read_results, root
from driftmix.comparison.runs import Task, run_all
from driftmix_study.selection.headlong.files import read_tables
from driftmix_study.selection.headlong.results import HELD_OUT, MAIN_TABLES
from driftmix.selection.generators import ContaminatedDesign
from driftmix_study.selection.replication.settings import Settings
from driftmix_study.selection.replication.trials import Protocol, draw_data

SETS = {name: f"{name.capitalize()} variables" for name in ["selected", "true", "all"]}
FOLD_COLUMNS = ["table", "method", "repeat", "fold", "accuracy"]


def simulate_entry(
    method: Method, design: ContaminatedDesign, n_rows: int, protocol: Protocol
) -> pd.DataFrame:
    """Fresh accuracy after fitting to the very training rows of the paper's three sets."""
    accuracies = []
    for replicate in range(protocol.replicates):
        train, _, fresh = draw_data(design, n_rows, protocol, replicate)
        predicted = seeded(method.build(), replicate).fit(*train).predict(fresh.X)
        accuracies.append(np.mean(predicted == fresh.y))
    return pd.DataFrame({"replicate": range(protocol.replicates), "accuracy": accuracies})


def cross_validate_entry(
    model: Any, X: pd.DataFrame, y: Ints, groups: Ints | None, repeat: int
) -> pd.DataFrame:
    built = model.build() if isinstance(model, Method) else model
    plain = StratifiedKFold(FOLDS, shuffle=True, random_state=repeat)
    accuracies = [
        fit_on(train, seeded(built, repeat), X, y, groups).score(X.iloc[test], y[test])
        for train, test in (
            plain.split(X, y) if groups is None else grouped_folds(y, groups, repeat)
        )
    ]
    return pd.DataFrame({"fold": range(len(accuracies)), "accuracy": accuracies})


class CustomSelection:
    """The section `custom_selection` of `params.yaml`."""

    def __init__(self, methods: list[Any] | None = None, files: list[Any] | None = None) -> None:
        self.methods = check_batch_methods(parse_methods(methods, [*NAMES, *SETS.values()]))
        self.files = parse_files(files, root(), [*MAIN_TABLES, *HELD_OUT])

    def simulate(self, settings: Settings, protocol: Protocol) -> pd.DataFrame:
        """The new runs beside the stored ones; none without methods."""
        columns = [*settings.factors, "method", "replicate", "accuracy"]
        if not self.methods:
            return pd.DataFrame(columns=columns)
        tasks = [
            Task(task.labels | {"method": label}, (method, *task.arguments))
            for label, method in self.methods.items()
            for task in settings.tasks(protocol)
        ]
        stored = read_results("selection_simulation", "runs")
        stored = stored.assign(
            method=stored["variables"].map(SETS), accuracy=stored["fresh_accuracy"]
        )
        new = run_all(simulate_entry, tasks, "Your methods in the simulation")
        return pd.concat([new, stored], ignore_index=True)[columns]

    def cross_validate(self, repeats: int) -> pd.DataFrame:
        """The same on the real tables and the user's own."""
        if not self.methods and not self.files:
            return pd.DataFrame(columns=FOLD_COLUMNS)
        cases: list[tuple[str, Any, Any, Any, dict[str, Any]]] = [
            (name, X, y, None, self.methods) for name, (X, y) in read_tables().items()
        ]
        for label, read in self.files.items():
            check_table(table := read())
            models = self.methods | table_methods(table.X, table.notes)
            groups = find_groups(table, read.keywords.get("group"))
            cases.append(
                (label, table.X, np.unique(table.y, return_inverse=True)[1], groups, models)
            )
            for note in table.notes:
                print(f"{label}: {note}")
        tasks = [
            Task({"table": name, "method": method, "repeat": repeat}, (model, X, y, groups, repeat))
            for name, X, y, groups, models in cases
            for method, model in models.items()
            for repeat in range(repeats)
        ]
        stored = read_results("selection_contest", "folds").query("kind == 'none'")
        new = run_all(cross_validate_entry, tasks, "Your tables and methods")
        return pd.concat([new, stored], ignore_index=True)[FOLD_COLUMNS]
