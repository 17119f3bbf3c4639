"""The experiments on DriftMixture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftmix.core.parameters import seeded
from driftmix.comparison.runs import Task, run_all, seed_for
from driftmix.streams.baselines import MajorityClass, PreviousLabel
from driftmix.streams.changes import CHANGES, make_changing_stream
from driftmix_study.streams.driftmixture.cases import Case, measure, stress_case
from driftmix.streams.driftmixture.estimator import DriftMixture
from driftmix.streams.dynse import Dynse
from driftmix.streams.evaluation import prequential
from driftmix.streams.generators import GENERATORS, make_stream
from driftmix.streams.gmmvrd import GMMVRD
from driftmix.streams.igmmcd import IGMMCD
from driftmix.streams.ogmmfvrd import OGMMFVRD
from driftmix.streams.stress import STRESS_STREAMS

DEADLINE = 200  # rows within which a change must be reported


@dataclass(frozen=True)
class Plan:
    seed: int
    model_seeds: int
    draws: int
    label_schedules: dict[str, dict[str, Any]]
    ablation: list[str]
    sensitivity: dict[str, list[float]]

    def ablation_changes(self) -> dict[str, DriftMixture]:
        return {
            part: DriftMixture(n_components=0)
            if part == "components"
            else DriftMixture(without=[part])
            for part in self.ablation
        }

    def sensitivity_changes(self) -> dict[str, DriftMixture]:
        return {
            f"{name}={value}": DriftMixture().set_params(**{name: value})
            for name, values in self.sensitivity.items()
            for value in values
        }


def entrants(case: Case) -> dict[str, Any]:
    """This package's methods. The papers' take their settings for real or synthetic streams.

    IGMM-CD keeps its small scale on the further streams, whose variables are of order 1.
    """
    real = case.group in ("published", "further") and case.stream not in GENERATORS
    window = 200 if real else 50
    return {
        "DriftMixture": DriftMixture(),
        "OGMMF-VRD": OGMMFVRD(window, ridge=1e-6),
        "GMM-VRD": GMMVRD(window, ridge=1e-6),
        "IGMM-CD": IGMMCD(
            10 if real and case.group == "published" else 0.05, log_density_floor=-745
        ),
        "Dynse": Dynse(standardise=False),
        "Majority class": MajorityClass(),
        "Previous label": PreviousLabel(),
    }


def score(model: Any, case: Case, seeds: Iterable[int], options: dict[str, Any]) -> pd.DataFrame:
    """One line per seed of the model."""
    lines = []
    for seed in seeds:
        proba = prequential(seeded(model, seed), case.X, case.y, **options).probabilities
        assert proba is not None
        lines.append({"seed": seed, **measure(case, proba)})
    return pd.DataFrame(lines)


def _task(model: Any, case: Case, seeds: int, options: dict[str, Any], **labels: Any) -> Task:
    labels = {"group": case.group, "stream": case.stream, **labels}
    return Task(labels, (model, case, list(range(seeds)), options))


def compare(cases: list[Case], seeds: int, schedules: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Every method on every case, and DriftMixture under late or sparse labels."""
    tasks = [
        _task(model, case, seeds if method == "DriftMixture" else 1, {}, method=method)
        for case in cases
        for method, model in entrants(case).items()
    ]
    tasks += [
        _task(DriftMixture(), case, 1, options, method=f"DriftMixture, {name}")
        for case in cases
        if case.group in ("published", "further")
        for name, options in schedules.items()
    ]
    return run_all(score, tasks, "Comparison")


def vary(
    cases: list[Case], groups: list[str], models: dict[str, DriftMixture], title: str
) -> pd.DataFrame:
    """Each named variation on the cases of `groups`, from one seed."""
    tasks = [
        _task(model, case, 1, {}, change=change)
        for case in cases
        if case.group in groups
        for change, model in models.items()
    ]
    return run_all(score, tasks, title).drop(columns="over_time", errors="ignore")


def score_new_draws(name: str, seed: int, draws: int) -> pd.DataFrame:
    """DriftMixture on draws of a generator that played no part in its design."""
    lines = []
    for draw in range(draws):
        draw_seed = seed_for(seed, name, draw)
        if name in GENERATORS:
            X, y, _ = make_stream(name, draw_seed)
            case = Case("generated", name, X, y, np.ones(len(y), bool))
        else:
            case = stress_case(name, draw_seed)
        lines.append(
            score(DriftMixture(), case, [draw], {}).drop(columns=["over_time", "fingerprint"])
        )
    return pd.concat(lines)


def new_draws(seed: int, draws: int) -> pd.DataFrame:
    tasks = [Task({"stream": name}, (name, seed, draws)) for name in [*GENERATORS, *STRESS_STREAMS]]
    return run_all(score_new_draws, tasks, "New draws")


def grade_events(change: str, seed: int, draws: int) -> pd.DataFrame:
    """A change is caught if its kind, and no other, is reported in time. Other events are false."""
    lines = []
    for draw in range(draws):
        X, y, drifts = make_changing_stream(change, seed_for(seed, change, draw))
        events = prequential(DriftMixture(random_state=draw), X, y).events
        reports = [events[events["row"].between(row, row + DEADLINE - 1)] for row in drifts]
        right = [set(report["kind"]) == {CHANGES[change]} for report in reports]
        delays = [
            r["row"].min() - row for r, row, ok in zip(reports, drifts, right, strict=True) if ok
        ]
        lines.append(
            {
                "changes": len(drifts),
                "caught": sum(right),
                "wrong_kind": sum(len(r) > 0 for r in reports) - sum(right),
                "total_delay": sum(delays),
                "false_events": len(events) - sum(map(len, reports)),
                "stationary_rows": len(y) - DEADLINE * len(drifts),
            }
        )
    return pd.DataFrame(lines)


def event_trials(seed: int, draws: int) -> pd.DataFrame:
    tasks = [Task({"change": change}, (change, seed, draws)) for change in CHANGES]
    return run_all(grade_events, tasks, "Events")


def film(seed: int, step: int = 100, shown: int = 150) -> tuple[pd.DataFrame, ...]:
    """The components and the latest rows every `step` rows of V9, and the events."""
    X, y, _ = make_stream("V9", seed)
    model, components, points = DriftMixture(random_state=seed), [], []
    for last in range(step, len(y), step):
        model.partial_fit(X[last - step : last], y[last - step : last])
        parts = {"mean": list(model.means_), "covariance": list(model.covariances_.reshape(-1, 4))}
        components.append(pd.DataFrame({"row": last, **parts}))
        rows = slice(max(last - shown, 0), last)
        points.append(
            pd.DataFrame({"row": last, "x1": X[rows, 0], "x2": X[rows, 1], "label": y[rows]})
        )
    return pd.concat(components), pd.concat(points), model.events_[["row", "kind"]]
