"""Builds what each section of `params.yaml` describes, so that a slip fails at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import driftmix_study.selection.headlong.experiments as selection_contest
import driftmix_study.selection.replication.trials as selection_trials
import driftmix_study.streams.driftmixture.experiments as stream_contest
from driftmix_study.custom.selection import CustomSelection
from driftmix_study.custom.streams import CustomStreams
from driftmix.drawing.style import Style
from driftmix.core.parameters import between, count, one_of
from driftmix_study.pipeline.project import read_yaml, root
from driftmix.comparison.runs import Task
from driftmix.selection.peers import peers
from driftmix.selection.fitting import NAMES
from driftmix_study.selection.replication.settings import Settings
from driftmix.streams.baselines import MajorityClass
from driftmix.streams.evaluation import prequential
from driftmix.streams.generators import make_stream
from driftmix.streams.ogmmfvrd import OGMMFVRD
from driftmix_study.streams.replication.experiments import MODELS, Study


@contextmanager
def _section(name: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"params.yaml, under {name}: {error}") from None


def _counts(holder: object, names: str) -> None:
    for name in names.split():
        count(name, getattr(holder, name), minimum=int(name not in ("seed", "warmup")))


def _start(models: Iterable[Any]) -> None:
    for model in models:
        model._start(n_features=2)


def _models(tasks: list[Task]) -> list[Any]:
    return [task.arguments[0] for task in tasks if task.labels["stream"] in ("SEA", "real")]


def _check_streams(params: dict[str, Any]) -> None:
    with _section("stream_protocol or stream_methods"):
        one_of("the methods", sorted(params["stream_methods"]), [sorted(MODELS)])
        files = {"real": make_stream("SEA", 0)}
        study = Study(params["stream_methods"], params["stream_protocol"], files)
        _counts(study.protocol, "seed warmup block_size")
        _start(_models(study.comparison()))
    with _section("stream_ablation"):
        _start(_models(study.ablation(params["stream_ablation"])))
    with _section("stream_grids"):
        _start(_models(study.grids(params["stream_grids"])))
        count("stream_grid_warmup", params["stream_grid_warmup"], minimum=0)
    with _section("stream_detectors"):
        changes = {name: {"detector": own} for name, own in params["stream_detectors"].items()}
        _start(_models(study.ablation({"GMM-VRD": changes})))
    with _section("follow_up_windows"):
        one_of("the keys", sorted(params["follow_up_windows"]), [["real", "synthetic"]])
        _start(map(OGMMFVRD, params["follow_up_windows"].values()))
    with _section("contest"):
        plan = stream_contest.Plan(**params["contest"])
        _start([*plan.ablation_changes().values(), *plan.sensitivity_changes().values()])
        _counts(plan, "seed model_seeds draws")
        for options in plan.label_schedules.values():
            prequential(MajorityClass(), [[0], [0]], [0, 1], warmup=0, **options)


def _check_selection(params: dict[str, Any]) -> None:
    with _section("selection_protocol"):
        protocol = selection_trials.Protocol(**params["selection_protocol"])
        one_of("covariance", protocol.covariance, NAMES)
        _counts(protocol, "seed replicates fresh_rows")
        between("train_share", protocol.train_share)
    with _section("selection_design"):
        _counts(settings := Settings(**params["selection_design"]), "rows more_rows")
        settings.tasks(protocol)
    with _section("selection_contest"):
        plan = selection_contest.Plan(**params["selection_contest"])
        _counts(plan, "seed replicates misfit_replicates repeats")
        for rate in plan.contamination_rates:
            between("contamination_rates", rate)
        for peer in plan.contamination_peers:
            one_of("contamination_peers", peer, list(peers()))


def check_parameters() -> None:
    params, stages = read_yaml(root() / "params.yaml"), read_yaml(root() / "dvc.yaml")["stages"]
    used = {section for stage in stages.values() for section in stage.get("params", [])}
    if set(params) != used:
        raise ValueError(
            f"params.yaml lacks the sections {sorted(used - set(params))} and has the unknown "
            f"ones {sorted(set(params) - used)}: check their spelling."
        )
    _check_streams(params)
    _check_selection(params)
    with _section("style"):
        Style(**params["style"]).apply()
    with _section("custom_streams"):
        CustomStreams(**params["custom_streams"])
    with _section("custom_selection"):
        CustomSelection(**params["custom_selection"])
