"""Runs the pipeline at a small scale in `preview/`: `python -m driftmix.pipeline.preview`."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

from driftmix.pipeline.project import read_yaml, root, write_text

FOLDERS = ["src", "notebooks", "analysis/templates", "benchmarks"]
FILES = ["dvc.yaml", ".dvcignore", "requirements.txt"]


def overlay(params: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`params` with the values in `changes`, which may not bring new names."""
    merged = dict(params)
    for name, value in changes.items():
        if name not in params:
            raise KeyError(f"preview.yaml sets {name!r}, which params.yaml does not have.")
        merged[name] = overlay(params[name], value) if isinstance(value, dict) else value
    return merged


def lay_out(source: Path, target: Path) -> None:
    """Copy the pipeline's inputs. Earlier results stay, so finished stages are skipped."""
    for name in FOLDERS:
        shutil.rmtree(target / name, ignore_errors=True)
        shutil.copytree(source / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FILES:
        shutil.copyfile(source / name, target / name)
    params = overlay(read_yaml(source / "params.yaml"), read_yaml(source / "preview.yaml"))
    write_text(target / "params.yaml", yaml.safe_dump(params, sort_keys=False))
    write_text(target / ".dvc/config", "[core]\nno_scm = true\nanalytics = false\n")


if __name__ == "__main__":
    folder = root() / "preview"
    lay_out(root(), folder)
    sys.exit(subprocess.run([sys.executable, "-m", "dvc", "repro"], cwd=folder).returncode)
