"""Where things are in the compendium that holds the working directory, and its parameters."""

import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

COMPLETE_ONLY = "DRIFTMIX_COMPLETE_ONLY"  # if this variable is set, partial results are not read


def root() -> Path:
    """The nearest folder, from the working directory upwards, that has a `dvc.yaml`."""
    for folder in [Path.cwd(), *Path.cwd().parents]:
        if (folder / "dvc.yaml").exists():
            return folder
    raise FileNotFoundError(f"{Path.cwd()} is outside the compendium: change to its folder.")


def cache_folder() -> Path:
    return root() / os.environ.get("DRIFTMIX_CACHE", ".cache")


def read_yaml(path: Path) -> Any:
    """YAML 1.2, as DVC reads it: there 1e-3 is a number."""
    return YAML(typ="safe").load(path)


def read_params(name: str) -> Any:
    """One section of `params.yaml`."""
    sections = read_yaml(root() / "params.yaml")
    if name not in sections:
        raise KeyError(f"params.yaml has no section {name!r}; it has {list(sections)}.")
    return sections[name]
