"""The paper's experiments, laid out from `params.yaml` as tasks."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from driftmix.core.parameters import one_of
from driftmix.comparison.runs import Task, run_all
from driftmix.streams.baselines import MajorityClass, PreviousLabel
from driftmix.streams.detectors import ADWIN, DDM, ECDD, EDDM, Timer
from driftmix.streams.dynse import Dynse
from driftmix.streams.generators import GENERATORS, Stream
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix_study.streams.replication.trials import Protocol, ceiling, evaluate

MODELS = {"GMM-VRD": GMMVRD, "IGMM-CD": IGMMCD, "Dynse": Dynse}
BASELINES = {"Majority class": MajorityClass, "Previous label": PreviousLabel}
DETECTORS = {"ECDD": ECDD, "DDM": DDM, "EDDM": EDDM, "ADWIN": ADWIN, "Timer": Timer}
VARIANTS = ["as run", "as described"]


@dataclass(frozen=True)
class MethodArguments:
    """A method's arguments, and those that differ on real streams or in the authors' runs."""

    synthetic: dict[str, Any]
    real: dict[str, Any] = field(default_factory=dict)
    as_run: dict[str, Any] = field(default_factory=dict)


def _detector(name: str, **arguments: Any) -> Any:
    return DETECTORS[one_of("detector", name, list(DETECTORS))](**arguments)


class Study:
    """The methods of Table II on the generated streams and on the real ones that are at hand."""

    def __init__(
        self, methods: dict[str, Any], protocol: dict[str, int], published: dict[str, Stream]
    ) -> None:
        self.settings = {name: MethodArguments(**arguments) for name, arguments in methods.items()}
        self.protocol = Protocol(**protocol)
        self.real = {name: file for name, file in published.items() if name not in GENERATORS}
        self.files = {name: file for name, file in published.items() if name in GENERATORS}
        self.streams = [*GENERATORS, *self.real]

    def model(self, method: str, variant: str, stream: str, **changes: Any) -> Any:
        if method in BASELINES:
            return BASELINES[method]()
        settings = self.settings[one_of("method", method, list(MODELS))]
        arguments = (
            settings.synthetic
            | (settings.real if stream in self.real else {})
            | (settings.as_run if variant == "as run" else {})
            | changes
        )
        if "detector" in arguments:
            arguments["detector"] = _detector(**arguments["detector"])
        return MODELS[method](**arguments)

    def _task(
        self, method: str, variant: str, stream: str, changes: dict[str, Any], **labels: Any
    ) -> Task:
        return Task(
            {"stream": stream, "method": method, "variant": variant, **labels},
            (
                self.model(method, variant, stream, **changes),
                stream,
                self.real.get(stream),
                self.protocol,
            ),
        )

    def comparison(self) -> list[Task]:
        entries = [(method, variant) for method in MODELS for variant in VARIANTS]
        entries += [(baseline, "baseline") for baseline in BASELINES]
        return [self._task(*entry, stream, {}) for stream in self.streams for entry in entries]

    def on_published_files(self) -> list[Task]:
        """The methods as described, on the folds of each synthetic stream's one published draw."""
        return [
            Task(
                {"stream": stream, "method": method},
                (self.model(method, "as described", stream), stream, file, self.protocol),
            )
            for stream, file in self.files.items()
            for method in MODELS
        ]

    def ablation(self, changes: dict[str, dict[str, dict[str, Any]]]) -> list[Task]:
        return [
            self._task(method, "as described", stream, arguments, change=change)
            for stream in self.streams
            for method, variations in changes.items()
            for change, arguments in variations.items()
        ]

    def grids(self, grids: dict[str, dict[str, list[float]]]) -> list[Task]:
        return [
            self._task(method, variant, stream, {name: value}, parameter=name, value=float(value))
            for stream in GENERATORS
            for method, parameters in grids.items()
            for name, values in parameters.items()
            for value in values
            for variant in VARIANTS
        ]

    def ceilings(self) -> pd.DataFrame:
        labels = {"method": "Ceiling", "variant": "baseline"}
        tasks = [Task({"stream": name, **labels}, (name, self.protocol)) for name in GENERATORS]
        return run_all(ceiling, tasks, "Ceilings")


def run_trials(tasks: list[Task], title: str) -> pd.DataFrame:
    return run_all(evaluate, tasks, title)
