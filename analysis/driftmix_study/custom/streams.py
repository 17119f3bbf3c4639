"""Users' methods and files under the protocol of the GMM-VRD paper's Table III."""

from typing import Any

import numpy as np
import pandas as pd

from driftmix import Comparison, Stream
from driftmix.app.reports.entries import parse_methods
from driftmix.app.reports.rows import in_time_order
from driftmix.app.reports.stream import check_stream, stream_classifiers, stream_methods
from driftmix_study.custom.files import parse_files
from driftmix_study.pipeline.project import root
from driftmix_study.pipeline.results import read_results
from driftmix_study.streams.methods import FOLLOW_UP, OURS, Methods
from driftmix_study.streams.replication.experiments import folds_by_kind
from driftmix_study.streams.replication.files import FILES, read_published
from driftmix_study.streams.replication.protocol import StreamProtocol, folds

SCORES = ["data", "method", "run", "accuracy", "balanced_accuracy", "kappa"]
OVER_TIME = ["data", "method", "row", "accuracy"]


def _beside_stored(new: list[pd.DataFrame], name: str, columns: list[str]) -> pd.DataFrame:
    stored = read_results("stream_comparison", name)
    described = stored.query("variant != 'as run' and method != 'Ceiling'")
    return pd.concat([*new, described], ignore_index=True)[columns]


class CustomStreams:
    """The section `custom_streams` of `params.yaml`."""

    def __init__(self, methods: list[Any] | None = None, files: list[Any] | None = None) -> None:
        self.methods = parse_methods(methods, stream_classifiers(), root())
        self.files = parse_files(files, root(), FILES)

    def _on_own_file(self, label: str, protocol: StreamProtocol) -> Comparison:
        read = self.files[label]
        table = in_time_order(read(), read.keywords.get("time"))
        check_stream(table, min_rows=2 * protocol.warmup)
        models = stream_methods(table) | self.methods
        models.pop(FOLLOW_UP, None)  # it is not in Table III
        for note in table.notes:
            print(f"{label}: {note}")
        y = np.unique(table.y, return_inverse=True)[1]
        stream = Stream(table.X.to_numpy(), y, np.zeros(0, np.int64))
        return protocol.compare(models, folds({label: stream}), label)

    def run(self, protocol: StreamProtocol, methods: Methods) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The scores and the accuracy over time, beside those of the methods as described."""
        if not self.methods and not self.files:
            return pd.DataFrame(columns=SCORES), pd.DataFrame(columns=OVER_TIME)
        on_files = [self._on_own_file(label, protocol) for label in self.files]
        streams = folds_by_kind(read_published()) | {"synthetic": protocol.draws()}
        results = [
            protocol.compare(self.methods | {OURS: methods.build(OURS, kind)}, runs, kind.title())
            for kind, runs in streams.items()
            if runs
        ] + on_files
        return (
            _beside_stored([result.scores for result in results], "scores", SCORES),
            _beside_stored([result.parts for result in results], "over_time", OVER_TIME),
        )
