"""Builds what the selection sections of `params.yaml` describe, so that a slip fails at once."""

from typing import Any

from driftmix import HoldoutAccuracy
from driftmix.core.parameters import between, count, one_of
from driftmix.selection.peers import peers
from driftmix_study.pipeline.checks import check_counts, section
from driftmix_study.selection.headlong.experiments import HeadlongExperiments
from driftmix_study.selection.replication.simulation import Simulation


def check_selection_parameters(params: dict[str, Any]) -> None:
    with section("selection_design or selection_protocol"):
        simulation = Simulation(**params["selection_design"], **params["selection_protocol"])
        check_counts(simulation, "rows more_rows seed replicates fresh_rows")
        between("train_share", simulation.train_share)
        HoldoutAccuracy([[0], [1]], [0, 1], [[0]], [0], simulation.covariance)
        for levels in simulation.settings.values():
            simulation.data_sets(levels)
    with section("headlong_runs"):
        experiments = HeadlongExperiments(**params["headlong_runs"])
        check_counts(experiments, "seed replicates departure_replicates repeats")
        count("the number of contamination_rates", len(experiments.contamination_rates))
        for rate in experiments.contamination_rates:
            between("contamination_rates", rate)
        for peer in experiments.contamination_peers:
            one_of("contamination_peers", peer, list(peers()))
