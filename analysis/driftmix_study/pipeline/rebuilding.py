"""Computing in place whatever this machine has not computed itself: `make reproduce`.

DVC skips a stage that matches `dvc.lock`, whoever ran it. So the cache keeps a record of each stage
that ran here, and a stage whose entry in the lock is not on that record is forced.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from dvc.cli import main as dvc
from ruamel.yaml import YAML

from driftmix.core.atomic import write_text
from driftmix_study.pipeline.project import cache_folder, read_yaml, root
from driftmix_study.pipeline.verify import compare, compared_files, keep_download


@cache
def _entries(lock: bytes) -> dict[str, Any]:
    return YAML(typ="safe").load(lock)["stages"]


def _locked(stage: str) -> str:
    """The stage's entries in `dvc.lock`, with the hashes of all its inputs and outputs."""
    lock = root() / "dvc.lock"
    entries = _entries(lock.read_bytes()) if lock.exists() else {}
    return repr({name: entry for name, entry in entries.items() if name.split("@")[0] == stage})


def _times_written() -> dict[str, int]:
    return {path.as_posix(): (root() / path).stat().st_mtime_ns for path in compared_files(root())}


def rebuild() -> int:
    """Run the stages in the order of `dvc.yaml`, compare the results, and return DVC's status."""
    keep_download()
    file = cache_folder() / "computed.json"
    record: dict[str, Any] = json.loads(file.read_text()) if file.exists() else {}
    stages = list(read_yaml(root() / "dvc.yaml")["stages"])
    for stage in stages:
        entry = _locked(stage)
        before = _times_written()
        force = ["--force"] if record.get(stage, {}).get("lock") != entry else []
        if status := dvc(["repro", "--single-item", *force, stage]):
            return status
        written = [path for path, time in _times_written().items() if time != before.get(path)]
        if force or written or _locked(stage) != entry:
            record[stage] = {"lock": _locked(stage), "written": written}
            write_text(file, json.dumps(record, indent=1))
    print("\nThis machine's results, beside the committed ones:")
    compare(root(), {Path(path) for stage in stages for path in record[stage]["written"]})
    return 0
