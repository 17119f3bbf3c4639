"""The experiments on DriftMixture. A run's number is its model's seed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from driftmix import (
    DriftMixture,
    PrequentialResult,
    compare_streams,
    make_changing_stream,
    make_stream,
    make_stress_stream,
    seed_for,
)
from driftmix.core.parameters import seeded
from driftmix.streams.changes import CHANGES
from driftmix.streams.generators import GENERATORS
from driftmix.streams.stress import STRESS_STREAMS
from driftmix_study.pipeline.results import running
from driftmix_study.streams.driftmixture.cases import MEASURES, WARMUP, Case, on_good_rows
from driftmix_study.streams.methods import OURS, Methods

DEADLINE = 200  # rows within which a change must be reported
FILM_AREA, FILM_PIXELS = (-1.5, 9, -2.5, 8), 70  # left, right, bottom and top; pixels a side


@dataclass(frozen=True)
class Plan:
    """The section `driftmixture_runs` of `params.yaml`."""

    seed: int
    model_seeds: int
    draws: int
    label_schedules: dict[str, dict[str, Any]]
    ablation: list[str]
    sensitivity: dict[str, list[float]]

    def ablation_changes(self) -> dict[str, dict[str, Any]]:
        return {
            part: {"n_components": 0} if part == "components" else {"without": [part]}
            for part in self.ablation
        }

    def sensitivity_changes(self) -> dict[str, dict[str, Any]]:
        return {
            f"{name}={value}": {name: value}
            for name, values in self.sensitivity.items()
            for value in values
        }


def score(
    models: Callable[[str], dict[str, Any]], cases: list[Case], title: str, **options: Any
) -> pd.DataFrame:
    """The `models` for each kind of stream on the cases, with the options of `compare_streams`."""
    columns, tables = ["data", "method", "run", "fingerprint", *MEASURES, "over_time"], []
    for group, kind in dict.fromkeys((case.group, case.kind) for case in cases):
        streams = {case.name: case for case in cases if (case.group, case.kind) == (group, kind)}
        settings = options | running(f"{title}, {group}")
        if own := models(kind):
            result = compare_streams(own, streams, warmup=WARMUP, extra=on_good_rows, **settings)
            tables.append(result.scores[columns].assign(group=group))
    return pd.concat(tables or [pd.DataFrame(columns=[*columns, "group"])], ignore_index=True)


def _changed(methods: Methods, changes: dict[str, dict[str, Any]], kind: str) -> dict[str, Any]:
    return {name: methods.build(OURS, kind, **own) for name, own in changes.items()}


def _by_case(tables: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    return table.iloc[table.groupby(["group", "data"], sort=False).ngroup().argsort(kind="stable")]


def compare(methods: Methods, cases: list[Case], plan: Plan) -> pd.DataFrame:
    """Every method on every case, and DriftMixture on the files under late or sparse labels."""

    def others(kind: str) -> dict[str, Any]:
        return {name: model for name, model in methods.build_all(kind).items() if name != OURS}

    ours = score(partial(_changed, methods, {OURS: {}}), cases, OURS, runs=plan.model_seeds)
    table = _by_case([ours, score(others, cases, "Other methods")])
    files = [case for case in cases if case.group in ("published", "further")]
    scheduled = [
        score(partial(_changed, methods, {f"{OURS}, {name}": {}}), files, name, **options)
        for name, options in plan.label_schedules.items()
        if files
    ]
    return pd.concat([table, _by_case(scheduled)], ignore_index=True) if scheduled else table


def vary(
    methods: Methods, changes: dict[str, Any], cases: list[Case], groups: list[str], title: str
) -> pd.DataFrame:
    """DriftMixture under each named change of its arguments, on the cases of `groups`."""
    chosen = [case for case in cases if case.group in groups]
    scores = score(partial(_changed, methods, changes), chosen, title)
    return scores.drop(columns="over_time").assign(change=scores["method"], method=OURS)


def _draw(make: Callable[[str, int], Any], name: str, seed: int, run: int) -> Any:
    return make(name, seed_for(seed, name, run))


def new_draws(model: DriftMixture, plan: Plan) -> pd.DataFrame:
    """The model on draws of each generator that played no part in its design."""
    makers = dict.fromkeys(GENERATORS, make_stream)
    makers |= dict.fromkeys(STRESS_STREAMS, make_stress_stream)
    streams = {name: partial(_draw, make, name, plan.seed) for name, make in makers.items()}
    scores = compare_streams({OURS: model}, streams, runs=plan.draws, **running("New draws")).scores
    return scores[["data", "method", "run", *MEASURES]]


def _with_kind(change: str, seed: int) -> tuple[Any, ...]:
    return *make_changing_stream(change, seed), CHANGES[change]


def grade_events(result: PrequentialResult, stream: tuple[Any, ...]) -> dict[str, int]:
    """A change is caught if its kind, and no other, is reported in time. Other events are false."""
    (_, y, drifts, kind), events = stream, result.events
    reports = {row: events[events["row"].between(row, row + DEADLINE - 1)] for row in drifts}
    delays = [own["row"].min() - row for row, own in reports.items() if set(own["kind"]) == {kind}]
    return {
        "changes": len(drifts),
        "caught": len(delays),
        "wrong_kind": sum(len(own) > 0 for own in reports.values()) - len(delays),
        "total_delay": sum(delays),
        "false_events": len(events) - sum(map(len, reports.values())),
        "stationary_rows": len(y) - DEADLINE * len(drifts),
    }


def event_trials(model: DriftMixture, plan: Plan) -> pd.DataFrame:
    """The model's reports on streams with known changes, as counts."""
    streams = {change: partial(_draw, _with_kind, change, plan.seed) for change in CHANGES}
    result = compare_streams(
        {OURS: model}, streams, runs=plan.draws, extra=grade_events, **running("Events")
    )
    return result.scores.select_dtypes(exclude="float")


def film(model: DriftMixture, seed: int, step: int = 200) -> pd.DataFrame:
    """Every `step` rows of V9: the class predicted at each pixel, the latest rows and events."""
    (X, y, _), model, frames = make_stream("V9", seed), seeded(model, seed), []
    sides = np.linspace(FILM_AREA[::2], FILM_AREA[1::2], FILM_PIXELS).T
    pixels = np.dstack(np.meshgrid(*sides)).reshape(-1, 2)
    for last in range(step, len(y), step):
        rows = slice(last - step, last)
        events = model.partial_fit(X[rows], y[rows]).events_
        recent = events.loc[events["row"] >= last - 2 * step, "kind"].unique()
        latest = {"x1": X[rows, 0], "x2": X[rows, 1], "label": y[rows]}
        shown = {"predicted": model.predict(pixels), "events": " and ".join(recent)}
        frames.append({"row": last, **latest, **shown})
    return pd.DataFrame(frames)
