"""OGMMF-VRD under its own paper's protocol: the 30 folds of each published file."""

from driftmix.comparison.runs import Task
from driftmix.streams.ogmmfvrd import OGMMFVRD
from driftmix_study.streams.replication.experiments import Study


def follow_up_tasks(study: Study, windows: dict[str, int]) -> list[Task]:
    files = {"synthetic": study.files, "real": study.real}
    return [
        Task({"stream": name}, (OGMMFVRD(windows[kind], ridge=1e-6), name, file, study.protocol))
        for kind in files
        for name, file in files[kind].items()
    ]
