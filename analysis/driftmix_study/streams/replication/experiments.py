"""The paper's experiments. Each is a list of variations of its methods, run under one protocol."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from driftmix import Stream
from driftmix.streams.generators import GENERATORS
from driftmix_study.streams.methods import BASELINES, PAPER_METHODS, VARIANTS, Methods
from driftmix_study.streams.replication.protocol import Runs, StreamProtocol, folds


class Variation(NamedTuple):
    method: str
    variant: str = "as described"
    changes: Mapping[str, Any] = {}  # to its arguments
    labels: Mapping[str, Any] = {}  # more columns for its results

    def build(self, methods: Methods, kind: str) -> Any:
        return methods.build(self.method, kind, self.variant, **self.changes)


def table_3_variations() -> list[Variation]:
    papers = [Variation(method, variant) for method in PAPER_METHODS for variant in VARIANTS]
    return papers + [Variation(method, "baseline") for method in BASELINES]


def ablation_variations(changes: dict[str, dict[str, Any]]) -> list[Variation]:
    return [
        Variation(method, changes=arguments, labels={"change": change})
        for method, own in changes.items()
        for change, arguments in own.items()
    ]


def detector_variations(detectors: dict[str, Any]) -> list[Variation]:
    changes = {name: {"detector": detector} for name, detector in detectors.items()}
    return ablation_variations({"GMM-VRD": changes})


def grid_variations(grids: dict[str, dict[str, list[float]]]) -> list[Variation]:
    return [
        Variation(method, variant, {name: value}, {"parameter": name, "value": float(value)})
        for method, parameters in grids.items()
        for name, values in parameters.items()
        for value in values
        for variant in VARIANTS
    ]


def folds_by_kind(files: dict[str, Stream]) -> dict[str, dict[str, Runs]]:
    """The runs of the published files, under "synthetic" and "real"."""
    return {
        "synthetic": folds({name: files[name] for name in files if name in GENERATORS}),
        "real": folds({name: files[name] for name in files if name not in GENERATORS}),
    }


def run_variations(
    variations: list[Variation],
    methods: Methods,
    streams: dict[str, dict[str, Runs]],
    protocol: StreamProtocol,
    title: str,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores, and the accuracy over time, of each variation on the `streams` of each kind."""
    labels = pd.DataFrame(
        [{"method": own.method, "variant": own.variant, **own.labels} for own in variations]
    ).rename(str)
    comparisons = [
        protocol.compare(
            {str(number): own.build(methods, kind) for number, own in enumerate(variations)},
            runs,
            f"{title}, {kind}",
        )
        for kind, runs in streams.items()
        if runs and variations
    ]

    def labelled(tables: list[pd.DataFrame]) -> pd.DataFrame:
        if not tables:
            return pd.DataFrame(columns=["data", *labels, "run", "accuracy"])
        table = pd.concat(tables, ignore_index=True).rename(columns={"method": "number"})
        return table.join(labels, on="number").drop(columns="number")

    return labelled([c.scores for c in comparisons]), labelled([c.parts for c in comparisons])
