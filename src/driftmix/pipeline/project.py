"""Where things are in the compendium that holds the working directory, and its parameters."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
import yaml


def root() -> Path:
    """The nearest folder, from the working directory upwards, that has a `dvc.yaml`."""
    for folder in [Path.cwd(), *Path.cwd().parents]:
        if (folder / "dvc.yaml").exists():
            return folder
    raise FileNotFoundError(f"{Path.cwd()} is outside the compendium: change to its folder.")


def read_yaml(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def read_params(name: str) -> Any:
    """One section of `params.yaml`."""
    sections = read_yaml(root() / "params.yaml")
    if name not in sections:
        raise KeyError(f"params.yaml has no section {name!r}; it has {list(sections)}.")
    return sections[name]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary file that takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid4().hex}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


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
