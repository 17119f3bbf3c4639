"""Users' methods and files under the protocol of the GMM-VRD paper's Table III."""

from typing import Any

import numpy as np
import pandas as pd

from driftmix.reports.entries import Method, parse_files, parse_methods
from driftmix.reports.preparing import check_stream
from driftmix.reports.rows import in_time_order
from driftmix.reports.stream_methods import NAMES, OURS, inputs_for, our_methods
from driftmix_study.pipeline.project import read_results, root
from driftmix.comparison.runs import Task, run_all
from driftmix.streams.driftmixture.estimator import DriftMixture
from driftmix.streams.generators import GENERATORS, Stream
from driftmix_study.streams.replication.files import FILES, read_published
from driftmix_study.streams.replication.trials import Protocol, evaluate
from driftmix.streams.wrappers import as_stream_classifier

COLUMNS = ["stream", "method", "run", "accuracy", "balanced_accuracy", "kappa", "block_row"]
COLUMNS += ["block_accuracy"]


def evaluate_entry(model: Any, name: str, file: Stream | None, protocol: Protocol) -> pd.DataFrame:
    built = as_stream_classifier(model.build()) if isinstance(model, Method) else model
    return evaluate(built, name, file, protocol).filter(COLUMNS)


class CustomStreams:
    """The section `custom_streams` of `params.yaml`."""

    def __init__(self, methods: list[Any] | None = None, files: list[Any] | None = None) -> None:
        self.methods = parse_methods(methods, NAMES)
        self.files = parse_files(files, root(), FILES)

    def _on_own_file(self, label: str, protocol: Protocol) -> list[Task]:
        read = self.files[label]
        table = in_time_order(read(), read.keywords.get("time"))
        check_stream(table, min_rows=2 * protocol.warmup)
        models = our_methods(table.X, table.notes) | self.methods
        models.pop("OGMMF-VRD", None)  # it is not in Table III
        for note in table.notes:
            print(f"{label}: {note}")
        y, tasks = np.unique(table.y, return_inverse=True)[1], []
        for method, model in models.items():
            built = model.build() if isinstance(model, Method) else model
            X = inputs_for(built, table.X, protocol.warmup).to_numpy()
            stream = Stream(X, y, np.zeros(0, np.int64))
            tasks.append(
                Task({"stream": label, "method": method}, (model, label, stream, protocol))
            )
        return tasks

    def run(self, protocol: Protocol) -> pd.DataFrame:
        """The new runs beside the stored ones of the methods as described; none without entries."""
        if not self.methods and not self.files:
            return pd.DataFrame(columns=COLUMNS)
        real = {name: file for name, file in read_published().items() if name not in GENERATORS}
        tasks = [
            Task({"stream": name, "method": method}, (model, name, real.get(name), protocol))
            for name in [*GENERATORS, *real]
            for method, model in (self.methods | {OURS: DriftMixture()}).items()
        ]
        tasks += [task for label in self.files for task in self._on_own_file(label, protocol)]
        stored = read_results("stream_comparison", "comparison")
        stored = stored.query("variant != 'as run' and method != 'Ceiling'")
        new = run_all(evaluate_entry, tasks, "Your streams and methods")
        return pd.concat([new, stored], ignore_index=True)[COLUMNS]
