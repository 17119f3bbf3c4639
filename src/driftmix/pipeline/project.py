"""Where things are in the compendium that holds the working directory, and its parameters."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

from driftmix.atomic import replacing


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


def write_results(stage: str, **tables: pd.DataFrame) -> None:
    """Store a stage's tidy tables in `data/generated`."""
    for name, table in tables.items():
        with replacing(root() / "data/generated" / stage / f"{name}.parquet") as temporary:
            table.to_parquet(temporary, index=False)


def read_results(stage: str, name: str) -> pd.DataFrame:
    path = root() / "data/generated" / stage / f"{name}.parquet"
    if not path.exists():
        raise FileNotFoundError(f"{path} has not been computed yet: run `dvc repro {stage}`.")
    return pd.read_parquet(path)
