"""Users' methods and files in the selection paper's simulation and on the real tables."""

from typing import Any

import numpy as np
import pandas as pd

from driftmix import compare_tables
from driftmix.app.reports.entries import parse_methods
from driftmix.app.reports.replicates import find_groups
from driftmix.app.reports.selection import check_table, table_methods
from driftmix.selection.peers import peers
from driftmix_study.custom.files import parse_files
from driftmix_study.pipeline.project import root
from driftmix_study.pipeline.results import read_results, running
from driftmix_study.selection.headlong.files import READERS, read_tables
from driftmix_study.selection.names import ALL, HEADLONG, SELECTED, TRUE
from driftmix_study.selection.replication.simulation import Simulation

FOLDS = ["data", "method", "run", "fold", "accuracy"]


class CustomSelection:
    """The section `custom_selection` of `params.yaml`."""

    def __init__(self, methods: list[Any] | None = None, files: list[Any] | None = None) -> None:
        self.methods = parse_methods(methods, [HEADLONG, *peers(), SELECTED, TRUE, ALL], root())
        self.files = parse_files(files, root(), list(READERS))
        for label, model in self.methods.items():
            if not hasattr(model, "get_params"):
                raise ValueError(f"{label} is no scikit-learn classifier, which tables need.")

    def simulate(self, simulation: Simulation) -> pd.DataFrame:
        """The new runs beside the stored ones; none without methods."""
        columns = ["data", "method", "run", "accuracy", *simulation.factors]
        if not self.methods:
            return pd.DataFrame(columns=columns)
        stored = read_results("selection_simulation", "runs")
        new = simulation.compare(self.methods, **running("Your methods in the simulation"))
        return pd.concat([new, stored], ignore_index=True)[columns]

    def _on_own_file(self, label: str, repeats: int) -> pd.DataFrame:
        read = self.files[label]
        check_table(table := read())
        groups = find_groups(table, read.keywords.get("group"))
        ours = {n: model for n, model in table_methods(table).items() if n in [HEADLONG, *peers()]}
        for note in table.notes:
            print(f"{label}: {note}")
        data = {label: (table.X, np.unique(table.y, return_inverse=True)[1], groups)}
        return compare_tables(self.methods | ours, data, runs=repeats, **running(label)).parts

    def cross_validate(self, repeats: int) -> pd.DataFrame:
        """Each fold of the real tables and of the user's own; none without entries."""
        if not self.methods and not self.files:
            return pd.DataFrame(columns=FOLDS)
        parts = [self._on_own_file(label, repeats) for label in self.files]
        stored = read_results("headlong_runs", "folds")
        if self.methods:
            tables = read_tables(stored["data"].unique())
            options = running("Your methods on the real tables")
            parts.append(compare_tables(self.methods, tables, runs=repeats, **options).parts)
        return pd.concat([*parts, stored], ignore_index=True)[FOLDS]
