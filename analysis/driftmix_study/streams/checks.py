"""Builds what the stream sections of `params.yaml` describe, so that a slip fails at once."""

from collections.abc import Iterable
from typing import Any

from driftmix import MajorityClass, prequential
from driftmix.core.parameters import count, one_of
from driftmix_study.pipeline.checks import check_counts, section
from driftmix_study.streams.driftmixture.cases import BLOCK_SIZE, WARMUP
from driftmix_study.streams.driftmixture.experiments import Plan
from driftmix_study.streams.methods import FOLLOW_UP, KINDS, OURS, Methods
from driftmix_study.streams.replication.experiments import (
    Variation,
    ablation_variations,
    detector_variations,
    grid_variations,
    table_3_variations,
)
from driftmix_study.streams.replication.protocol import StreamProtocol


def _start(methods: Methods, variations: Iterable[Variation]) -> None:
    """A model checks its arguments as it starts, which needs no kernel to be compiled."""
    for variation in variations:
        for kind in KINDS:
            variation.build(methods, kind)._start(n_features=2)


def check_stream_parameters(params: dict[str, Any]) -> None:
    with section("stream_protocol"):
        StreamProtocol(**params["stream_protocol"])
    with section("stream_methods"):
        methods = Methods(params["stream_methods"])
        _start(methods, map(Variation, [OURS, FOLLOW_UP, *methods.entries]))
        _start(methods, table_3_variations())
    with section("stream_ablation"):
        _start(methods, ablation_variations(params["stream_ablation"]))
    with section("stream_grids"):
        _start(methods, grid_variations(params["stream_grids"]))
        count("stream_grid_warmup", params["stream_grid_warmup"], minimum=0)
    with section("stream_detectors"):
        _start(methods, detector_variations(params["stream_detectors"]))
    with section("monitor_runs"):
        count("seed", params["monitor_runs"]["seed"], minimum=0)
        count("draws", params["monitor_runs"]["draws"])
        one_of("confirmation", params["monitor_runs"]["confirmation"], [True, False])
    with section("driftmixture_runs"):
        plan = Plan(**params["driftmixture_runs"])
        changes = plan.ablation_changes() | plan.sensitivity_changes()
        _start(methods, [Variation(OURS, changes=own) for own in changes.values()])
        check_counts(plan, "seed model_seeds draws")
        one_of("confirmation", plan.confirmation, [True, False])
        shortest = WARMUP + BLOCK_SIZE
        count("variation_rows", plan.variation_rows, minimum=shortest)
        count("max_rows", shortest if plan.max_rows is None else plan.max_rows, minimum=shortest)
        for options in plan.label_schedules.values():
            prequential(MajorityClass(), [[0], [0]], [0, 1], warmup=0, **options)
